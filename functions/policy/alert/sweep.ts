import type { Sweep } from '../../contract/items/sweep.js';
import type { SweepRequest } from '../../contract/messages/lease.js';

/** A timer rings this often until the sweep is due, because an outage of ours shows only in one that is late. */
const TIMER_MS = 60_000;
const ON_TIME_MS = 5000;
/** Lateness beyond this is an outage, which excuses a lease however often it comes. */
const OUTAGE_MS = 60_000;
/** Our workers' clocks differ by less. */
const SKEW_MS = 1000;

type Effect =
  { kind: 'noteOutage' } | { kind: 'sweep' } | { kind: 'setTimer'; timer: number } | { kind: 'save' };

/** The effects are in such an order that the same input, after a crash, makes up for the rest. */
export interface Step {
  sweep: Sweep;
  effects: Effect[];
}

const SAVE: Effect = { kind: 'save' };

/** All that can happen to a source's next sweep. It only ever comes sooner, until it begins. */
export function advance(sweep: Sweep, request: SweepRequest, now: number): Step {
  const set = sweep.state === 'set' ? sweep : undefined;
  if (!set && request.from === 'timer') return { sweep, effects: [] };
  const asked = request.from === 'alert' ? request.by : Infinity;
  const lateMs = now - Math.min(asked, set?.timer ?? Infinity);
  const isLate = lateMs > ON_TIME_MS;
  const first: Effect[] = lateMs > OUTAGE_MS ? [{ kind: 'noteOutage' }] : [];
  const lateAt = isLate ? now : sweep.lateAt;
  // With no sweep set, `recover` cannot know that none is needed.
  const dueAt = !set && request.from === 'recover' ? now : Math.min(asked, set?.dueAt ?? Infinity);
  if (dueAt <= now) {
    // A sweep that is still to come stays, since an alert that this one misses may be relying on it.
    const next: Sweep = set && set.dueAt > now ? { ...set, lateAt } : { state: 'idle', lateAt };
    return { sweep: next, effects: [...first, { kind: 'sweep' }, ...(set || isLate ? [SAVE] : [])] };
  }

  const hasRung = request.from === 'timer' && request.timer === set?.timer;
  if (set && !hasRung && now < set.timer && set.timer <= dueAt)
    return { sweep: { ...set, dueAt }, effects: dueAt < set.dueAt ? [SAVE] : [] };
  const timer = Math.min(dueAt, now + TIMER_MS);
  return {
    sweep: { state: 'set', lateAt, dueAt, timer },
    effects: [...first, { kind: 'setTimer', timer }, SAVE],
  };
}

/** Whether a sweep that has not begun, and so will find all that is stored by now, comes in time. */
export function comesBy(sweep: Sweep, by: number, now: number): boolean {
  return sweep.state === 'set' && now + SKEW_MS < sweep.dueAt && sweep.dueAt <= by;
}
