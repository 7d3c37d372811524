import { expect, it } from 'vitest';
import { holdsOf, nextLookAt } from '../../../functions/policy/hold/hold.js';
import { mutesAt } from '../../../functions/policy/hold/mute.js';

const WEEK = 7 * 86_400_000;
const firing = {
  job: { eventId: 'e1', alertId: 'a1', message: { severity: 'warning' } },
  ways: [''],
  symptoms: [],
};
const idsAt = (now, mutes) =>
  holdsOf(firing, { mutes: mutesAt('ops', mutes), destination: { id: 'ops' }, routes: [] }, now).map(
    ({ id }) => id,
  );

it.each([
  [{ until: 11 }, true],
  [{ until: 10 }, false],
  [{ from: 10, until: 11 }, true],
  [{ from: 11, until: 12 }, false],
  [{ until: 11, destinationId: 'ops' }, true],
  [{ until: 11, destinationId: 'other' }, false],
])('at 10, %j holds a firing at ops: %s', (mute, expected) => {
  expect(idsAt(10, [{ id: 'm', ...mute }])).toEqual(expected ? ['m'] : []);
});

it('a firing waits for the matching mute that ends last', () => {
  const mutes = [
    { id: 'short', until: 1 },
    { id: 'long', until: 2, match: { alertId: 'a*' } },
    { id: 'other', until: 3, match: { alertId: 'b*' } },
  ];
  expect(idsAt(0, mutes)).toEqual(['long', 'short']);
});

it.each([
  [0, WEEK],
  [WEEK - 1, WEEK],
  [WEEK, 2 * WEEK],
  [2 * WEEK, 3 * WEEK],
  [3 * WEEK + 5, 3 * WEEK],
])('one held at %d, until three weeks, is looked at again at %d', (since, expected) => {
  expect(nextLookAt({ until: 3 * WEEK }, since)).toBe(expected);
});
