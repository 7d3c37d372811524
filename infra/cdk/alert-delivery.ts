import { Annotations, CfnOutput, Duration, Lazy, RemovalPolicy, Stack } from 'aws-cdk-lib';
import type { IAlarm, Metric, MetricOptions } from 'aws-cdk-lib/aws-cloudwatch';
import { Rule, RuleTargetInput, Schedule } from 'aws-cdk-lib/aws-events';
import { LambdaFunction as LambdaTarget } from 'aws-cdk-lib/aws-events-targets';
import type { Grant, IGrantable, IRole } from 'aws-cdk-lib/aws-iam';
import { type IFunction, type Function as LambdaFunction, RecursiveLoop } from 'aws-cdk-lib/aws-lambda';
import { SqsEventSource } from 'aws-cdk-lib/aws-lambda-event-sources';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import { AlertpostError } from '../../functions/contract/api/errors.js';
import type { Settings } from '../../functions/contract/api/settings.js';
import {
  INTAKE_RESOURCES,
  outputName,
  PROVISION_RESOURCES,
  type Resources,
  SETTINGS_VARIABLE,
  toVariables,
  VARIABLES,
} from '../../functions/contract/stack/environment.js';
import {
  BATCH_SIZE,
  DEFAULT_MAX_CONCURRENCY,
  deliverTimeoutSeconds,
  FUNCTIONS,
  RECOVER_TIMEOUT_SECONDS,
  SCHEDULE_CONCURRENCY,
  SCHEDULE_TIMEOUT_SECONDS,
  visibilitySecondsFor,
} from '../../functions/contract/stack/resources.js';
import { type BundledFunctionProps, bundledFunction } from './bundled-function.js';
import { declareConfig } from './config.js';
import { Declarations } from './declarations.js';
import type { DestinationProps } from './destination-props.js';
import { grant } from './grants.js';
import type { InhibitionProps } from './inhibition-props.js';
import { Intake } from './intake.js';
import { deliveryMetric, Monitoring } from './monitoring.js';
import { operatorTopic } from './operator-topic.js';
import { type AlertDeliveryProps, checkProps, withSettings } from './props.js';
import type { CloudWatchAlarmsProps, SourceProps } from './source-props.js';
import { createStorage, type Storage } from './storage.js';
import { TeamStacks } from './team-stacks.js';

/**
 * Ordered delivery of alert notifications: the queue, the tables, the functions and their monitoring.
 *
 * @example
 * const delivery = new AlertDelivery(this, 'Alerts', { email: 'oncall@example.com' });
 * delivery.connect(evaluatorFunction);
 * delivery.addDestination('ops', { service: 'slack', url: slackUrlSecret });
 */
export class AlertDelivery extends Construct {
  readonly queue: IQueue;
  readonly deadLetterQueue: IQueue;
  /** Gets operator events and alarms. */
  readonly topic: ITopic;
  /** For its role and, in a VPC, its connections. */
  readonly deliverFunction: IFunction;
  readonly alarms: readonly IAlarm[];

  readonly #storage: Storage;
  readonly #resources: Resources;
  readonly #logs: BundledFunctionProps['logs'];
  readonly #monitoring: Monitoring;
  readonly #requestsPerSecond: number;
  readonly #teams = new TeamStacks(this);
  #props: AlertDeliveryProps;
  /** `addConfig` may add to them, so what depends on them reads them at synthesis. */
  #settings: Settings;
  #declarations?: Declarations;
  #intake?: Intake;

  constructor(scope: Construct, id: string, props: AlertDeliveryProps = {}) {
    super(scope, id);
    this.#props = props;
    this.#settings = checkProps(props);
    if (URL.parse(this.#settings.proxyUrl ?? '')?.password) {
      Annotations.of(this).addWarningV2(
        'alertpost:proxyPassword',
        "proxyUrl's password will be readable in the template.",
      );
    }
    const removalPolicy = props.removalPolicy ?? RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE;
    const seconds = (of: (settings: Settings) => number): Duration =>
      Duration.seconds(Lazy.uncachedNumber({ produce: () => of(this.#settings) }));
    const visibility = seconds((settings) => visibilitySecondsFor(deliverTimeoutSeconds(settings)));
    const recoverEvery = (): Duration => Duration.seconds(this.#settings.recoverEverySeconds);
    const storage = createStorage(this, visibility, removalPolicy, props);
    const { queue, deadLetterQueue, timerQueue } = storage;
    const { topic, grantPublish } = operatorTopic(this, props);
    this.#storage = storage;
    this.#logs = { retention: props.logRetention, removalPolicy, encryptionKey: props.encryptionKey };
    this.#resources = {
      queueUrl: queue.queueUrl,
      deadLetterQueueUrl: deadLetterQueue.queueUrl,
      timerQueueUrl: timerQueue.queueUrl,
      stateTable: storage.stateTable.tableName,
      healthTable: storage.healthTable.tableName,
      destinationsTable: storage.destinationsTable.tableName,
      topicArn: topic.topicArn,
    };
    const maxConcurrency = props.maxConcurrency ?? DEFAULT_MAX_CONCURRENCY;
    const environment = {
      ...toVariables(this.#resources),
      [SETTINGS_VARIABLE]: Lazy.uncachedString({
        produce: () => Stack.of(this).toJsonString({ ...this.#settings, maxConcurrency }),
      }),
    };

    const deliver = bundledFunction(this, 'Deliver', {
      bundle: 'deliver',
      logs: this.#logs,
      environment,
      timeout: seconds(deliverTimeoutSeconds),
      memorySize: props.memorySize ?? 512,
      recursiveLoop: recursiveLoopOf('deliver'),
      vpc: props.vpc,
      vpcSubnets: props.vpcSubnets,
      securityGroups: props.securityGroups,
    });
    deliver.addEventSource(
      new SqsEventSource(queue, { batchSize: BATCH_SIZE, reportBatchItemFailures: true, maxConcurrency }),
    );
    grant(storage, 'deliver', deliver);
    grantPublish(deliver);
    // After 14 idle days Lambda takes back a function's network interface, and its next invocation fails.
    if (props.vpc)
      new Rule(this, 'KeepActive', {
        schedule: Schedule.rate(Duration.days(1)),
        targets: [new LambdaTarget(deliver, { event: RuleTargetInput.fromObject({ Records: [] }) })],
      });

    const schedule = bundledFunction(this, 'Schedule', {
      bundle: 'schedule',
      logs: this.#logs,
      environment,
      timeout: Duration.seconds(SCHEDULE_TIMEOUT_SECONDS),
      recursiveLoop: recursiveLoopOf('schedule'),
    });
    schedule.addEventSource(
      new SqsEventSource(timerQueue, {
        batchSize: BATCH_SIZE,
        reportBatchItemFailures: true,
        maxConcurrency: SCHEDULE_CONCURRENCY,
      }),
    );
    grant(storage, 'schedule', schedule);
    grantPublish(schedule);

    const recover = bundledFunction(this, 'Recover', {
      bundle: 'recover',
      logs: this.#logs,
      environment,
      timeout: Duration.seconds(RECOVER_TIMEOUT_SECONDS),
      // The next run is the retry.
      retryAttempts: 0,
    });
    const rate = Schedule.expression(
      Lazy.uncachedString({ produce: () => Schedule.rate(recoverEvery()).expressionString }),
    );
    new Rule(this, 'RecoverSchedule', { schedule: rate, targets: [new LambdaTarget(recover)] });
    grant(storage, 'recover', recover);
    grantPublish(recover);

    for (const name of Object.keys(VARIABLES) as (keyof Resources)[]) {
      new CfnOutput(this, outputName(name), { value: this.#resources[name], description: VARIABLES[name] });
    }
    this.queue = queue;
    this.deadLetterQueue = deadLetterQueue;
    this.topic = topic;
    this.deliverFunction = deliver;
    this.#monitoring = new Monitoring(this, 'Monitoring', {
      recoverEvery,
      queue,
      deadLetterQueue,
      deliver,
      schedule,
      recover,
      topic,
    });
    this.alarms = this.#monitoring.alarms;
    this.#requestsPerSecond = props.intakeRequestsPerSecond ?? 500;
    if (props.intake) this.#needIntake().addEndpoint();
  }

  /** The base of `POST /v1/sources/ID`, once `intake` or a source with a token has made the HTTP API. */
  get intakeUrl(): string | undefined {
    return this.#intake?.url;
  }

  /** Gives an evaluator the variables and the permissions that `SqsNotificationDispatcher` needs. */
  connect(evaluator: Pick<LambdaFunction, 'addEnvironment' | 'grantPrincipal'>): void {
    for (const [name, value] of Object.entries(this.#variablesFor(['queueUrl', 'stateTable'])))
      evaluator.addEnvironment(name, value);
    this.grantDispatch(evaluator);
  }

  /** Allows dispatching, heartbeats and draining. It allows no reading of destinations or of parked notifications. */
  grantDispatch(grantee: IGrantable): Grant {
    this.#teams.noteGrant(grantee);
    return grant(this.#storage, 'dispatch', grantee);
  }

  /** Allows all that `AlertpostAdmin` does, which includes reading destinations' secrets. */
  grantAdmin(grantee: IGrantable): Grant {
    return this.grantRead(grantee).combine(grant(this.#storage, 'change', grantee));
  }

  /** Allows what `AlertpostAdmin` only reads. It shows no secret, but the grantee can read those of saved destinations. */
  grantRead(grantee: IGrantable): Grant {
    this.#teams.noteGrant(grantee);
    return grant(this.#storage, 'read', grantee);
  }

  /**
   * Declares all that a configuration file holds, and takes its settings. A mistake or a failing test stops synthesis.
   *
   * @example
   * delivery.addConfig('alertpost.yaml');
   */
  addConfig(path: string): void {
    declareConfig(this, path, (settings) => {
      this.#props = withSettings(this.#props, settings);
      this.#settings = checkProps(this.#props);
    });
  }

  /**
   * Declares a destination. It is then edited only here. Its secrets may be in another region. Each is kept for five
   * minutes, and read again before a 401, 403 or 404 is believed, so a rotation needs no deployment.
   *
   * With a team's own `Secret` (not one imported from its ARN), the declaration and its grants go into that team's
   * stack, if `connect`, a grant or `addStackDependency` has made it depend on this one. A declaration that moves
   * between stacks keeps its open incidents, but its pages may wait as `bad_secret` between the two deployments. What a
   * destroyed team's stack declared stays until this stack is deployed without it. All teams' KMS keys and topics must
   * fit about 5,000 characters of IAM policy.
   */
  addDestination(id: string, props: DestinationProps): void {
    this.#needDeclarations().addDestination(id, props, this.deliverFunction.role as IRole);
  }

  /**
   * Declares a sender of alerts. It is then edited only here.
   *
   * @example
   * delivery.addSource('prometheus', { format: 'alertmanager', to: 'ops', token: tokenSecret });
   */
  addSource(id: string, { token, ...source }: SourceProps): void {
    const intake = token === undefined && source.format === 'heartbeat' ? undefined : this.#needIntake();
    this.#needDeclarations().addSource({ ...source, id }, token, intake?.handler.role);
    intake?.addEndpoint();
  }

  /**
   * Sends CloudWatch's alarms to a destination or a route.
   *
   * @example
   * delivery.addCloudWatchAlarms('alarms', { to: 'ops', alarmNamePrefix: 'prod-' });
   */
  addCloudWatchAlarms(id: string, { topic, ...source }: CloudWatchAlarmsProps): void {
    if (topic?.topicArn === this.topic.topicArn)
      throw new AlertpostError(
        'invalid_input',
        `Invalid source "${id}": topic: alertpost's own events and alarms must not loop through it`,
      );
    this.#needDeclarations().addSource({
      ...source,
      id,
      format: 'cloudwatch',
      topicArn: topic?.topicArn,
    });
    if (topic) this.#needIntake().subscribe(topic);
    else this.#needIntake().addRule(id, source.alarmNamePrefix, this.#needDeclarations().home);
  }

  /**
   * Declares that symptoms are held back while their cause is firing. It is then edited only here.
   *
   * @example
   * delivery.addInhibition('node-down', { when: { alertId: 'NodeDown' }, hold: { severity: 'warning' }, equal: ['node'] });
   */
  addInhibition(id: string, props: InhibitionProps): void {
    this.#needDeclarations().addInhibition(id, props);
  }

  /** Notifications delivered. */
  metricDelivered(options?: MetricOptions): Metric {
    return deliveryMetric(this.queue, 'Delivered', options);
  }

  /** Notifications parked, for any reason. */
  metricParked(options?: MetricOptions): Metric {
    return deliveryMetric(this.queue, 'Parked', options);
  }

  /** Milliseconds from dispatch to delivery; p99 by default. */
  metricDeliveryLatency(options?: MetricOptions): Metric {
    return deliveryMetric(this.queue, 'DeliveryLatency', options);
  }

  #variablesFor(names: readonly (keyof Resources)[]): Record<string, string> {
    return toVariables(Object.fromEntries(names.map((name) => [name, this.#resources[name]])));
  }

  #needDeclarations(): Declarations {
    if (this.#declarations) return this.#declarations;
    const provision = bundledFunction(this, 'Provision', {
      bundle: 'provision',
      logs: this.#logs,
      environment: this.#variablesFor(PROVISION_RESOURCES),
      timeout: Duration.minutes(2),
    });
    grant(this.#storage, 'provision', provision);
    this.#declarations = new Declarations(this, provision, this.#teams);
    return this.#declarations;
  }

  #needIntake(): Intake {
    this.#intake ??= new Intake(this, 'Intake', {
      storage: this.#storage,
      monitoring: this.#monitoring,
      environment: this.#variablesFor(INTAKE_RESOURCES),
      logs: this.#logs,
      requestsPerSecond: this.#requestsPerSecond,
    });
    return this.#intake;
  }
}

function recursiveLoopOf(name: keyof typeof FUNCTIONS): RecursiveLoop {
  return FUNCTIONS[name].allowsRecursion ? RecursiveLoop.ALLOW : RecursiveLoop.TERMINATE;
}
