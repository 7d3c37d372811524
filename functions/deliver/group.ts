import type { SQSRecord } from 'aws-lambda';
import type { Notification } from '../contract/message.js';
import { BATCH_SIZE } from '../contract/resources.js';
import { withSuperseded } from '../policy/event-record.js';
import { admit, thin } from '../policy/order.js';
import { internalErrorWaitMs } from '../policy/retry.js';
import { deliver } from './delivery.js';
import type { Invocation } from './invocation.js';
import type { Received } from './received.js';
import { reportEnding, reportInternalError } from './report.js';
import { sendTest } from './test-message.js';
import type { Worker } from './worker.js';

export interface GroupResult {
  finished: SQSRecord[];
  /** The first unfinished message and its followers, and when they should come again. */
  unfinished: SQSRecord[];
  until: number;
}

/** Works through one group in order, and stops at its first unfinished message. It never rejects. */
export async function deliverGroup(
  worker: Worker,
  opening: Promise<Invocation>,
  group: readonly Received[],
): Promise<GroupResult> {
  let line = [...group];
  let until = 0;
  try {
    const invocation = await opening;
    for (let head = line[0]; head; head = line[0]) {
      const { notification } = head;
      if (!notification) await deadLetter(worker, head);
      else if (notification.envelope.test) await sendTest(invocation, notification);
      else {
        const followers = liveFollowers(invocation, notification, line.slice(1));
        const repeats = thin([notification, ...followers]);
        const wait = await deliver(
          invocation,
          notification,
          followers,
          line.length - repeats.length === BATCH_SIZE,
        );
        if (wait) {
          if (wait.isFailing) {
            await supersede(invocation, notification, repeats);
            line = line.filter((message) => !repeats.some((repeat) => repeat === message.notification));
          }
          // A full batch may hide more of the group, which a fallback is waiting for.
          const mayShowMore = group.length === BATCH_SIZE && line.length < BATCH_SIZE;
          until = mayShowMore && invocation.event(notification).record.fallback ? 0 : wait.until;
          break;
        }
      }
      line.shift();
    }
  } catch (error) {
    reportInternalError(worker, error);
    until = Date.now() + internalErrorWaitMs(Number(line[0]?.record.attributes.ApproximateReceiveCount));
  }
  const finished = group.filter((message) => !line.includes(message));
  return {
    finished: finished.map(({ record }) => record),
    unfinished: line.map(({ record }) => record),
    until,
  };
}

/** The head's own event's notifications behind it that are still to be sent, without duplicates. */
function liveFollowers(
  invocation: Invocation,
  head: Notification,
  rest: readonly Received[],
): Notification[] {
  const seen = new Set([head.id]);
  return rest.flatMap(({ notification }) => {
    if (notification?.eventKey !== head.eventKey || seen.has(notification.id)) return [];
    seen.add(notification.id);
    return admit(invocation.event(head).record, notification).kind === 'live' ? [notification] : [];
  });
}

async function supersede(
  invocation: Invocation,
  head: Notification,
  repeats: readonly Notification[],
): Promise<void> {
  const item = invocation.event(head);
  await item.save(
    repeats.reduce((record, repeat) => withSuperseded(record, repeat, Date.now()), item.record),
  );
  for (const repeat of repeats) reportEnding(invocation.worker, repeat, 'superseded');
}

async function deadLetter(worker: Worker, { record, problem }: Received): Promise<void> {
  const { body, messageId, attributes } = record;
  // It keeps its group, so that a release which can read it finds it in order after a redrive.
  await worker.deadLetters.send({
    body,
    groupId: attributes.MessageGroupId ?? messageId,
    deduplicationId: messageId,
  });
  worker.telemetry.logger.error('unreadable message', { messageId, error: problem });
}
