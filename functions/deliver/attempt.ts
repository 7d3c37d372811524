import { isDeepStrictEqual } from 'node:util';
import type { DestinationRecord } from '../contract/destination.js';
import type { FailedOutcome, Outcome } from '../contract/failure.js';
import { digest } from '../contract/ids.js';
import type { Notification } from '../contract/message.js';
import type { FailedAttempt } from '../policy/streak.js';
import { inDeliverySpan } from '../telemetry/spans.js';
import { attempt, misaddressed, type Target } from '../webhook/attempt.js';
import type { StoredDestination } from './destinations.js';
import type { Invocation } from './invocation.js';
import { reportAttempt } from './report.js';

/** The answers that a rotated secret would cause. */
const STALE_SECRET_STATUSES = new Set([401, 403, 404]);

export interface Attempted {
  outcome: Outcome;
  /** Present if it failed. */
  attempt?: FailedAttempt;
  /** The revision of the destination that was used. */
  revision?: string;
}

/** Makes an attempt. A refusal is believed only if the destination and its secrets were up to date. */
export async function makeAttempt(
  invocation: Invocation,
  notification: Notification,
  stored: StoredDestination,
  number: number,
): Promise<Attempted> {
  const { worker } = invocation;
  const { id: notificationId, job, envelope } = notification;
  const destinationId = job.channel.webhookId;
  const send = async (target: Target | FailedOutcome): Promise<Outcome> => {
    const began = Date.now();
    const outcome = await inDeliverySpan(envelope.trace, { notificationId, destinationId }, async () =>
      'kind' in target ? target : attempt(worker.transport, target, job, notificationId),
    );
    reportAttempt(worker, notification, outcome, number, Date.now() - began);
    return outcome;
  };

  const startedAt = Date.now();
  const used = await worker.destinations.resolve(stored.value as DestinationRecord);
  let outcome = await send(used);
  let { revision } = stored;
  if (outcome.kind === 'rejected') {
    const latest = await worker.destinations.load(destinationId, startedAt);
    const freshSecrets = STALE_SECRET_STATUSES.has(outcome.failure.status ?? 0);
    if (latest.value && !misaddressed(job, latest.value.definition)) {
      const target = await worker.destinations.resolve(latest.value, freshSecrets);
      revision = latest.revision;
      if (!isDeepStrictEqual(target, used)) {
        outcome = invocation.hasTimeForAttempt() ? await send(target) : { ...outcome, kind: 'retryable' };
      }
    }
  }
  if (outcome.kind === 'delivered') return { outcome };
  // The same id if a crash makes this attempt happen again, so that the streak counts it once.
  const id = digest(notification.messageId, number).slice(0, 12);
  return {
    outcome,
    revision,
    attempt: { id, destinationId, notificationId, number, startedAt, at: Date.now(), outcome },
  };
}
