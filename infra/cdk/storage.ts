import { Aws, Duration, Fn, Names, type RemovalPolicy, Validations } from 'aws-cdk-lib';
import { AttributeType, BillingMode, ProjectionType, Table, TableEncryption } from 'aws-cdk-lib/aws-dynamodb';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import {
  type DeduplicationScope,
  type FifoThroughputLimit,
  Queue,
  QueueEncryption,
  type QueueProps,
} from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import {
  ATTRIBUTES,
  MAX_MESSAGE_BYTES,
  MAX_RECEIVE_COUNT,
  QUEUE,
  RETENTION_SECONDS,
  SCHEDULE_TIMEOUT_SECONDS,
  TABLES,
  TIMER_RETENTION_SECONDS,
  visibilitySecondsFor,
} from '../../functions/contract/stack/resources.js';
import type { AlertDeliveryProps } from './props.js';

export interface Storage extends Record<keyof typeof TABLES, Table> {
  queue: Queue;
  deadLetterQueue: Queue;
  timerQueue: Queue;
  encryptionKey?: IKey;
}

export function secured(encryptionKey: IKey | undefined): QueueProps {
  return {
    encryption: encryptionKey ? QueueEncryption.KMS : QueueEncryption.SQS_MANAGED,
    encryptionMasterKey: encryptionKey,
    enforceSSL: true,
  };
}

// Users' data lives in these resources. Changing an id or a name here would replace them.
export function createStorage(
  scope: Construct,
  visibilityTimeout: Duration,
  removalPolicy: RemovalPolicy,
  { encryptionKey, deletionProtection }: Pick<AlertDeliveryProps, 'encryptionKey' | 'deletionProtection'>,
): Storage {
  // The stack's own id is in the name, so that a new stack does not collide with queues that an old one left.
  const stackId = Fn.select(0, Fn.split('-', Fn.select(2, Fn.split('/', Aws.STACK_ID))));
  const name = `${Names.uniqueResourceName(scope, { maxLength: 56, separator: '-', allowedSpecialCharacters: '-_' })}-${stackId}`;
  const fifo: QueueProps = {
    ...secured(encryptionKey),
    fifo: true,
    maxMessageSizeBytes: MAX_MESSAGE_BYTES,
    deduplicationScope: QUEUE.deduplicationScope as DeduplicationScope,
    fifoThroughputLimit: QUEUE.fifoThroughputLimit as FifoThroughputLimit,
    retentionPeriod: Duration.seconds(RETENTION_SECONDS),
    removalPolicy,
  };
  const deadLetterQueue = new Queue(scope, 'DeadLetterQueue', { ...fifo, queueName: `${name}-dead.fifo` });
  const queue = new Queue(scope, 'Queue', {
    ...fifo,
    queueName: `${name}.fifo`,
    visibilityTimeout,
    deadLetterQueue: { queue: deadLetterQueue, maxReceiveCount: MAX_RECEIVE_COUNT },
  });
  const timerQueue = new Queue(scope, 'TimerQueue', {
    ...secured(encryptionKey),
    queueName: `${name}-timers`,
    visibilityTimeout: Duration.seconds(visibilitySecondsFor(SCHEDULE_TIMEOUT_SECONDS)),
    retentionPeriod: Duration.seconds(TIMER_RETENTION_SECONDS),
  });
  Validations.of(timerQueue).acknowledge({
    id: 'AwsSolutions-SQS3',
    reason: 'A wake-up carries no data, and the recover function replaces one that is lost.',
  });

  const createTable = (
    id: string,
    { indexes, pointInTimeRecovery }: (typeof TABLES)[keyof typeof TABLES],
  ): Table => {
    const table = new Table(scope, id, {
      partitionKey: { name: ATTRIBUTES.partitionKey, type: AttributeType.STRING },
      sortKey: { name: ATTRIBUTES.sortKey, type: AttributeType.STRING },
      timeToLiveAttribute: ATTRIBUTES.timeToLive,
      billingMode: BillingMode.PAY_PER_REQUEST,
      encryption: encryptionKey ? TableEncryption.CUSTOMER_MANAGED : TableEncryption.DEFAULT,
      encryptionKey,
      deletionProtection,
      pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: pointInTimeRecovery },
      removalPolicy,
    });
    for (const index of indexes) {
      const partitionKey = { name: index.partitionKey, type: AttributeType.STRING };
      table.addGlobalSecondaryIndex({
        indexName: index.name,
        partitionKey,
        projectionType: ProjectionType.KEYS_ONLY,
      });
    }
    if (!pointInTimeRecovery) {
      const reason =
        'Working state. Restoring an earlier copy would bring back pages for incidents that are over.';
      Validations.of(table).acknowledge({ id: 'AwsSolutions-DDB3', reason });
    }
    return table;
  };
  return {
    queue,
    deadLetterQueue,
    timerQueue,
    encryptionKey,
    stateTable: createTable('StateTable', TABLES.stateTable),
    healthTable: createTable('HealthTable', TABLES.healthTable),
    destinationsTable: createTable('DestinationsTable', TABLES.destinationsTable),
  };
}
