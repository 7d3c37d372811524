import type { EventRecord } from '../contract/event-record.js';
import type { Standing } from '../contract/health-record.js';
import type { Settings } from '../contract/settings.js';
import { scheduledMs, waitMs } from './retry.js';
import type { FailedAttempt } from './streak.js';

const FAILURES_TO_OPEN = 5;
/** How long past its time-out a trial may stay silent before its worker is taken to have crashed. */
const TRIAL_GRACE_MS = 5000;
/** How much of a cool-down's length is added for notifications that have failed already. */
const HEAD_START = 0.05;

/** `trial`: the cool-down is over, and one notification may go first. */
export type Gate =
  { kind: 'open' } | { kind: 'trial' } | { kind: 'disabled' } | { kind: 'cooling'; until: number };

export function gate(standing: Standing, isProbe: boolean, settings: Settings, now: number): Gate {
  const { coolDown } = standing;
  if (standing.manuallyDisabledAt !== undefined) return { kind: 'disabled' };
  if (standing.autoDisabled && !isProbe) return { kind: 'disabled' };
  if (!coolDown) return { kind: 'open' };
  // Probes are few already, so they wait only where the receiver asked for it.
  if (isProbe && !(coolDown.throttled && now < coolDown.until)) return { kind: 'open' };
  if (now < coolDown.until) return { kind: 'cooling', until: coolDown.until };
  const trialMs = now - (coolDown.trialAt ?? 0);
  if (trialMs > settings.attemptTimeoutSeconds * 1000 + TRIAL_GRACE_MS) return { kind: 'trial' };
  // Most trials end at once, so look again soon, then less and less often.
  return { kind: 'cooling', until: now + Math.max(1000, trialMs) };
}

/** When a waiting notification may be tried again, whatever the gate says. */
export function ownWaitEnd(
  waiting: EventRecord['waiting'],
  { coolDown, enabledAt }: Standing,
  settings: Settings,
): number {
  if (!waiting || waiting.at < enabledAt) return 0;
  if (waiting.attempts === 0 || !coolDown || coolDown.throttled) return waiting.notBefore;
  // The fault may be its own, so one that was never tried gets the first chance at the trial.
  const lengthMs = Math.max(scheduledMs(coolDown.round, settings, 0), waiting.notBefore - waiting.at);
  const headStartSeconds = Math.floor((lengthMs * HEAD_START) / 1000);
  return Math.max(waiting.notBefore, coolDown.until + headStartSeconds * 1000);
}

export function withTrial(standing: Standing, now: number): Standing {
  return { ...standing, coolDown: standing.coolDown && { ...standing.coolDown, trialAt: now } };
}

export function circuitAfterFailure(
  standing: Standing,
  attempt: FailedAttempt,
  settings: Settings,
  random: number,
): Pick<Standing, 'inARow' | 'coolDown'> {
  const { outcome, at } = attempt;
  // A refusal is an answer: the receiver is there.
  if (outcome.kind === 'rejected') return circuitAfterAnswer(standing, at);

  const throttled = outcome.kind === 'throttled';
  const others = standing.inARow.filter(([id]) => id !== attempt.id);
  const inARow: Standing['inARow'] = throttled
    ? others
    : [...others.slice(1 - FAILURES_TO_OPEN), [attempt.id, at]];
  const current = standing.coolDown;
  // Attempts that were under way when the cool-down began say nothing new, unless they ask for a longer wait.
  const isNew = !current || attempt.startedAt >= current.until;
  if (!throttled && !isNew) return { inARow, coolDown: current };
  if (!throttled && inARow.length < FAILURES_TO_OPEN) return { inARow, coolDown: undefined };

  const round = (current?.round ?? 0) + (isNew ? 1 : 0);
  // A failing receiver's Retry-After can lengthen the back-off, but not undo it.
  const leastMs = throttled ? 0 : scheduledMs(round, settings, random);
  const until = Math.max(current?.until ?? 0, at + leastMs, at + waitMs(outcome, round, settings, random));
  return { inARow, coolDown: { until, round, throttled } };
}

/** An answer closes the circuit, but does not cut short a wait that the receiver asked for. */
export function circuitAfterAnswer(standing: Standing, at: number): Pick<Standing, 'inARow' | 'coolDown'> {
  const inARow = standing.inARow.filter(([, failedAt]) => failedAt > at);
  const { coolDown } = standing;
  const holds = coolDown?.throttled ? at < coolDown.until : inARow.length >= FAILURES_TO_OPEN;
  return { inARow, coolDown: holds ? coolDown : undefined };
}
