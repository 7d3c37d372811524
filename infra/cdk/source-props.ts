import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { SecretField } from './secret-field.js';

interface CommonProps {
  /** The id of the destination or route that gets its notifications. */
  readonly to: string;
  /**
   * The team of all its jobs.
   * @default - that of `to`
   */
  readonly teamId?: string;
}

export interface SourceProps extends CommonProps {
  readonly format: 'jobs' | 'prometheus' | 'alertmanager' | 'grafana' | 'heartbeat';
  /**
   * What its sender must present. To rotate it, store the new and the old with a space between them.
   * @default - none, which only a heartbeat may have. It then takes `dispatcher.heartbeat` alone
   */
  readonly token?: SecretField;
  /** For `heartbeat`, and for a `prometheus` that is to be one too: the silence that fires, from 10 seconds. */
  readonly everySeconds?: number;
  /** For `prometheus`: labels that tell replicas apart, such as `replica`. They are no part of an alert. */
  readonly ignoreLabels?: readonly string[];
  /**
   * For `prometheus`: lets the token read the source's alerts and manage its silences, as amtool does.
   * @default false
   */
  readonly manage?: boolean;
  /**
   * For `alertmanager` and `grafana`: after this long, an unchanged alert is a reminder.
   * @default 3600
   */
  readonly repeatAfterSeconds?: number;
}

export interface CloudWatchAlarmsProps extends CommonProps {
  /** @default - every alarm but alertpost's own and those of Auto Scaling's target tracking */
  readonly alarmNamePrefix?: string;
  /**
   * Takes the alarms that publish to this topic. It cannot be in a team's stack. It may be in another region, if its
   * ARN has that region as text.
   * @default - the alarms of this account and region, from EventBridge
   */
  readonly topic?: ITopic;
}
