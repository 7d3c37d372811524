import { isDeepStrictEqual } from 'node:util';
import type { DestinationRecord } from '../contract/destination.js';
import type { FailedOutcome, Outcome } from '../contract/failure.js';
import type { Notification } from '../contract/message.js';
import { misaddressed } from '../policy/cause.js';
import { attempt, mayTryPlain, type Target } from '../receivers/attempt.js';
import { inDeliverySpan } from '../telemetry/spans.js';
import type { StoredDestination } from './destinations.js';
import type { Invocation } from './invocation.js';
import { reportAttempt } from './report.js';

/** The answers that a rotated secret would cause. */
const STALE_SECRET_STATUSES = new Set([401, 403, 404]);

export interface Attempted {
  outcome: Outcome;
  startedAt: number;
  at: number;
  /** The revision of the destination that was used. */
  revision?: string;
  isPlain: boolean;
}

/**
 * Makes an attempt. A refusal is believed only if the destination and its secrets were up to date, and the
 * plain form is refused too. It returns nothing if the function's time, or `mayRequest`, does not allow all that.
 */
export async function makeAttempt(
  invocation: Invocation,
  notification: Pick<Notification, 'id' | 'job' | 'envelope'>,
  stored: StoredDestination,
  number: number,
  mayRequest?: (target: Target | FailedOutcome, isFirst: boolean) => Promise<boolean>,
): Promise<Attempted | undefined> {
  const { worker } = invocation;
  const { id: notificationId, job, envelope } = notification;
  const destinationId = job.channel.webhookId;
  let isFirst = true;
  const send = async (target: Target | FailedOutcome, isPlain = false): Promise<Attempted | undefined> => {
    if (!invocation.hasTimeForAttempt() || (await mayRequest?.(target, isFirst)) === false) return undefined;
    isFirst = false;
    const startedAt = Date.now();
    const outcome = await inDeliverySpan(envelope.trace, { notificationId, destinationId }, async () =>
      'kind' in target ? target : attempt(worker.transport, target, job, notificationId, isPlain),
    );
    const at = Date.now();
    reportAttempt(worker.telemetry, notification, outcome, number, at - startedAt);
    return { outcome, startedAt, at, revision: stored.revision, isPlain };
  };

  const used = await worker.destinations.resolve(stored.value as DestinationRecord);
  const first = await send(used);
  if (first?.outcome.kind !== 'rejected') return first;

  const { value: latest, revision } = await worker.destinations.load(destinationId, first.startedAt);
  if (!latest || misaddressed(job, latest.definition)) return first;
  const target = await worker.destinations.resolve(
    latest,
    STALE_SECRET_STATUSES.has(first.outcome.failure.status ?? 0),
  );
  const usual = isDeepStrictEqual(target, used) ? first : await send(target);
  const last =
    usual && !('kind' in target) && mayTryPlain(target, usual.outcome) ? await send(target, true) : usual;
  return last && { ...last, revision };
}
