import type { DestinationRecord } from '../../contract/api/destination.js';
import type { Failure } from '../../contract/api/failure.js';
import type { Settings } from '../../contract/api/settings.js';
import type { DestinationHealth } from '../../contract/items/health-record.js';
import type { Wait } from '../../contract/items/pending.js';
import { misaddressed } from '../destination/cause.js';
import { isCircuitOpen, mayProbe, stateOf } from '../destination/health.js';
import { type Change, type Entry, isInDoubt, isOnHold, isWaiting, waitOf } from './notification.js';

export const MAX_STARTS = 3;
const DAY_SECONDS = 86_400;
/** A backlog that is this old is shown. */
export const LATE_AFTER_MS = 300_000;

/** What allows the first pending notification an attempt. */
export type SendReason =
  /** The scheduler has chosen it. */
  | 'turn'
  | 'probe'
  /** Nobody has chosen it, and workers are plentiful: it may have a first attempt. */
  | 'unasked'
  /** The same while workers are scarce, so only if its destination will not tie one up. */
  | 'unaskedInCrowd'
  | 'none';

export interface Situation {
  reason: SendReason;
  destination: DestinationRecord['definition'] | undefined;
  revision: string | undefined;
  health: DestinationHealth;
  /** The attempts at it that began and have no outcome. */
  starts: number;
  settings: Settings;
  now: number;
}

/** A change needs no request. */
type Decision = { kind: 'send' } | { kind: 'wait' } | Change;

/** What becomes of the first pending notification now. */
export function decide(head: Entry, situation: Situation): Decision {
  const { reason, destination, revision, health, settings, now } = situation;
  if (isOnHold(head)) return { kind: 'wait' };
  const isAllowed = mayGo(head, situation);
  if (!isWaiting(head) && !isAllowed) return { kind: 'wait' };

  const failure = misaddressed(head, destination);
  if (failure) return { kind: 'misaddressed', failure, revision };
  if (situation.starts >= MAX_STARTS) return { kind: 'killedWorkers', revision };
  if (isWaiting(head) && reason !== 'probe' && stateOf(health, now).kind === 'disabled')
    return { kind: 'destinationDisabled', revision };
  // However old it is, one that has never been tried takes the attempt that it is offered.
  const mayRunOut = isWaiting(head) && !(isAllowed && head.status.kind === 'ready');
  if (mayRunOut && now >= deadlineOf(head, settings)) return { kind: 'ranOutOfTime' };
  if (isAllowed) return { kind: 'send' };
  return { kind: now >= lateAt(head) ? 'waitedLong' : 'wait' };
}

/** What to tell the alert of one that is held before its first attempt, if its destination is to blame. */
export function reasonForHolding(health: DestinationHealth, now: number): Failure | undefined {
  const { kind } = stateOf(health, now);
  if (kind === 'paused')
    return { code: 'throttled', message: 'held, since the receiver has asked us to slow down' };
  const cause = health.failing?.lastError.message;
  return kind === 'down' && cause
    ? { code: 'cooling_down', message: `held while the destination is down after ${cause}` }
    : undefined;
}

function mayGo(head: Entry, { reason, revision, health, now }: Situation): boolean {
  const wait = waitOf(head);
  if (wait?.awaits === 'operator') return false;
  if (reason === 'probe') return mayProbe(health, now);
  const { kind } = stateOf(health, now);
  if (reason === 'none' || kind === 'disabled' || kind === 'paused') return false;
  if (reason !== 'turn') return !wait && (kind === 'up' || reason === 'unasked');
  if (!wait || wait.awaits === 'pace' || (takesEdits(head) && wait.revision !== revision)) return true;
  return (wait.awaits !== 'edit' || isInDoubt(wait)) && retryDueAt(wait, health) <= now;
}

/** Whether a change to the destination is a reason to try it again. */
export function takesEdits({ status }: Entry): boolean {
  return status.kind === 'parked' && (status.awaits === 'edit' || status.awaits === 'retry');
}

/** When one that has failed may go, other than as a probe. */
export function retryDueAt(
  wait: Pick<Wait, 'awaits' | 'triedAt' | 'notBefore' | 'askedUntil'>,
  health: DestinationHealth,
): number {
  const { awaits, triedAt = 0, notBefore = Infinity, askedUntil = 0 } = wait;
  if (isCircuitOpen(health)) return Infinity;
  const isBlamed = awaits === 'retry' || awaits === 'edit';
  const isReleased = triedAt < (isBlamed ? (health.acquittedAt ?? 0) : (health.outage?.since ?? Infinity));
  return Math.max(askedUntil, isReleased ? 0 : notBefore);
}

/** When a waiting notification is exhausted. Waiting for its turn is no failure, so that may last a day. */
export function deadlineOf(entry: Entry, { retryForSeconds }: Settings): number {
  const hasFailed = (waitOf(entry)?.awaits ?? 'pace') !== 'pace';
  return entry.since + (hasFailed ? retryForSeconds : Math.max(retryForSeconds, DAY_SECONDS)) * 1000;
}

/** When one that only waits for its turn shows on its alert, if it does not yet. */
export function lateAt({ status, since }: Entry): number {
  return status.kind === 'ready' && !status.isLate ? since + LATE_AFTER_MS : Infinity;
}
