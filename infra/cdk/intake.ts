import { Aws, CfnOutput, Duration, Validations } from 'aws-cdk-lib';
import { AccessLogFormat } from 'aws-cdk-lib/aws-apigateway';
import { HttpApi, HttpMethod, LogGroupLogDestination } from 'aws-cdk-lib/aws-apigatewayv2';
import { HttpLambdaIntegration } from 'aws-cdk-lib/aws-apigatewayv2-integrations';
import { MathExpression } from 'aws-cdk-lib/aws-cloudwatch';
import { Rule } from 'aws-cdk-lib/aws-events';
import { LambdaFunction as LambdaTarget } from 'aws-cdk-lib/aws-events-targets';
import { PolicyStatement, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import { FilterPattern, type LogGroup } from 'aws-cdk-lib/aws-logs';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import { API_PATH, INTAKE_PATH } from '../../functions/contract/api/source.js';
import { INTAKE_URL_VARIABLE, outputName } from '../../functions/contract/stack/environment.js';
import { METRIC_NAMESPACE } from '../../functions/contract/stack/metrics.js';
import { INTAKE_TIMEOUT_SECONDS, RETENTION_SECONDS } from '../../functions/contract/stack/resources.js';
import { alarmPattern, problemsWithPattern } from './alarm-pattern.js';
import { type BundledFunctionProps, bundledFunction, createLogGroup } from './bundled-function.js';
import { grant } from './grants.js';
import type { Monitoring } from './monitoring.js';
import { type Storage, secured } from './storage.js';
import { subscribe } from './subscription.js';

interface IntakeProps {
  readonly storage: Storage;
  readonly monitoring: Monitoring;
  readonly environment: Record<string, string>;
  readonly logs: BundledFunctionProps['logs'];
  readonly requestsPerSecond: number;
}

const period = Duration.minutes(1);
const ONCE_IN_FIVE_MINUTES = { evaluationPeriods: 5, datapointsToAlarm: 1 };

/** The `intake` function, and each way to it. None of it exists until something needs it. */
export class Intake extends Construct {
  readonly handler: LambdaFunction;
  readonly #props: IntakeProps;
  readonly #topics = new Set<ITopic>();
  #url?: string;
  #deadLetters?: Queue;

  constructor(scope: Construct, id: string, props: IntakeProps) {
    super(scope, id);
    const { storage, monitoring, environment, logs } = props;
    this.#props = props;
    // The memory is for the processor that comes with it: a large group is much parsing.
    const timeout = Duration.seconds(INTAKE_TIMEOUT_SECONDS);
    this.handler = bundledFunction(this, 'Function', {
      bundle: 'intake',
      logs,
      environment,
      timeout,
      memorySize: 1024,
    });
    grant(storage, 'intake', this.handler);
    const usingMetrics = { crashes: this.handler.metricErrors(), throttles: this.handler.metricThrottles() };
    const expression = 'FILL(crashes, 0) + FILL(throttles, 0)';
    monitoring.alarm(
      'IntakeErrors',
      new MathExpression({ label: 'Errors', expression, usingMetrics, period }),
      {
        alarmDescription: 'The intake function failed or was throttled, so alerts from sources may be late.',
        ...ONCE_IN_FIVE_MINUTES,
      },
    );
  }

  get url(): string | undefined {
    return this.#url;
  }

  addEndpoint(): void {
    if (this.#url) return;
    const { logs, requestsPerSecond } = this.#props;
    const api = new HttpApi(this, 'Api', { description: 'alertpost: intake', createDefaultStage: false });
    // Any other path takes room in a policy that the whole account shares. A retained log must not block a later API's.
    const log = createLogGroup(this, 'AccessLogs', logs, `/aws/vendedlogs/${Aws.STACK_NAME}-${api.apiId}`);
    const integration = new HttpLambdaIntegration('Intake', this.handler);
    const routes = [
      { path: `${INTAKE_PATH}{id}`, methods: [HttpMethod.ANY] },
      {
        path: `${INTAKE_PATH}{id}${API_PATH}{proxy+}`,
        methods: [HttpMethod.GET, HttpMethod.POST, HttpMethod.DELETE],
      },
      // On any other path the function names the right one, which the gateway's own 404 cannot.
      { path: '/{proxy+}', methods: [HttpMethod.ANY] },
    ].flatMap((route) => api.addRoutes({ ...route, integration }));
    for (const route of routes)
      Validations.of(route).acknowledge({
        id: 'AwsSolutions-APIG4',
        reason: "The function checks each source's token.",
      });
    // No header and no query, where a token could be.
    const fields = {
      requestId: '$context.requestId',
      ip: '$context.identity.sourceIp',
      path: '$context.path',
      status: '$context.status',
    };
    api.addStage('Stage', {
      stageName: '$default',
      autoDeploy: true,
      throttle: { rateLimit: requestsPerSecond, burstLimit: Math.min(5000, 2 * requestsPerSecond) },
      accessLogSettings: {
        destination: new LogGroupLogDestination(log),
        format: AccessLogFormat.custom(JSON.stringify(fields)),
      },
    });
    this.#alarmOnThrottling(api, log);
    this.#url = api.apiEndpoint;
    new CfnOutput(this, outputName('intakeUrl'), { value: this.#url, description: INTAKE_URL_VARIABLE });
  }

  /** `source` must be stored before the first event comes. */
  addRule(id: string, alarmNamePrefix: string | undefined, source: Construct): void {
    const { alarms } = this.#props.monitoring;
    const rule = new Rule(this, `Rule-${id}`, {
      eventPattern: alarmPattern(alarms, alarmNamePrefix),
      targets: [new LambdaTarget(this.handler, { deadLetterQueue: this.#deadLettersFor('events') })],
    });
    rule.node.addDependency(source);
    rule.node.addValidation({ validate: () => problemsWithPattern(alarms) });
  }

  subscribe(topic: ITopic): void {
    if (this.#topics.has(topic)) return;
    this.#topics.add(topic);
    subscribe(this.handler, topic, this.#deadLettersFor('sns'));
  }

  /**
   * The gateway's metrics do not tell a 429 from a 401, and its log may leave 429s out. So a minute counts too if it
   * had enough requests to reach the throttle, some were refused, and some did not reach the function.
   */
  #alarmOnThrottling(api: HttpApi, log: LogGroup): void {
    const { monitoring, requestsPerSecond, storage } = this.#props;
    const filter = log.addMetricFilter('Throttled', {
      filterPattern: FilterPattern.stringValue('$.status', '=', '429'),
      metricNamespace: METRIC_NAMESPACE,
      metricName: `IntakeThrottled ${storage.queue.queueName}`,
    });
    const unlogged = `FILL(requests, 0) >= ${requestsPerSecond} AND FILL(refused, 0) > 0 AND FILL(requests, 0) > FILL(invoked, 0)`;
    const throttled = new MathExpression({
      label: 'Throttled',
      expression: `IF(FILL(logged, 0) > 0 OR (${unlogged}), 1, 0)`,
      usingMetrics: {
        logged: filter.metric({ statistic: 'Sum' }),
        requests: api.metricCount(),
        refused: api.metricClientError(),
        invoked: this.handler.metricInvocations(),
      },
      period,
    });
    monitoring.alarm('IntakeThrottled', throttled, {
      alarmDescription:
        'The HTTP API answered 429. Alertmanager and Grafana send again only at their next interval.',
      ...ONCE_IN_FIVE_MINUTES,
    });
  }

  /** For the events that a service could not hand over, and those on which the function failed three times. */
  #deadLettersFor(service: string): Queue {
    const { storage, monitoring, logs } = this.#props;
    storage.encryptionKey?.addToResourcePolicy(
      new PolicyStatement({
        principals: [new ServicePrincipal(`${service}.amazonaws.com`)],
        actions: ['kms:Decrypt', 'kms:GenerateDataKey'],
        resources: ['*'],
      }),
    );
    if (this.#deadLetters) return this.#deadLetters;
    const queue = new Queue(this, 'DeadLetterQueue', {
      ...secured(storage.encryptionKey),
      retentionPeriod: Duration.seconds(RETENTION_SECONDS),
      removalPolicy: logs.removalPolicy,
    });
    Validations.of(queue).acknowledge({ id: 'AwsSolutions-SQS3', reason: 'It is a dead-letter queue.' });
    const { queueArn } = queue;
    this.handler.addToRolePolicy(
      new PolicyStatement({ actions: ['sqs:SendMessage'], resources: [queueArn] }),
    );
    this.handler.configureAsyncInvoke({ onFailure: { bind: () => ({ destination: queueArn }) } });
    monitoring.alarm('IntakeDeadLetters', queue.metricApproximateNumberOfMessagesVisible({ period }), {
      alarmDescription:
        "A CloudWatch alarm's event could not be taken, and is in the intake's dead-letter queue.",
    });
    this.#deadLetters = queue;
    return queue;
  }
}
