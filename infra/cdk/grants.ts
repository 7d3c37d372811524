import { Grant, type IGrantable } from 'aws-cdk-lib/aws-iam';
import {
  ALERT_INDEX,
  CAUSES_PREFIX,
  FEEDBACK_PREFIX,
  FIRING_LIST,
  LEASES_PREFIX,
  SOURCE_PARTITIONS,
} from '../../functions/contract/stack/resources.js';
import type { Storage } from './storage.js';

/** Parts of a table, by their partition keys. */
const PARTITIONS = {
  feedback: `${FEEDBACK_PREFIX}*`,
  leases: `${LEASES_PREFIX}*`,
  causes: `${CAUSES_PREFIX}*`,
  firing: `${FIRING_LIST}#*`,
  ...SOURCE_PARTITIONS,
  earlierSources: SOURCE_PARTITIONS.sources,
};

type Resource = Exclude<keyof Storage, 'encryptionKey'> | 'alertIndex' | keyof typeof PARTITIONS;

/** What each role may do, and no more. */
const PERMISSIONS = {
  dispatch: {
    queue: ['SendMessage'],
    feedback: ['BatchGetItem', 'Query', 'PutItem', 'DeleteItem'],
  },
  read: {
    queue: ['GetQueueAttributes'],
    deadLetterQueue: ['GetQueueAttributes'],
    stateTable: ['GetItem', 'BatchGetItem', 'Query', 'Scan', 'DescribeTimeToLive'],
    alertIndex: ['Query'],
    healthTable: ['GetItem', 'Query', 'Scan', 'DescribeTimeToLive'],
    destinationsTable: ['GetItem', 'Scan'],
    sources: ['Query'],
  },
  // Beside `read`.
  change: {
    queue: ['SendMessage'],
    deadLetterQueue: ['SendMessage', 'ReceiveMessage', 'DeleteMessage', 'ChangeMessageVisibility'],
    causes: ['PutItem', 'DeleteItem'],
    healthTable: ['PutItem'],
    earlierSources: ['DeleteItem'],
    sourceStatus: ['DeleteItem'],
    destinationsTable: ['PutItem', 'DeleteItem'],
  },
  intake: {
    queue: ['SendMessage'],
    sources: ['GetItem', 'Query'],
    earlierSources: ['GetItem', 'Query'],
    sourceStatus: ['GetItem', 'PutItem'],
    leases: ['BatchGetItem', 'Query'],
  },
  // Their event sources add what it takes to consume a queue.
  deliver: {
    queue: ['SendMessage'],
    deadLetterQueue: ['SendMessage'],
    timerQueue: ['SendMessage'],
    stateTable: ['GetItem', 'BatchGetItem', 'Query', 'PutItem', 'DeleteItem', 'BatchWriteItem'],
    healthTable: ['GetItem', 'BatchGetItem', 'PutItem', 'Scan'],
    destinationsTable: ['GetItem', 'BatchGetItem'],
  },
  schedule: {
    queue: ['SendMessage'],
    timerQueue: ['SendMessage'],
    stateTable: ['GetItem', 'BatchGetItem', 'Query', 'PutItem'],
    healthTable: ['GetItem', 'PutItem'],
    destinationsTable: ['GetItem'],
  },
  recover: {
    queue: ['SendMessage'],
    timerQueue: ['SendMessage'],
    stateTable: ['GetItem', 'Query', 'Scan', 'PutItem'],
    healthTable: ['GetItem', 'PutItem', 'Scan'],
    destinationsTable: ['Scan', 'PutItem'],
    sources: ['Query'],
    earlierSources: ['Query', 'DeleteItem'],
    sourceStatus: ['Query'],
  },
  provision: {
    queue: ['SendMessage'],
    firing: ['Query'],
    causes: ['PutItem', 'DeleteItem'],
    healthTable: ['GetItem', 'PutItem'],
    sources: ['Query'],
    earlierSources: ['Query', 'DeleteItem'],
    sourceStatus: ['DeleteItem'],
    destinationsTable: ['GetItem', 'PutItem', 'DeleteItem', 'Scan'],
  },
} satisfies Record<string, Partial<Record<Resource, string[]>>>;

export function grant(storage: Storage, role: keyof typeof PERMISSIONS, grantee: IGrantable): Grant {
  const arns: Record<Resource, string> = {
    queue: storage.queue.queueArn,
    deadLetterQueue: storage.deadLetterQueue.queueArn,
    timerQueue: storage.timerQueue.queueArn,
    stateTable: storage.stateTable.tableArn,
    feedback: storage.stateTable.tableArn,
    leases: storage.stateTable.tableArn,
    causes: storage.stateTable.tableArn,
    firing: storage.stateTable.tableArn,
    alertIndex: `${storage.stateTable.tableArn}/index/${ALERT_INDEX.name}`,
    healthTable: storage.healthTable.tableArn,
    sources: storage.destinationsTable.tableArn,
    earlierSources: storage.healthTable.tableArn,
    sourceStatus: storage.healthTable.tableArn,
    destinationsTable: storage.destinationsTable.tableArn,
  };
  const grants = Object.entries(PERMISSIONS[role]).map(([resource, actions]) =>
    Grant.addToPrincipal({
      grantee,
      actions: actions.map((action) => `${/queue$/i.test(resource) ? 'sqs' : 'dynamodb'}:${action}`),
      resourceArns: [arns[resource as Resource]],
      conditions:
        resource in PARTITIONS
          ? {
              'ForAllValues:StringLike': {
                'dynamodb:LeadingKeys': [PARTITIONS[resource as keyof typeof PARTITIONS]],
              },
            }
          : undefined,
    }),
  );
  if (storage.encryptionKey)
    grants.push(
      storage.encryptionKey.grant(
        grantee,
        'kms:Decrypt',
        ...(role === 'read' ? [] : ['kms:GenerateDataKey']),
      ),
    );
  return grants.reduce((all, next) => all.combine(next));
}
