import { expect, it } from 'vitest';
import { advance, comesBy } from '../../functions/policy/alert/sweep.js';

const IDLE = { state: 'idle', lateAt: 0 };
const set = (dueAt, timer, lateAt = 0) => ({
  state: 'set',
  lateAt,
  dueAt: dueAt * 1000,
  timer: timer * 1000,
});
const by = (seconds) => ({ from: 'alert', by: seconds * 1000 });
const timer = (seconds) => ({ from: 'timer', timer: seconds * 1000 });
const RECOVER = { from: 'recover' };
const NOW = 100_000;

it.each([
  ['an alert sets a timer, for a minute at most', IDLE, by(500), set(500, 160), 'setTimer,save'],
  ['a later need changes nothing', set(500, 150), by(600), set(500, 150), ''],
  ['a sooner one moves the sweep', set(500, 150), by(200), set(200, 150), 'save'],
  ['and the timer, if it must', set(500, 150), by(120), set(120, 120), 'setTimer,save'],
  ['a timer sets the next, also a moment early', set(500, 101), timer(101), set(500, 160), 'setTimer,save'],
  ['one that was replaced does nothing', set(500, 150), timer(99), set(500, 150), ''],
  ['nor does one after the sweep', IDLE, timer(99), IDLE, ''],
  ['the last one sweeps', set(95, 95), timer(95), IDLE, 'sweep,save'],
  ['a need that is due leaves the sweep to come', set(500, 150), by(100), set(500, 150), 'sweep,save'],
  ['a late timer is noted', set(500, 94), timer(94), set(500, 160, NOW), 'setTimer,save'],
  ["and so is an alert's late need", IDLE, by(94), { ...IDLE, lateAt: NOW }, 'sweep,save'],
  ['recover replaces a lost timer', set(500, 10), RECOVER, set(500, 160, NOW), 'noteOutage,setTimer,save'],
  ['leaves one that is set', set(500, 150), RECOVER, set(500, 150), ''],
  ['and sweeps where there is none', IDLE, RECOVER, IDLE, 'sweep'],
])('%s', (_, before, request, after, effects) => {
  const step = advance(before, request, NOW);
  expect([step.sweep, step.effects.map(({ kind }) => kind).join()]).toEqual([after, effects]);
});

it('relies on no sweep that may have begun, or that comes too late', () => {
  const sweeps = [IDLE, set(99, 99), set(101, 101), set(102, 102), set(201, 160)];
  expect(sweeps.map((sweep) => comesBy(sweep, 200_000, NOW))).toEqual([false, false, false, true, false]);
});
