import type { FailedOutcome, ParkReason } from '../contract/failure.js';
import type { Notification } from '../contract/message.js';
import { MAX_RECEIVE_COUNT } from '../contract/resources.js';
import type { Settings } from '../contract/settings.js';

/** Leaves receives for the writes that park a notification, and for its followers. */
const PARK_AT_RECEIVE_COUNT = MAX_RECEIVE_COUNT - 100;
const JITTER = 0.2;

export type Step = { kind: 'wait'; until: number } | { kind: 'park'; reason: ParkReason };

/** The wait after the nth failure, in the whole seconds that SQS counts. `random` is from 0 to 1. */
export function waitMs(outcome: FailedOutcome, nth: number, settings: Settings, random: number): number {
  if (outcome.retryAfterSeconds !== undefined)
    return Math.max(1, Math.ceil(outcome.retryAfterSeconds)) * 1000;
  return scheduledMs(nth, settings, random);
}

export function scheduledMs(nth: number, { retryDelaysSeconds: delays }: Settings, random: number): number {
  const delay = delays[Math.min(nth, delays.length) - 1] ?? 1;
  return Math.floor(delay * (1 + JITTER * random)) * 1000;
}

/** What becomes of a notification that cannot be tried before `notBefore`. */
export function waitOrPark(
  notification: Notification,
  notBefore: number,
  settings: Settings,
  now: number,
): Step {
  const deadline = notification.sentAt + settings.retryForSeconds * 1000;
  if (now >= deadline || notification.receiveCount >= PARK_AT_RECEIVE_COUNT) {
    return { kind: 'park', reason: 'exhausted' };
  }
  return { kind: 'wait', until: Math.min(notBefore, deadline) };
}

/** The wait after AWS, not the receiver, has failed. It grows slowly, since followers' counts are high too. */
export function internalErrorWaitMs(receiveCount: number): number {
  return Math.min(receiveCount, 60) * 1000;
}
