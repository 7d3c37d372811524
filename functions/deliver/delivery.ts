import type { Failure } from '../contract/failure.js';
import type { Notification } from '../contract/message.js';
import { gate, ownWaitEnd } from '../policy/circuit.js';
import { admit, isFirstPass } from '../policy/order.js';
import { waitMs, waitOrPark } from '../policy/retry.js';
import { misaddressed } from '../webhook/attempt.js';
import { makeAttempt } from './attempt.js';
import type { StoredDestination } from './destinations.js';
import { Fallback } from './fallback.js';
import type { Invocation } from './invocation.js';
import { Ledger, type Setback } from './ledger.js';

/** A notification that is not finished. `isFailing` is false when only the function's time ran out. */
export interface Wait {
  until: number;
  isFailing: boolean;
}

const DISABLED: Failure = { code: 'disabled', message: 'the destination is disabled' };

/**
 * Takes the head of a group one step. It returns nothing once the notification may leave the queue.
 * `fillsBatch`: what thinning would leave of the group is a whole batch.
 */
export async function deliver(
  invocation: Invocation,
  notification: Notification,
  followers: readonly Notification[],
  fillsBatch: boolean,
): Promise<Wait | undefined> {
  const ledger = new Ledger(invocation, notification);
  const admission = admit(ledger.record, notification);
  if (admission.kind === 'superseded') await ledger.superseded();
  if (admission.kind !== 'live') return void (await ledger.tidy());
  const { position } = admission;

  const stored = await loadDestination(invocation, notification);
  const fallback = new Fallback(invocation, notification, followers, stored.value?.definition);
  await fallback.copyWhileOpen();

  const result = await tryToSend(invocation, notification, ledger, stored);
  if (result === 'no time') return { until: 0, isFailing: false };
  if (result === 'delivered') return void (await ledger.delivered(position));
  if (notification.envelope.replay?.mode === 'probe')
    return void (await ledger.probeFailed(position, result));

  const { settings } = invocation.worker;
  const step = result.park
    ? ({ kind: 'park', reason: result.park } as const)
    : waitOrPark(notification, result.notBefore, settings, Date.now());
  if (step.kind === 'park') {
    await fallback.openForParked();
    return void (await ledger.parked(position, result, step.reason));
  }
  await ledger.waiting(position, result);
  const until = Math.min(step.until, await fallback.openForLate());
  if (!(fillsBatch && fallback.hasCopied())) return { until, isFailing: true };
  // SQS shows no later message of the group until the head leaves, and the fallback is waiting for those.
  return void (await ledger.parked(position, { ...result, attempt: undefined }, 'exhausted'));
}

/** The cache serves a healthy first pass. Anything else may be here because someone has just made an edit. */
async function loadDestination(
  { worker, startedAt }: Invocation,
  notification: Notification,
): Promise<StoredDestination> {
  const { job, receiveCount } = notification;
  if (receiveCount === 1 && isFirstPass(notification)) {
    const cached = await worker.destinations.load(job.channel.webhookId);
    if (!misaddressed(job, cached.value?.definition)) return cached;
  }
  return worker.destinations.load(job.channel.webhookId, startedAt);
}

async function tryToSend(
  invocation: Invocation,
  notification: Notification,
  ledger: Ledger,
  stored: StoredDestination,
): Promise<'delivered' | 'no time' | Setback> {
  const { job, envelope, messageId } = notification;
  const { settings } = invocation.worker;
  const refusal = misaddressed(job, stored.value?.definition);
  if (refusal) return { failure: refusal.failure, park: 'rejected', notBefore: 0, revision: stored.revision };

  const health = invocation.health(job.channel.webhookId);
  const standing = await health.standing();
  let passage = gate(standing, envelope.replay?.mode === 'probe', settings, Date.now());
  const waiting = ledger.record.waiting?.messageId === messageId ? ledger.record.waiting : undefined;
  const ownWait = ownWaitEnd(waiting, standing, settings);
  const isDue = ownWait <= Date.now();
  if (isDue && (passage.kind === 'open' || passage.kind === 'trial') && !invocation.hasTimeForAttempt())
    return 'no time';
  if (isDue && passage.kind === 'trial') passage = await health.claimTrial();
  if (passage.kind === 'disabled') return { failure: DISABLED, park: 'disabled', notBefore: 0 };
  if (passage.kind === 'cooling' || !isDue) {
    const cause = standing.failing?.lastError.message ?? 'a request to slow down';
    return {
      failure: waiting?.failure ?? {
        code: 'cooling_down',
        message: `held while the destination cools down after ${cause}`,
      },
      notBefore: Math.max(ownWait, passage.kind === 'cooling' ? passage.until : 0),
    };
  }

  const { attempt, revision } = await makeAttempt(invocation, notification, stored, ledger.attempts + 1);
  if (!attempt) return 'delivered';
  const { outcome, number, at } = attempt;
  if (outcome.kind === 'rejected')
    return { attempt, failure: outcome.failure, park: 'rejected', notBefore: 0, revision };
  return {
    attempt,
    failure: outcome.failure,
    notBefore: at + waitMs(outcome, number, settings, Math.random()),
  };
}
