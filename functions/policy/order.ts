import type { EventRecord } from '../contract/event-record.js';
import type { Notification } from '../contract/message.js';

/** `settled`: already dealt with. `superseded`: a later one stands for it. `live`: to be sent. */
export type Admission = { kind: 'settled' } | { kind: 'superseded' } | { kind: 'live'; position: number };

/** Decides whether a notification is still to be sent, and where it stands in its event's order. */
export function admit(record: EventRecord, notification: Notification): Admission {
  const { id, envelope } = notification;
  if (wasRecorded(record, notification)) return { kind: 'settled' };
  if (envelope.replay) {
    const { position, mode } = envelope.replay;
    if (position === record.delivered) return { kind: 'settled' };
    const floor = mode === 'all' ? record.delivered : record.mark;
    return position < floor ? { kind: 'superseded' } : { kind: 'live', position };
  }
  if (id === record.markId) {
    return record.delivered === record.mark ? { kind: 'settled' } : { kind: 'live', position: record.mark };
  }
  if (record.recent.some((entry) => entry.id === id)) return { kind: 'settled' };
  if (notification.redriven && envelope.stamp < record.mark) return { kind: 'superseded' };
  // Queue order is the truth: whatever its stamp, a first pass goes above the mark.
  return { kind: 'live', position: Math.max(envelope.stamp, record.mark + 1) };
}

/** Whether this very message was finished, and is back because it was not deleted. */
function wasRecorded(record: EventRecord, { sequence, receiveCount, messageId }: Notification): boolean {
  if (receiveCount === 1 || record.waiting?.messageId === messageId) return false;
  return BigInt(sequence) <= BigInt(record.sequence);
}

export function isFirstPass(notification: Notification): boolean {
  return !notification.redriven && !notification.envelope.replay && !notification.envelope.test;
}

/**
 * The followers that need not be sent: of each run of first-pass repeats, all but the newest.
 * `line` is one event's live notifications, in order.
 */
export function thin(line: readonly Notification[]): Notification[] {
  const isRepeat = (index: number): boolean => {
    const [before, current] = [line[index - 1], line[index]];
    if (!before || !current || !isFirstPass(current)) return false;
    const [a, b] = [before.job.message, current.job.message];
    return a.state === b.state && a.severity === b.severity;
  };
  return line.filter((_, index) => isRepeat(index) && isRepeat(index + 1));
}
