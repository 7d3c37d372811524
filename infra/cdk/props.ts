import { isDeepStrictEqual } from 'node:util';
import { type RemovalPolicy, Token } from 'aws-cdk-lib';
import type { ISecurityGroup, IVpc, SubnetSelection } from 'aws-cdk-lib/aws-ec2';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type { RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import { AlertpostError } from '../../functions/contract/api/errors.js';
import {
  type DeliverySettings,
  parseSettings,
  SETTING_NAMES,
  type Settings,
} from '../../functions/contract/api/settings.js';

/** What the resources' names leave of Lambda's 4 KB. */
const MAX_SETTINGS_BYTES = 2700;

export interface AlertDeliveryProps extends DeliverySettings {
  /**
   * Encrypts the queues, the tables, the topic and the logs.
   * @default - keys that AWS manages, and a new key for the topic
   */
  readonly encryptionKey?: IKey;
  /**
   * Gets operator events and alarms. The policies of an imported one, and of its key, must let CloudWatch publish.
   * @default - a new topic
   */
  readonly topic?: ITopic;
  /**
   * An address to subscribe to the topic.
   * @default - none
   */
  readonly email?: string;
  /**
   * How many batches are delivered at once, from 2 to 1,000.
   * @default 50
   */
  readonly maxConcurrency?: number;
  /**
   * Makes the HTTP API for sources, also if none is declared. Set it for those of `putSource`.
   * @default false
   */
  readonly intake?: boolean;
  /**
   * The HTTP API's throttle, from 1 to 10,000. It takes bursts of twice as many, up to 5,000.
   * @default 500
   */
  readonly intakeRequestsPerSecond?: number;
  /**
   * The delivery function's memory, in MB.
   * @default 512
   */
  readonly memorySize?: number;
  /** @default RetentionDays.ONE_MONTH */
  readonly logRetention?: RetentionDays;
  /**
   * For the queues, the tables and the logs.
   * @default RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE
   */
  readonly removalPolicy?: RemovalPolicy;
  /**
   * Keeps the tables from being deleted, by hand too.
   * @default false
   */
  readonly deletionProtection?: boolean;
  /**
   * Where the delivery function runs.
   * @default - outside any VPC
   */
  readonly vpc?: IVpc;
  /** @default - the VPC's private subnets */
  readonly vpcSubnets?: SubnetSelection;
  /** @default - a new security group */
  readonly securityGroups?: ISecurityGroup[];
}

/** A value that is known only at deployment, such as a VPC's range, is checked when a function starts. */
function checkSettings(props: AlertDeliveryProps): Settings {
  const { allowedHosts = [], proxyUrl } = props;
  const lateHosts = Array.isArray(allowedHosts) ? allowedHosts.filter(Token.isUnresolved) : [];
  const isProxyLate = Token.isUnresolved(proxyUrl);
  const settings = parseSettings({
    ...Object.fromEntries(SETTING_NAMES.map((name) => [name, props[name]])),
    ...(lateHosts.length > 0 && { allowedHosts: allowedHosts.filter((host) => !lateHosts.includes(host)) }),
    ...(isProxyLate && { proxyUrl: undefined }),
  });
  return {
    ...settings,
    allowedHosts: [...settings.allowedHosts, ...lateHosts],
    ...(isProxyLate && { proxyUrl }),
  };
}

/** Neither a prop nor a file's setting wins in silence. */
export function withSettings(props: AlertDeliveryProps, settings: DeliverySettings): AlertDeliveryProps {
  for (const name of SETTING_NAMES)
    if (
      props[name] !== undefined &&
      settings[name] !== undefined &&
      !isDeepStrictEqual(props[name], settings[name])
    )
      throw new AlertpostError(
        'invalid_settings',
        `Invalid settings: ${name}: the construct has been given another value. Keep one of the two`,
      );
  return { ...props, ...settings };
}

/** Throws for a bad prop or a bad combination, and returns the delivery settings. */
export function checkProps(props: AlertDeliveryProps): Settings {
  const refuse = (problem: string): never => {
    throw new AlertpostError('invalid_settings', `Invalid settings: ${problem}`);
  };
  const settings = checkSettings(props);
  const bytes = Buffer.byteLength(JSON.stringify(JSON.stringify(settings)));
  if (bytes > MAX_SETTINGS_BYTES)
    refuse(
      `allowedHosts: the settings take ${bytes} bytes, and a function's variables have room for ${MAX_SETTINGS_BYTES}. Use ranges for addresses`,
    );
  if (props.topic?.fifo) refuse('topic: expected a standard topic, since alarms cannot go to a FIFO one');
  if (settings.recoverEverySeconds % 60 !== 0)
    refuse('recoverEverySeconds: expected whole minutes, such as 60 or 300');
  const { maxConcurrency = 2, email } = props;
  if (!Number.isInteger(maxConcurrency) || maxConcurrency < 2 || maxConcurrency > 1000) {
    refuse('maxConcurrency: expected a whole number from 2 to 1000');
  }
  const { intakeRequestsPerSecond: rate = 1 } = props;
  if (!Number.isInteger(rate) || rate < 1 || rate > 10_000)
    refuse('intakeRequestsPerSecond: expected a whole number from 1 to 10000');
  if (!props.vpc && (props.vpcSubnets || props.securityGroups))
    refuse('vpcSubnets and securityGroups need vpc');
  if (email !== undefined && !Token.isUnresolved(email) && !/^\S+@\S+$/.test(email))
    refuse('email: expected an e-mail address');
  return settings;
}
