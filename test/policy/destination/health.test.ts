import { expect, it } from 'vitest';
import { HEALTHY, stateOf, statusOf, transition } from '../../../functions/policy/destination/health.js';
import { NO_STREAK } from '../../../functions/policy/destination/streak.js';
import {
  AUTO_DISABLED,
  answer,
  DISABLED,
  DOWN,
  frozen,
  MINUTE,
  PAUSED,
  SETTINGS,
  T,
} from '../event/values.js';
import { attempt, topics } from './attempts.js';

const failed = (...given) => ({ kind: 'failed', attempt: attempt(...given), random: 0 });
const succeeded = (seconds) => ({ kind: 'succeeded', success: attempt('good', seconds) });
const operator = (kind, seconds = 1) => ({ kind, at: T + seconds * 1000 });
const after = (inputs, settings = {}) =>
  inputs.reduce((health, input) => transition(frozen(health), input, { ...SETTINGS, ...settings }), HEALTHY);
const each = (keys, ...rest) => [...keys].map((key) => failed(key, 0, ...rest));
const throttled = (retryAfter) => failed('a', 0, 429, { outcome: answer(429, retryAfter) });

it('of several states the first counts: disabled, paused, down, slow', () => {
  const slow = { ...HEALTHY, slowUntil: T + 1 };
  const states = [
    { ...PAUSED, ...DISABLED },
    { ...DOWN, pause: PAUSED.pause },
    { ...slow, ...DOWN },
    slow,
    HEALTHY,
  ];
  expect(states.map((health) => stateOf(health, T).kind)).toEqual([
    'disabled',
    'paused',
    'down',
    'slow',
    'up',
  ]);
});

it.each([
  ['failing', 'a failure', [failed('a')]],
  ['failing', 'a 429', [throttled(1)]],
  ['healthy', 'a later success', [failed('a'), succeeded(1)]],
  ['failing', 'an earlier success that is recorded late', [failed('a', 5), succeeded(1)]],
  ['healthy', 'an earlier failure that is recorded late', [failed('a'), succeeded(5), failed('b', 1)]],
  ['failing', 'an enable', [failed('a'), operator('disabled'), operator('enabled')]],
  [
    'disabled',
    'a manual disable, a success and a save',
    [failed('a'), operator('disabled'), succeeded(2), operator('saved')],
  ],
  ['healthy', 'a deletion', [failed('a'), operator('disabled'), operator('deleted')]],
])('it is %s after %s', (status, _, inputs) => expect(statusOf(after(inputs))).toBe(status));

it.each([
  ['down', 'five events fail in a row', each('abcde')],
  ['up', 'four do', each('abcd')],
  ['up', 'one fails five times', each('aaaaa')],
  ['up', 'five messages are refused', each('abcde', 400)],
  ['up', 'five fail by their own fault', each('abcde', 500, { isOwnFault: true })],
  ['up', 'one success follows', [...each('abcde'), succeeded(1)]],
  ['paused', 'a 429 asks for a wait', [throttled(30)]],
  ['paused', 'a success comes within that wait', [throttled(30), succeeded(1)]],
  ['up', 'it is enabled within that wait', [throttled(30), operator('enabled')]],
  ['up', 'it is saved within that wait', [throttled(30), operator('saved')]],
  ['slow', 'an attempt ties up a worker', [{ kind: 'slowAttempt', at: T }]],
])('it is %s when %s', (kind, _, inputs) => expect(stateOf(after(inputs), T + 5000).kind).toBe(kind));

it('a pause lasts for Retry-After, or else the next of retryDelaysSeconds', () => {
  const series = [
    [throttled(60)],
    [throttled()],
    [throttled(), failed('b', 1, 429)],
    [throttled(), failed('b', 2, 429)],
  ];
  expect(series.map((inputs) => after(inputs).pause.until - T)).toEqual([MINUTE, 2000, 3000, 7000]);
});

it('operators hear once that it has been down for a minute, and then that it has recovered', () => {
  expect(topics(after([failed('a'), failed('a', 59), succeeded(60)]))).toEqual([]);
  expect(
    topics(after([failed('a'), failed('a', 60), failed('a', 61), succeeded(62), succeeded(63)])),
  ).toEqual(['unreachable', 'recovered']);
});

const streak = { ...NO_STREAK, older: 100, fired: 100, expiresAt: T + MINUTE };

it.each([
  ['gone', [failed('a', 0, 410)]],
  ['consecutive_failure', [failed('a'), { kind: 'counted', attempt: attempt('a'), streak }]],
  ['failing', [failed('a'), failed('b', 1), failed('c', 72 * 3600)]],
])('only autoDisable disables it as %s, and a success lifts that', (reason, inputs) => {
  expect(statusOf(after(inputs))).toBe('failing');
  expect(after(inputs, { autoDisable: true }).autoDisabled.reason).toBe(reason);
  expect(statusOf(after([...inputs, succeeded(73 * 3600)], { autoDisable: true }))).toBe('healthy');
});

it('an enable lifts an automatic disable, and a success changes nothing of a healthy destination', () => {
  expect(statusOf(transition(AUTO_DISABLED, operator('enabled'), SETTINGS))).toBe('healthy');
  expect(after([succeeded(1)])).toBe(HEALTHY);
});
