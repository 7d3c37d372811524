import type { Parked } from '../contract/event-record.js';
import type { Failure, ParkReason } from '../contract/failure.js';
import { notificationIdOf } from '../contract/ids.js';
import type { NotificationJob, State } from '../contract/job.js';
import { parkedExpiry } from '../store/parked.js';

/** A notification that is held for an operator, or for a working destination, to be sent again. */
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
