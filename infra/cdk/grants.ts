import { Grant, type IGrantable } from 'aws-cdk-lib/aws-iam';
import { ALERT_INDEX, FEEDBACK_PREFIX } from '../../functions/contract/resources.js';
import type { Storage } from './storage.js';

type Resource = Exclude<keyof Storage, 'encryptionKey'> | 'alertIndex' | 'feedback';

/** What each role may do, and no more. */
const PERMISSIONS = {
  dispatch: {
    queue: ['SendMessage'],
    feedback: ['BatchGetItem', 'Query', 'PutItem', 'DeleteItem'],
  },
  admin: {
    queue: ['SendMessage', 'GetQueueAttributes'],
    deadLetterQueue: [
      'SendMessage',
      'ReceiveMessage',
      'DeleteMessage',
      'ChangeMessageVisibility',
      'GetQueueAttributes',
    ],
    stateTable: ['GetItem', 'BatchGetItem', 'Query'],
    alertIndex: ['Query'],
    healthTable: ['GetItem', 'PutItem', 'Scan'],
    destinationsTable: ['GetItem', 'PutItem', 'DeleteItem', 'Scan'],
  },
  // Their event sources add what it takes to consume a queue.
  deliver: {
    queue: ['SendMessage'],
    deadLetterQueue: ['SendMessage'],
    timerQueue: ['SendMessage'],
    stateTable: ['GetItem', 'BatchGetItem', 'Query', 'PutItem', 'DeleteItem'],
    healthTable: ['GetItem', 'BatchGetItem', 'PutItem'],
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
    timerQueue: ['SendMessage'],
    stateTable: ['Query'],
    healthTable: ['GetItem', 'PutItem', 'Scan'],
  },
  provision: {
    queue: ['SendMessage'],
    healthTable: ['GetItem', 'PutItem'],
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
    alertIndex: `${storage.stateTable.tableArn}/index/${ALERT_INDEX.name}`,
    healthTable: storage.healthTable.tableArn,
    destinationsTable: storage.destinationsTable.tableArn,
  };
  const grants = Object.entries(PERMISSIONS[role]).map(([resource, actions]) =>
    Grant.addToPrincipal({
      grantee,
      actions: actions.map((action) => `${/queue$/i.test(resource) ? 'sqs' : 'dynamodb'}:${action}`),
      resourceArns: [arns[resource as Resource]],
      conditions:
        resource === 'feedback'
          ? { 'ForAllValues:StringLike': { 'dynamodb:LeadingKeys': [`${FEEDBACK_PREFIX}*`] } }
          : undefined,
    }),
  );
  if (storage.encryptionKey)
    grants.push(storage.encryptionKey.grant(grantee, 'kms:Decrypt', 'kms:GenerateDataKey'));
  return grants.reduce((all, next) => all.combine(next));
}
