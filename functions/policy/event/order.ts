import type { EventRecord } from '../../contract/items/event-record.js';
import { wayOf } from '../../contract/messages/ids.js';
import type { Envelope, Notification } from '../../contract/messages/message.js';
import { type Entry, isWaiting } from './notification.js';
import { rowOf, waysOf } from './rows.js';

export type Admission =
  /** This very message was dealt with, and is back because it was not deleted. */
  | 'recorded'
  /** Its way has brought it before. */
  | 'duplicate'
  /** It has come back after a later one of its way. */
  | 'overtaken'
  /** Another way has brought it, or what came after it. */
  | 'shared'
  | 'live';

/** The position up to which nothing is left to send. */
export function settledThrough({ delivered, discarded = 0 }: EventRecord): number {
  return Math.max(delivered, discarded);
}

/** Decides whether a notification is still to be sent. */
export function admit(record: EventRecord, pending: readonly Entry[], notification: Notification): Admission {
  const { id, envelope, sequence, receiveCount } = notification;
  const { replay, origin } = envelope;
  if (receiveCount > 1 && [record, ...pending].some((seen) => BigInt(sequence) <= BigInt(seen.sequence)))
    return 'recorded';
  if (replay) {
    if (replay.position === record.delivered) return 'recorded';
    return replay.position < (replay.mode === 'all' ? record.delivered : record.last) ? 'overtaken' : 'live';
  }
  const row = rowOf(record.recent, id);
  const isShared = row && (!waysOf(record, row).includes(wayOf(envelope)) || isCopiedAgain(record, envelope));
  const waiting = pending.filter((entry) => entry.id === id && isWaiting(entry));
  const isPendingAsLast = waiting.some(({ position }) => position === record.last);
  if (envelope.duplicate) return 'duplicate';
  // After a crash the record may know it, and the pending list not.
  if (!isShared && !isPendingAsLast && isUnsettledLast(record, id)) return 'live';
  if (!isShared && (row || waiting.length > 0 || id === record.lastId)) return 'duplicate';
  if (isOvertaken(record, notification)) return 'overtaken';
  return isShared || (origin && origin.position <= (record.reached[origin.way] ?? 0)) ? 'shared' : 'live';
}

/** Where a live notification stands in its event's order. The queue's order is the truth, whatever its stamp. */
export function positionOf(record: EventRecord, { id, envelope }: Notification): number {
  if (envelope.replay) return envelope.replay.position;
  if (isUnsettledLast(record, id)) return record.last;
  return Math.max(envelope.stamp, afterAll(record));
}

/** The first position that nothing has had. */
export function afterAll({ last, copied = 0, discarded = 0 }: EventRecord): number {
  return Math.max(last, copied, discarded) + 1;
}

/** How far a notification's way has come with it. */
export function reachedWith({ reached }: EventRecord, { envelope }: Notification): Record<string, number> {
  const way = wayOf(envelope);
  return { ...reached, [way]: envelope.position ?? Math.max(envelope.stamp, (reached[way] ?? 0) + 1) };
}

/** A resolve that goes again behind a firing that it had passed is also copied again, at a later position. */
function isCopiedAgain({ incident, reached }: EventRecord, envelope: Envelope): boolean {
  const way = wayOf(envelope);
  return (
    incident.state === 'firing' && way in incident.ways && (envelope.position ?? 0) > (reached[way] ?? 0)
  );
}

function isUnsettledLast(record: EventRecord, id: string): boolean {
  return id === record.lastId && settledThrough(record) < record.last;
}

function isOvertaken(record: EventRecord, { redriven, envelope, job }: Notification): boolean {
  const { position, stamp } = envelope;
  const reached = record.reached[wayOf(envelope)] ?? 0;
  if (position !== undefined) return position <= reached;
  if (redriven === 'no' || stamp >= reached) return false;
  // It may be a first pass, so it is dropped only where sending it would open an incident that is over.
  return redriven === 'yes' || (job.message.state === 'ALERT' && record.incident.state !== 'firing');
}
