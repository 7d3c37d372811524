import type { AlertpostAdmin } from '../../functions/admin/admin.js';
import { countMessages } from '../../functions/admin/queues.js';
import { AlertpostError } from '../../functions/contract/api/errors.js';
import type { WakeUpState } from '../../functions/contract/items/scheduler.js';
import type { EventHistory, Mute } from '../../functions/index.js';
import type { AwsClients } from '../../functions/messaging/clients.js';
import { TOP_RANK } from '../../functions/policy/event/rank.js';
import { wakeUpItem } from '../../functions/store/destination/health.js';
import { Table } from '../../functions/store/dynamo/table.js';
import { LaneItems } from '../../functions/store/scheduler/lanes.js';
import { pollFor } from '../../functions/util/poll.js';

interface Stack extends AwsClients {
  admin: AlertpostAdmin;
  queueUrl: string;
  stateTable: string;
  healthTable: string;
}

/** A scheduler that is asked to run at once does so within this. */
const AT_ONCE_MS = 1100;
/** An alert group gathers for less than this, unless it is told to take longer. */
const GATHERING_MS = 5000;

/** One that waits for a time to come, or for a person, is not. */
function isDue(
  { waitingFor, heldBy, nextAttemptAt }: EventHistory['notifications'][number],
  mutes: Mute[],
  wakeUps: WakeUpState,
): boolean {
  if (waitingFor === 'mute') return !mutes.some(({ until }) => until.getTime() === nextAttemptAt?.getTime());
  // Saving a destination wakes its scheduler.
  const isWoken = wakeUps.isRunning || (wakeUps.wakeAt ?? Infinity) < Date.now() + AT_ONCE_MS;
  if (waitingFor === 'edit' || (heldBy && isWoken)) return isWoken;
  return nextAttemptAt
    ? nextAttemptAt.getTime() <= Date.now()
    : waitingFor === 'turn' || waitingFor === 'pace';
}

async function isIdle({ admin, sqs, dynamodb, queueUrl, stateTable, healthTable }: Stack): Promise<boolean> {
  const isQueueEmpty = async (): Promise<boolean> => {
    const { visible, hidden } = await countMessages(sqs, queueUrl);
    return visible + hidden === 0;
  };
  if (!(await isQueueEmpty())) return false;
  const { destinations, mutes } = await admin.status();
  for (const { id } of destinations) {
    const wakeUps = await wakeUpItem(new Table(dynamodb, healthTable), id).current();
    const held = (await admin.backlog(id)).flatMap(({ notifications }) => notifications);
    if (held.some((one) => isDue(one, mutes, wakeUps))) return false;
    for await (const { heldBy, rank, at = 0 } of new LaneItems(new Table(dynamodb, stateTable), id).held())
      if (!heldBy && at <= Date.now() + (rank === TOP_RANK ? GATHERING_MS : 0)) return false;
  }
  // Again, for what was being delivered while the backlogs were read.
  return isQueueEmpty();
}

export async function untilIdle(stack: Stack, timeoutMs: number): Promise<void> {
  if (!(await pollFor(timeoutMs, () => isIdle(stack))))
    throw new AlertpostError('unavailable', `The embedded stack was still busy after ${timeoutMs / 1000} s`);
}
