import { describeError } from '../contract/errors.js';
import type { Failure, Outcome, ParkReason } from '../contract/failure.js';
import type { Notification } from '../contract/message.js';
import { shownId } from '../policy/event-record.js';
import type { Worker } from './worker.js';

function identify({ id, job }: Notification): Record<string, unknown> {
  return {
    notificationId: id,
    eventId: shownId(job.eventId),
    alertId: job.alertId && shownId(job.alertId),
    destinationId: job.channel.webhookId,
    state: job.message.state,
  };
}

export function reportAttempt(
  { telemetry }: Worker,
  notification: Notification,
  outcome: Outcome,
  attempt: number,
  durationMs: number,
): void {
  const fields = { ...identify(notification), attempt, outcome: outcome.kind, durationMs };
  telemetry.metric('AttemptDuration', durationMs);
  if (outcome.kind === 'delivered') {
    telemetry.logger.info('attempt', { ...fields, status: outcome.status });
    telemetry.metric('Delivered', 1);
    telemetry.metric(
      'DeliveryLatency',
      Math.max(0, Date.now() - Math.floor(notification.envelope.stamp / 1000)),
    );
  } else {
    telemetry.logger.warn('attempt', { ...fields, failure: outcome.failure });
    telemetry.metric('FailedAttempts', 1);
  }
}

export function reportEnding(
  { telemetry }: Worker,
  notification: Notification,
  ending: ParkReason | 'superseded',
  failure?: Failure,
): void {
  if (ending === 'superseded') telemetry.logger.info('superseded', identify(notification));
  else telemetry.logger.warn('parked', { ...identify(notification), reason: ending, failure });
  telemetry.metric(ending === 'superseded' ? 'Superseded' : 'Parked', 1);
}

/** AWS failed, or we did. Lambda counts no error for a reported failure, so this has a metric of its own. */
export function reportInternalError({ telemetry }: Worker, error: unknown): void {
  telemetry.logger.error('internal error', { error: describeError(error) });
  telemetry.metric('InternalErrors', 1);
}
