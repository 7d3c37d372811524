import { Duration, Lazy } from 'aws-cdk-lib';
import {
  type Alarm,
  type CfnAlarm,
  ComparisonOperator,
  type CreateAlarmOptions,
  Dashboard,
  GraphWidget,
  type IMetric,
  MathExpression,
  Metric,
  type MetricOptions,
  TreatMissingData,
} from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import {
  METRIC_NAMESPACE,
  METRIC_UNITS,
  type MetricName,
  metricDimensions,
} from '../../functions/contract/stack/metrics.js';

interface MonitoringProps {
  /** It is settled only at synthesis. */
  readonly recoverEvery: () => Duration;
  readonly queue: IQueue;
  readonly deadLetterQueue: IQueue;
  readonly deliver: IFunction;
  readonly schedule: IFunction;
  readonly recover: IFunction;
  readonly topic: ITopic;
}

const period = Duration.minutes(1);
const LATE_AFTER_SECONDS = 300;
/** With the metric's period and its delay, the alarm then comes within five minutes. */
const STALLED_AFTER_SECONDS = 180;

export function deliveryMetric(queue: IQueue, metricName: MetricName, options?: MetricOptions): Metric {
  const statistic = METRIC_UNITS[metricName] === 'Count' ? 'Sum' : 'p99';
  const dimensionsMap = metricDimensions(queue.queueName);
  return new Metric({
    namespace: METRIC_NAMESPACE,
    metricName,
    dimensionsMap,
    statistic,
    period,
    ...options,
  });
}

/** The alarms, which go to the operator topic, and one dashboard. */
export class Monitoring extends Construct {
  readonly alarms: Alarm[] = [];
  readonly #notify: SnsAction;

  constructor(scope: Construct, id: string, props: MonitoringProps) {
    super(scope, id);
    const { recoverEvery, queue, deadLetterQueue, deliver, schedule, recover, topic } = props;
    this.#notify = new SnsAction(topic);
    const ours = (name: MetricName, options?: MetricOptions): Metric => deliveryMetric(queue, name, options);

    const age = queue.metricApproximateAgeOfOldestMessage({ period });
    const deadLetters = deadLetterQueue.metricApproximateNumberOfMessagesVisible({ period });
    const errors = new MathExpression({
      label: 'Errors',
      expression: 'FILL(crashes, 0) + FILL(reported, 0) + FILL(scheduling, 0) + FILL(recovery, 0)',
      usingMetrics: {
        crashes: deliver.metricErrors(),
        reported: ours('InternalErrors', { period: Duration.minutes(5) }),
        scheduling: schedule.metricErrors(),
        recovery: recover.metricErrors(),
      },
      period: Duration.minutes(5),
    });
    const overdue = ours('Overdue', { statistic: 'Maximum', period: Duration.minutes(5) });
    this.alarm('OldestMessage', age, {
      alarmDescription:
        'A message has been in the queue for three minutes, so the deliver function is not keeping up.',
      threshold: STALLED_AFTER_SECONDS,
    });
    const throttles = new MathExpression({
      label: 'Throttles',
      expression: 'FILL(delivering, 0) + FILL(waking, 0)',
      usingMetrics: { delivering: deliver.metricThrottles(), waking: schedule.metricThrottles() },
      period,
    });
    this.alarm('Throttles', throttles, {
      alarmDescription: 'Lambda has throttled the deliver or schedule function in two of five minutes.',
      evaluationPeriods: 5,
      datapointsToAlarm: 2,
    });
    this.alarm('Late', overdue, {
      alarmDescription: 'A notification in a backlog has been due to go for five minutes.',
      threshold: LATE_AFTER_SECONDS,
    });
    this.alarm('DeadLetters', deadLetters, {
      alarmDescription: 'The dead-letter queue holds messages that were not delivered.',
    });
    this.alarm('FunctionErrors', errors, {
      alarmDescription: 'The deliver, schedule or recover function failed, or could not reach AWS.',
      evaluationPeriods: 2,
      datapointsToAlarm: 1,
    });
    const notRunning = this.alarm('RecoverNotRunning', recover.metricInvocations(), {
      alarmDescription: 'The recover function is not running, so a lost wake-up would not be replaced.',
      comparisonOperator: ComparisonOperator.LESS_THAN_THRESHOLD,
      evaluationPeriods: 3,
      treatMissingData: TreatMissingData.BREACHING,
    });
    // A metric takes no token as its period.
    (notRunning.node.defaultChild as CfnAlarm).period = Lazy.uncachedNumber({
      produce: () => recoverEvery().toSeconds(),
    });

    const graph = (title: string, ...left: IMetric[]): GraphWidget =>
      new GraphWidget({ title, left, width: 8 });
    const percentiles = (name: MetricName): Metric[] =>
      ['p50', 'p99'].map((statistic) => ours(name, { statistic, label: statistic }));
    new Dashboard(this, 'Dashboard', {
      widgets: [
        [
          graph(
            'Outcomes',
            ours('Delivered'),
            ours('FailedAttempts'),
            ours('Parked'),
            ours('Superseded'),
            ours('Duplicates'),
          ),
          graph('Dispatch to delivery (ms)', ...percentiles('DeliveryLatency')),
          graph('Attempt duration (ms)', ...percentiles('AttemptDuration')),
        ],
        [
          graph(
            'Messages',
            queue.metricApproximateNumberOfMessagesVisible({ period }),
            queue.metricApproximateNumberOfMessagesNotVisible({ period }),
            deadLetters,
          ),
          graph('Oldest message, and most overdue (s)', age, overdue),
          graph('Errors and throttles', errors, throttles),
        ],
        [
          graph('Events waiting in backlogs', {
            toMetricConfig: () =>
              ours('Waiting', { statistic: 'Maximum', period: recoverEvery() }).toMetricConfig(),
          }),
          graph('Age of the oldest backlog (s)', ours('BacklogAge', { statistic: 'Maximum' })),
        ],
      ],
    });
  }

  /** An alarm on `FILL` needs periods to spare: metrics come late, so its latest values are the filled ones. */
  alarm(name: string, metric: Metric | MathExpression, options: Partial<CreateAlarmOptions>): Alarm {
    const defaults = { threshold: 1, evaluationPeriods: 1, treatMissingData: TreatMissingData.NOT_BREACHING };
    const created = metric.createAlarm(this, name, { ...defaults, ...options });
    created.addAlarmAction(this.#notify);
    created.addOkAction(this.#notify);
    this.alarms.push(created);
    return created;
  }
}
