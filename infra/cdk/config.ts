import { readFileSync } from 'node:fs';
import { type ISecret, Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { type ITopic, Topic } from 'aws-cdk-lib/aws-sns';
import type { Construct } from 'constructs';
import { withSecrets } from '../../functions/contract/api/destination.js';
import { AlertpostError, describeError, describeProblems } from '../../functions/contract/api/errors.js';
import type { Path } from '../../functions/contract/api/parse.js';
import type { DeliverySettings } from '../../functions/contract/api/settings.js';
import { hashOf } from '../../functions/contract/messages/ids.js';
import { parseConfig } from '../config/config.js';
import { failuresOf } from '../config/route.js';
import type { DestinationProps } from './destination-props.js';
import type { InhibitionProps } from './inhibition-props.js';
import type { SecretField } from './secret-field.js';
import type { CloudWatchAlarmsProps, SourceProps } from './source-props.js';

interface Delivery extends Construct {
  addDestination(id: string, props: DestinationProps): void;
  addSource(id: string, props: SourceProps): void;
  addCloudWatchAlarms(id: string, props: CloudWatchAlarmsProps): void;
  addInhibition(id: string, props: InhibitionProps): void;
}

/** Makes the calls that a configuration file stands for. */
export function declareConfig(
  delivery: Delivery,
  path: string,
  addSettings: (settings: DeliverySettings) => void,
): void {
  const text = naming(`Cannot read ${path}`, () =>
    new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path)),
  );
  const config = parseConfig(text, path);
  const failures = failuresOf(config);
  if (failures.length > 0) throw new AlertpostError('invalid_input', describeProblems(failures));

  const at = (place: Path, declare: () => void): void => naming(config.where(place), declare);
  const imported = <T>(name: string, from: (scope: Construct, id: string, name: string) => T): T => {
    const id = `Config${hashOf(name).slice(0, 16)}`;
    return (delivery.node.tryFindChild(id) as T | undefined) ?? from(delivery, id, name);
  };
  const topicOf = (arn: unknown): ITopic | undefined =>
    typeof arn === 'string' ? imported(arn, Topic.fromTopicArn) : undefined;
  const secretOf = ({ secretId, jsonField }: { secretId: string; jsonField?: string }): SecretField => {
    const secret: ISecret = imported(
      secretId,
      secretId.startsWith('arn:') ? Secret.fromSecretCompleteArn : Secret.fromSecretNameV2,
    );
    return jsonField === undefined ? secret : { secret, jsonField };
  };

  at(['settings'], () => addSettings(config.settings));
  for (const record of config.destinations) {
    const { id, service, topicArn } = record.definition;
    at(['destinations', id], () => {
      const fields = withSecrets(record, (record.references ?? []).map(secretOf));
      delivery.addDestination(id, { ...fields, service, topicArn: topicOf(topicArn) });
    });
  }
  for (const { definition: source, token } of config.sources)
    at(['sources', source.id], () =>
      source.format === 'cloudwatch'
        ? delivery.addCloudWatchAlarms(source.id, { ...source, topic: topicOf(source.topicArn) })
        : delivery.addSource(source.id, { ...source, token: token && secretOf(token) }),
    );
  for (const { id, ...props } of config.inhibitions)
    at(['inhibitions', id], () => delivery.addInhibition(id, props));
}

function naming<T>(where: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw new AlertpostError('invalid_input', `${where}: ${describeError(error)}`, { cause: error });
  }
}
