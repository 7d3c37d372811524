import { randomBytes } from 'node:crypto';
import { CreateTableCommand, DescribeTableCommand, type DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { CreateTopicCommand, SNSClient, SubscribeCommand } from '@aws-sdk/client-sns';
import {
  CreateQueueCommand,
  GetQueueAttributesCommand,
  SetQueueAttributesCommand,
  type SQSClient,
} from '@aws-sdk/client-sqs';
import type { Settings } from '../../functions/contract/api/settings.js';
import {
  type Environment,
  type Resources,
  SETTINGS_VARIABLE,
  toVariables,
  VARIABLES,
} from '../../functions/contract/stack/environment.js';
import {
  ATTRIBUTES,
  DEFAULT_MAX_CONCURRENCY,
  deliverTimeoutSeconds,
  MAX_MESSAGE_BYTES,
  MAX_RECEIVE_COUNT,
  QUEUE,
  RETENTION_SECONDS,
  SCHEDULE_TIMEOUT_SECONDS,
  TABLES,
  TIMER_RETENTION_SECONDS,
  visibilitySecondsFor,
} from '../../functions/contract/stack/resources.js';
import { sleep } from '../../functions/util/timers.js';
import { LOCAL_ACCOUNT, localClients } from './clients.js';

export interface LocalResources {
  /** The variables that the construct would set, after the AWS ones that were given. */
  env: Record<string, string>;
  /** Subscribed to the operator topic. */
  eventsQueueUrl: string;
}

const visibilityOf = (settings: Settings): string =>
  String(visibilitySecondsFor(deliverTimeoutSeconds(settings)));
const variableOf = (settings: Settings): string =>
  JSON.stringify({ ...settings, maxConcurrency: DEFAULT_MAX_CONCURRENCY });

/** Makes in the emulators what the construct makes on AWS. */
export async function createResources(aws: Environment, settings: Settings): Promise<LocalResources> {
  const { sqs, dynamodb } = localClients(aws);
  const sns = new SNSClient({ ...LOCAL_ACCOUNT, endpoint: aws.AWS_ENDPOINT_URL_SNS });
  // A stopped stack's last requests must not land in a new one that got its port.
  const name = `alertpost-${randomBytes(3).toString('hex')}`;
  const fifo = {
    FifoQueue: 'true',
    MaximumMessageSize: String(MAX_MESSAGE_BYTES),
    DeduplicationScope: QUEUE.deduplicationScope,
    FifoThroughputLimit: QUEUE.fifoThroughputLimit,
    MessageRetentionPeriod: String(RETENTION_SECONDS),
  };
  const deadLetters = await createQueue(sqs, `${name}-dead.fifo`, fifo);
  const queue = await createQueue(sqs, `${name}.fifo`, {
    ...fifo,
    VisibilityTimeout: visibilityOf(settings),
    RedrivePolicy: JSON.stringify({
      deadLetterTargetArn: deadLetters.arn,
      maxReceiveCount: MAX_RECEIVE_COUNT,
    }),
  });
  const timers = await createQueue(sqs, `${name}-timers`, {
    VisibilityTimeout: String(visibilitySecondsFor(SCHEDULE_TIMEOUT_SECONDS)),
    MessageRetentionPeriod: String(TIMER_RETENTION_SECONDS),
  });
  const events = await createQueue(sqs, `${name}-events`, {});
  const { TopicArn = '' } = await sns.send(new CreateTopicCommand({ Name: name }));
  await sns.send(
    new SubscribeCommand({
      TopicArn,
      Protocol: 'sqs',
      Endpoint: events.arn,
      Attributes: { RawMessageDelivery: 'true' },
    }),
  );
  const resources: Resources = {
    queueUrl: queue.url,
    deadLetterQueueUrl: deadLetters.url,
    timerQueueUrl: timers.url,
    stateTable: await createTable(dynamodb, `${name}-state`, TABLES.stateTable.indexes),
    healthTable: await createTable(dynamodb, `${name}-health`, TABLES.healthTable.indexes),
    destinationsTable: await createTable(dynamodb, `${name}-destinations`, TABLES.destinationsTable.indexes),
    topicArn: TopicArn,
  };
  for (const client of [sqs, sns, dynamodb]) client.destroy();
  const env = {
    ...(aws as Record<string, string>),
    ...toVariables(resources),
    [SETTINGS_VARIABLE]: variableOf(settings),
  };
  return { env, eventsQueueUrl: events.url };
}

/** Changes what a deployment with other settings would: the queue, and the functions' variable in `env`. */
export async function changeSettings(
  sqs: SQSClient,
  env: Record<string, string>,
  settings: Settings,
): Promise<void> {
  const Attributes = { VisibilityTimeout: visibilityOf(settings) };
  await sqs.send(new SetQueueAttributesCommand({ QueueUrl: env[VARIABLES.queueUrl], Attributes }));
  env[SETTINGS_VARIABLE] = variableOf(settings);
}

async function createQueue(
  sqs: SQSClient,
  QueueName: string,
  Attributes: Record<string, string>,
): Promise<{ url: string; arn: string }> {
  const { QueueUrl = '' } = await sqs.send(new CreateQueueCommand({ QueueName, Attributes }));
  const described = await sqs.send(new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ['QueueArn'] }));
  return { url: QueueUrl, arn: described.Attributes?.QueueArn ?? '' };
}

export async function createTable(
  dynamodb: DynamoDBClient,
  TableName: string,
  indexes: readonly { name: string; partitionKey: string }[],
): Promise<string> {
  const { partitionKey, sortKey } = ATTRIBUTES;
  const keys = [partitionKey, sortKey, ...indexes.map((index) => index.partitionKey)];
  const globalIndexes = indexes.map((index) => ({
    IndexName: index.name,
    KeySchema: [{ AttributeName: index.partitionKey, KeyType: 'HASH' as const }],
    Projection: { ProjectionType: 'KEYS_ONLY' as const },
  }));
  await dynamodb.send(
    new CreateTableCommand({
      TableName,
      BillingMode: 'PAY_PER_REQUEST',
      AttributeDefinitions: keys.map((AttributeName) => ({ AttributeName, AttributeType: 'S' })),
      KeySchema: [
        { AttributeName: partitionKey, KeyType: 'HASH' },
        { AttributeName: sortKey, KeyType: 'RANGE' },
      ],
      GlobalSecondaryIndexes: globalIndexes.length > 0 ? globalIndexes : undefined,
    }),
  );
  while ((await dynamodb.send(new DescribeTableCommand({ TableName }))).Table?.TableStatus !== 'ACTIVE')
    await sleep(2);
  return TableName;
}
