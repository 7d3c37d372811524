import type { Ending, EventRecord } from '../contract/event-record.js';
import type { Failure } from '../contract/failure.js';
import { alertKeyOf } from '../contract/ids.js';
import type { Notification } from '../contract/message.js';
import { fit } from '../contract/text.js';

/** As many as fit one write unit. */
const REMEMBERED = 8;

type Entry = EventRecord['recent'][number];

/** How far a notification got, and when. */
export interface Progress {
  attempts: number;
  at: number;
  failure?: Failure;
}

/** Records and operator events are small, while an id may be of any length. */
export function shownId(id: string): string {
  return fit(id, 512);
}

export function emptyRecord({ job, envelope }: Notification): EventRecord {
  return {
    eventId: shownId(job.eventId),
    destinationId: job.channel.webhookId,
    copyOf: envelope.copyOf,
    mark: 0,
    markId: '',
    delivered: 0,
    sequence: '0',
    recent: [],
  };
}

export function attemptsSoFar(record: EventRecord, { id, envelope }: Notification): number {
  const known = record.waiting?.id === id ? record.waiting : record.recent.find((entry) => entry.id === id);
  return Math.max(known?.attempts ?? 0, envelope.replay?.attempts ?? 0);
}

/** Raises the high-water mark. Whatever was waiting has then left the queue by dead-lettering. */
export function withMark(record: EventRecord, notification: Notification, position: number): EventRecord {
  if (position <= record.mark) return record;
  const { waiting } = record;
  const recent = waiting ? remember(record.recent, { ...waiting, ending: 'superseded' }) : record.recent;
  const { alertId } = notification.job;
  const alertKey = alertId === undefined ? record.alertKey : alertKeyOf(alertId);
  return { ...record, alertKey, mark: position, markId: notification.id, waiting: undefined, recent };
}

/** Notes that feedback or parked items are about to exist, so that a later success looks for them. */
export function withTrouble(record: EventRecord, alertKey: string | undefined): EventRecord {
  const known = record.trouble ?? [];
  if (alertKey !== undefined && !known.includes(alertKey))
    return { ...record, trouble: [...known, alertKey] };
  return record.trouble ? record : { ...record, trouble: known };
}

export function withWaiting(
  record: EventRecord,
  notification: Notification,
  progress: Progress & { failure: Failure },
  notBefore: number,
): EventRecord {
  const { messageId, sequence } = notification;
  const waiting = {
    ...entryOf(record, notification, progress),
    messageId,
    notBefore,
    failure: progress.failure,
  };
  return { ...record, sequence, waiting };
}

/** The record once the head of its group has ended. */
export function withEnding(
  record: EventRecord,
  notification: Notification,
  ending: Ending,
  progress: Progress,
): EventRecord {
  const recent = remember(record.recent, { ...entryOf(record, notification, progress), ending });
  return { ...record, sequence: notification.sequence, waiting: undefined, recent };
}

export function withDelivery(
  record: EventRecord,
  notification: Notification,
  position: number,
  progress: Progress,
): EventRecord {
  const ended = withEnding(withMark(record, notification, position), notification, 'delivered', progress);
  const own = ended.recent.findIndex((entry) => entry.id === notification.id);
  const recent = ended.recent.map((entry, index): Entry => {
    const overtaken = entry.ending !== 'delivered' && (index < own || position === ended.mark);
    return overtaken ? { ...entry, ending: 'superseded' } : entry;
  });
  return { ...ended, delivered: position, recent };
}

/** For one that is not sent. It may be a follower, so the head's place in the queue is left alone. */
export function withSuperseded(record: EventRecord, notification: Notification, at: number): EventRecord {
  const known = record.recent.find((entry) => entry.id === notification.id);
  // A replay that is no longer remembered may have been delivered.
  if (known ? known.ending === 'delivered' : notification.envelope.replay) return record;
  const entry = entryOf(record, notification, { attempts: attemptsSoFar(record, notification), at });
  return { ...record, recent: remember(record.recent, { ...entry, ending: 'superseded' }) };
}

function entryOf(record: EventRecord, notification: Notification, progress: Progress): Omit<Entry, 'ending'> {
  const { id, job, envelope } = notification;
  return {
    id,
    state: job.message.state,
    attempts: progress.attempts,
    dispatchedAt: Math.floor(envelope.stamp / 1000),
    at: progress.at,
    cause: progress.failure?.message ?? (record.waiting?.id === id ? record.waiting.cause : undefined),
  };
}

function remember(recent: readonly Entry[], entry: Entry): Entry[] {
  const index = recent.findIndex(({ id }) => id === entry.id);
  return index < 0 ? [...recent, entry].slice(-REMEMBERED) : recent.with(index, entry);
}
