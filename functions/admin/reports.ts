import type { EventRecord, Parked } from '../contract/event-record.js';
import type { Failure, ParkReason } from '../contract/failure.js';
import { notificationIdOf } from '../contract/ids.js';
import type { NotificationJob, State } from '../contract/job.js';
import { parkedExpiry } from '../store/parked.js';

/** A notification that is held for an operator, or for `recover`, to send again. */
export interface ParkedNotification {
  notificationId: string;
  eventId: string;
  alertId?: string;
  state: State;
  reason: ParkReason;
  lastError: Failure;
  attempts: number;
  parkedAt: Date;
  expiresAt: Date;
  job: NotificationJob;
}

/** One event at one destination, with its latest notifications, oldest first. */
export interface EventHistory {
  eventId: string;
  destinationId: string;
  /** On a fallback's copies: the destination that they stand in for. */
  fallbackFor?: string;
  notifications: {
    notificationId: string;
    state: State;
    outcome: 'delivered' | 'superseded' | 'parked' | 'waiting';
    /** Why it is parked. */
    reason?: ParkReason;
    attempts: number;
    dispatchedAt: Date;
    updatedAt: Date;
    /** Its latest failure, also when a later attempt succeeded. */
    lastErrorMessage?: string;
  }[];
}

export function describeParked(parked: Parked): ParkedNotification {
  const { job, reason, attempts } = parked;
  return {
    notificationId: notificationIdOf(job),
    eventId: job.eventId,
    alertId: job.alertId,
    state: job.message.state,
    reason,
    lastError: parked.failure,
    attempts,
    parkedAt: new Date(parked.parkedAt),
    expiresAt: new Date(parkedExpiry(parked)),
    job,
  };
}

export function describeEvent({
  eventId,
  destinationId,
  copyOf,
  recent,
  waiting,
}: EventRecord): EventHistory {
  const entries = [
    ...recent.filter(({ id }) => id !== waiting?.id),
    ...(waiting ? [{ ...waiting, ending: 'waiting' as const }] : []),
  ];
  const notifications = entries
    .sort((a, b) => a.dispatchedAt - b.dispatchedAt)
    .map(({ id, state, ending, attempts, dispatchedAt, at, cause }) => ({
      notificationId: id,
      state,
      ...(ending === 'delivered' || ending === 'superseded' || ending === 'waiting'
        ? { outcome: ending }
        : { outcome: 'parked' as const, reason: ending }),
      attempts,
      dispatchedAt: new Date(dispatchedAt),
      updatedAt: new Date(at),
      lastErrorMessage: cause,
    }));
  return { eventId, destinationId, fallbackFor: copyOf, notifications };
}
