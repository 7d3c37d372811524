import { expect, it } from 'vitest';
import { expiryOf, failureOf, transition } from '../../../functions/policy/event/notification.js';
import { answer, DAY, firing, HOUR, MUTED, parked, retrying, SETTINGS, T } from './values.js';

const after = (entry, change, now = T) => transition(entry, change, SETTINGS, now);
const failed = (outcome, rest = {}) => ({
  kind: 'failed',
  outcome,
  workedAt: 0,
  isCircuitOpen: false,
  random: 0,
  ...rest,
});

it.each([
  [503, { kind: 'retrying', awaits: 'destination' }],
  [429, { kind: 'retrying', awaits: 'pace' }],
  [404, { kind: 'parked', reason: 'rejected', awaits: 'destination' }],
  [400, { kind: 'parked', reason: 'rejected', awaits: 'edit' }],
])('after a %i it is %j', (status, expected) => {
  expect(after(firing(), failed(answer(status)))).toMatchObject({ attempts: 1, status: expected });
});

it.each([
  [undefined, [2, 5, 15, 30, 60, 60]],
  [1, [1, 1, 1, 1, 60, 60]],
  [90, [90, 90, 90, 90, 90, 90]],
])('with a Retry-After of %s, its waits are %j', (asked, seconds) => {
  let entry = firing();
  for (const wait of seconds) {
    entry = after(entry, failed(answer(503, asked)));
    expect(entry.status.notBefore).toBe(T + wait * 1000);
  }
});

it.each([
  ['after others have succeeded', 'retry', { workedAt: T + 1 }],
  ['with no success between', 'destination', { workedAt: T - 1 }],
  ['while the circuit is open', 'destination', { workedAt: T + 1, isCircuitOpen: true }],
])('one that fails again %s awaits: %s', (_, awaits, rest) => {
  expect(after(firing(1, retrying()), failed(answer(500), rest), T + 2000).status.awaits).toBe(awaits);
});

it('a parked one that is at fault is tried after twice as long each time', () => {
  const first = after(firing(1, parked({ awaits: 'retry' })), failed(answer(500))).status;
  const second = after(firing(1, { status: first }), failed(answer(500)), first.notBefore).status;
  expect(second.notBefore - first.notBefore).toBe(2 * (first.notBefore - T));
});

it('neither a probe nor a replay extends its 14 days, and a probe keeps its reason', () => {
  const entry = firing(1, parked({ reason: 'exhausted' }));
  const replayed = after(entry, { kind: 'replayed', since: T + DAY, sequence: '9' });
  const [probed, again] = [entry, replayed].map((one) => after(one, failed(answer(404)), T + DAY));
  expect([expiryOf(probed), expiryOf(again), probed.status.reason]).toEqual([
    T + 14 * DAY,
    T + 14 * DAY,
    'exhausted',
  ]);
});

it('one that is parked in a pause can be used for probes', () => {
  expect(after(firing(1, retrying({ awaits: 'pace' })), { kind: 'ranOutOfTime' }).status).toMatchObject({
    reason: 'exhausted',
    awaits: 'destination',
  });
});

it.each([
  ['a like firing, its wait and its age', retrying(), { since: T, rank: 0, ...retrying() }],
  [
    'a lesser firing, its age alone',
    { ...retrying(), severity: 'info' },
    { since: T, status: { kind: 'ready' } },
  ],
  [
    'a lesser muted firing, not even that',
    { ...MUTED, severity: 'info' },
    { since: T + HOUR, status: { kind: 'ready' } },
  ],
])('a firing takes over from %s', (_, from, expected) => {
  expect(
    after(firing(2, { since: T + HOUR, rank: 5 }), { kind: 'tookOver', from: firing(1, from) }),
  ).toMatchObject(expected);
});

it('its age counts from the end of a mute', () => {
  expect(after(firing(1, MUTED), { kind: 'released' }, T + HOUR)).toMatchObject({
    since: T + HOUR,
    status: { kind: 'ready' },
  });
});

it('its alert shows a long wait as throttled, and nothing of a short one or a mute', () => {
  const entries = [after(firing(), { kind: 'waitedLong' }), firing(), firing(1, MUTED)];
  expect(entries.map((entry) => failureOf(entry)?.code)).toEqual(['throttled', undefined, undefined]);
});

it('a first refusal waits five minutes, however often it has failed alone before', () => {
  let entry = after(firing(), failed(answer(500)));
  for (let hour = 1; hour <= 6; hour++)
    entry = after(entry, failed(answer(500), { workedAt: T + 1 }), T + hour * HOUR);
  expect(entry.status).toMatchObject({ awaits: 'retry', tries: 6 });
  expect(after(entry, failed(answer(404)), T + DAY).status.notBefore).toBe(T + DAY + 300_000);
});
