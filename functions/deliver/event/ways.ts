import type { Payload } from '../../contract/items/event-record.js';
import { groupIdOf, wayOf } from '../../contract/messages/ids.js';
import {
  type Envelope,
  encodeCopy,
  encodeMessage,
  FORWARD_PREFIX,
  type Notification,
} from '../../contract/messages/message.js';
import type { Effect } from '../../policy/event/event.js';
import { allEnded } from '../../store/dynamo/table.js';
import type { Invocation } from '../batch/invocation.js';

// An event may come to a destination by several ways, each in a message group of its own. Its record belongs to the group
// of the first, and the others forward to that. An evaluator's job is sent before its record is written, so a copy's
// record is made only by a worker that holds the evaluator's group.

/** Returns whether the notification was in another group than its record's, and has been sent there. */
export async function forward(
  invocation: Invocation,
  notification: Notification,
  eventKey: string,
  groupId: string,
): Promise<boolean> {
  const { job, envelope, messageId, redriven } = notification;
  const known = invocation.record(eventKey).value;
  if (envelope.closes || groupIdOf(job, known ?? envelope) === groupId) return false;
  const home = groupIdOf(job, known ?? (await invocation.createRecord(job, envelope)));
  if (home === groupId) return false;
  const message = encodeMessage(job, { ...envelope, forwarded: redriven }, FORWARD_PREFIX + messageId);
  await invocation.worker.queue.send({ ...message, groupId: home });
  return true;
}

/** Queued twice, each is still one notification. */
export function queueCopies(
  invocation: Invocation,
  ownGroupId: string,
  { job, envelope: old }: Payload,
  { to, envelope: given, untried = [] }: Effect & { kind: 'copy' },
): Promise<void> {
  const { stamp, trace, position, endedBecause, senderGroup, pingedAt, isEdit } = old;
  const isRouted = old.routedBy !== undefined && old.copyOf === undefined && position !== undefined;
  const envelope: Envelope = given.closes
    ? { stamp, trace, shown: old.shown, ...given }
    : {
        stamp,
        trace,
        endedBecause,
        senderGroup,
        pingedAt,
        isEdit,
        origin: isRouted ? { way: wayOf(old), position } : undefined,
        ...given,
      };
  const evaluators = groupIdOf(job);
  return allEnded(
    to.map(async (id) => {
      const message = encodeCopy(job, id, envelope);
      const mayCreate = ownGroupId === evaluators;
      if (mayCreate && untried.includes(id))
        await invocation.createRecord({ ...job, channel: { ...job.channel, webhookId: id } }, envelope);
      await invocation.worker.queue.send(
        mayCreate || given.closes ? message : { ...message, groupId: evaluators },
      );
    }),
  );
}
