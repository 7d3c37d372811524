import type { SQSClient } from '@aws-sdk/client-sqs';
import type { AlertpostAdmin } from '../../functions/admin/admin.js';
import { countMessages } from '../../functions/admin/queues.js';
import { AlertpostError } from '../../functions/contract/errors.js';
import { pollFor } from '../../functions/contract/poll.js';
import type { EventHistory } from '../../functions/index.js';

interface Stack {
  admin: AlertpostAdmin;
  sqs: SQSClient;
  queueUrl: string;
}

/** One that waits for a time to come, or for a person, is not. */
function isDue({ waitingFor, nextAttemptAt }: EventHistory['notifications'][number]): boolean {
  return nextAttemptAt
    ? nextAttemptAt.getTime() <= Date.now()
    : waitingFor === 'turn' || waitingFor === 'pace';
}

async function isIdle({ admin, sqs, queueUrl }: Stack): Promise<boolean> {
  const isQueueEmpty = async (): Promise<boolean> => {
    const { visible, hidden } = await countMessages(sqs, queueUrl);
    return visible + hidden === 0;
  };
  if (!(await isQueueEmpty())) return false;
  for (const { id } of (await admin.status()).destinations)
    if ((await admin.backlog(id)).some(({ notifications }) => notifications.some(isDue))) return false;
  // Again, for what was being delivered while the backlogs were read.
  return isQueueEmpty();
}

export async function untilIdle(stack: Stack, timeoutMs: number): Promise<void> {
  if (!(await pollFor(timeoutMs, () => isIdle(stack))))
    throw new AlertpostError('unavailable', `The embedded stack was still busy after ${timeoutMs / 1000} s`);
}
