import type { Outcome } from '../contract/api/failure.js';
import type { Job } from '../contract/api/job.js';
import type { DigestOrder } from '../contract/messages/control.js';
import type { Notification } from '../contract/messages/message.js';
import type { Effect } from '../policy/event/event.js';
import type { Entry } from '../policy/event/notification.js';
import { rowOf } from '../policy/event/rows.js';
import type { Telemetry } from '../telemetry/telemetry.js';
import { shownId } from '../util/text.js';

export function identify({ id, job }: Pick<Notification, 'id' | 'job'>): Record<string, unknown> {
  return {
    notificationId: id,
    eventId: shownId(job.eventId),
    alertId: job.alertId && shownId(job.alertId),
    destinationId: job.channel.webhookId,
    state: job.message.state,
  };
}

export function reportAttempt(
  telemetry: Telemetry,
  notification: Pick<Notification, 'id' | 'job' | 'envelope'>,
  outcome: Outcome,
  attempt: number,
  durationMs: number,
): void {
  const fields = Object.assign(identify(notification), { attempt, outcome: outcome.kind, durationMs });
  telemetry.metric('AttemptDuration', durationMs);
  if (outcome.kind === 'delivered') {
    reportDelivery(
      telemetry,
      Object.assign(fields, { status: outcome.status }),
      Math.floor(notification.envelope.stamp / 1000),
    );
  } else {
    telemetry.logger.warn('attempt', { ...fields, failure: outcome.failure });
    telemetry.metric('FailedAttempts', 1);
  }
}

/** Each member has a line of its own, so that a search for its alert finds it. */
export function reportDigest(
  telemetry: Telemetry,
  { id: digestId }: DigestOrder,
  members: readonly { entry: Entry; job: Job }[],
  outcome: Outcome,
  durationMs: number,
): void {
  telemetry.metric('AttemptDuration', durationMs);
  if (outcome.kind !== 'delivered') telemetry.metric('FailedAttempts', 1);
  for (const { entry, job } of members) {
    const fields = {
      ...identify({ id: entry.id, job }),
      attempt: entry.attempts + 1,
      outcome: outcome.kind,
      durationMs,
      digestId,
    };
    if (outcome.kind === 'delivered')
      reportDelivery(telemetry, { ...fields, status: outcome.status }, entry.dispatchedAt);
    else telemetry.logger.warn('attempt', { ...fields, failure: outcome.failure });
  }
}

function reportDelivery(telemetry: Telemetry, fields: Record<string, unknown>, dispatchedAt: number): void {
  telemetry.logger.info('attempt', fields);
  telemetry.metric('Delivered', 1);
  telemetry.metric('DeliveryLatency', Math.max(0, Date.now() - dispatchedAt));
}

export function reportRouted(
  telemetry: Telemetry,
  notification: Pick<Notification, 'id' | 'job'>,
  targets: readonly string[],
): void {
  telemetry.logger.info('routed', { ...identify(notification), targets });
}

/** For one that never joined the pending list. */
export function reportDropped(
  telemetry: Telemetry,
  notification: Notification,
  why: 'duplicate' | 'superseded',
): void {
  telemetry.logger.info(why, identify(notification));
  telemetry.metric(why === 'duplicate' ? 'Duplicates' : 'Superseded', 1);
}

/** For those that have been parked, superseded or discarded. */
export function reportEndings(
  telemetry: Telemetry,
  { held: { record }, failures, ended }: Effect & { kind: 'store' },
  alertId: string | undefined,
): void {
  const fieldsOf = ({ id, state }: Entry): Record<string, unknown> => ({
    notificationId: id,
    eventId: record.eventId,
    alertId: alertId && shownId(alertId),
    destinationId: record.destinationId,
    state,
  });
  for (const { before, after } of failures) {
    if (after.status.kind !== 'parked' || before.status.kind === 'parked') continue;
    telemetry.logger.warn('parked', {
      ...fieldsOf(after),
      reason: after.status.reason,
      failure: after.status.failure,
    });
    telemetry.metric('Parked', 1);
  }
  for (const entry of ended) {
    const { kind } = entry.status;
    if (kind === 'discarded') telemetry.logger.warn('discarded', fieldsOf(entry));
    // After a crash, the list may still have had one that the record knows as delivered.
    if (kind !== 'superseded' || rowOf(record.recent, entry.id)?.outcome === 'delivered') continue;
    telemetry.logger.info('superseded', fieldsOf(entry));
    telemetry.metric('Superseded', 1);
  }
}
