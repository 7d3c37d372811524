import { expect, it } from 'vitest';
import { claimSlot, paceOf, slowedDown } from '../../../functions/policy/destination/pace.js';
import { HOUR, MINUTE, T } from '../event/values.js';

const request = (count, perSeconds, rest = {}) => ({
  rate: { count, perSeconds },
  revision: 'r1',
  rank: 3,
  claim: 'unasked',
  ...rest,
});

/** When a sender that always has more gets its slots, in ten minutes. */
function slots(asked) {
  const times = [];
  for (let [pacing, now] = [{}, T]; now < T + 10 * MINUTE; ) {
    const slot = claimSlot(pacing, asked, now);
    pacing = slot.pacing;
    if (slot.at === undefined) now += 10;
    else times.push(slot.at);
  }
  return times;
}

it.each([
  [1, 1],
  [10, 60],
  [120, 60],
])('%i in %i seconds is never exceeded, and at most a fifth goes unused', (count, seconds) => {
  const times = slots(request(count, seconds));
  expect(Math.min(...times.slice(count).map((at, n) => at - times[n]))).toBeGreaterThan(seconds * 1000);
  expect(times.length).toBeGreaterThan((0.8 * count * 600) / seconds);
});

it('without a rate, a slot is free and changes nothing', () => {
  const pacing = {};
  expect(claimSlot(pacing, { rank: 3, claim: 'unasked' }, T)).toSatisfy(
    (slot) => slot.at === T && slot.pacing === pacing,
  );
});

it.each([
  ['one that nobody chose', false, 1, {}],
  ['one that has a turn', true, 1, { claim: 'chosen' }],
  ['one that has a turn, if the slot is far off', false, 60, { claim: 'chosen' }],
  ['an urgent page behind a lesser one', true, 1, { rank: 0 }],
  ["an attempt's second request", true, 60, { claim: 'follows' }],
])('%s gets the next slot: %s', (_, expected, seconds, rest) => {
  const { pacing } = claimSlot({}, request(1, seconds), T);
  expect(claimSlot(pacing, request(1, seconds, rest), T).at !== undefined).toBe(expected);
});

it.each([
  [3, 3150],
  [60, 1000],
])("at one in %i seconds, an attempt's second request waits %i ms, and counts in full", (seconds, waitMs) => {
  const first = claimSlot({}, request(1, seconds), T);
  const second = claimSlot(first.pacing, request(1, seconds, { claim: 'follows' }), T);
  expect(second.at - T).toBe(waitMs);
  expect(second.pacing.pace.freeAt - T).toBeGreaterThan(2 * seconds * 1000);
});

it('after a 429, requests start at about one a second and speed up until the pace is forgotten', () => {
  const pacing = slowedDown({}, T, T + MINUTE, false);
  const [first, later, last] = [0, 5000, HOUR].map((ms) => paceOf(pacing, 'r1', T + MINUTE + ms)?.intervalMs);
  expect([Math.round(first / 1000), later < first, last]).toEqual([1, true, undefined]);
});

it('the next 429 makes it slower than the pace that was refused', () => {
  const pacing = slowedDown({}, T, T, false);
  const again = slowedDown(pacing, T + 5000, T + 6000, false);
  expect(paceOf(again, 'r1', T + 6000).intervalMs).toBeGreaterThan(paceOf(pacing, 'r1', T + 5000).intervalMs);
});

it("an earlier revision's limit does not count", () => {
  expect(paceOf(claimSlot({}, request(1, 60), T).pacing, 'r2', T)).toBeUndefined();
});
