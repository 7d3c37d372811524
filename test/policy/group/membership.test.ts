import { expect, it } from 'vitest';
import { afterChange } from '../../../functions/policy/group/membership.js';
import { member } from './values.js';

const fire = (position, message = {}, incident = 1) => ({
  kind: 'notification',
  member: member('a', message),
  position,
  incident,
  sender: { key: 'k', at: 10 },
});
const end = (position) => fire(position, { state: 'OK' });
const leftOut = (at, key = 'k') => ({ kind: 'leftOut', sender: { key, at } });
const listedAgain = (at) => ({ kind: 'listedAgain', sender: { key: 'k', at } });

/** The group pings after each change. */
const after = (changes) =>
  changes.reduce(
    (before, change, round) =>
      afterChange(before, { change, sequence: String(round), sentAt: 0 }, { round, period: 0 }),
    undefined,
  );

it.each([
  ['a member stays until it resolves', 'resolved', [fire(1), fire(2), end(3)]],
  ['a firing that its resolve has overtaken does not join', 'unheard', [end(2), fire(1)]],
  ['a resolve that a firing has overtaken ends nothing', 'firing', [fire(1), fire(3), end(2)]],
  ['a member leaves when its sender stops listing it', 'leftOut', [fire(1), leftOut(20)]],
  ['an earlier payload that lacks it changes nothing', 'firing', [fire(1), leftOut(5)]],
  ["nor does a payload of the sender's other group", 'firing', [fire(1), leftOut(20, 'other')]],
  ['it joins again when it is back', 'firing', [fire(1), leftOut(20), listedAgain(30)]],
  ['it stays if word of its absence comes after that', 'firing', [fire(1), listedAgain(30), leftOut(20)]],
  ['a resolved member is not brought back by a list', 'resolved', [fire(1), end(2), listedAgain(30)]],
])('%s', (_, expected, changes) => {
  expect(after(changes).state).toBe(expected);
});

it.each([
  ['a repeat', false, fire(2)],
  ['a lower severity', false, fire(2, { severity: 'info' })],
  ['a higher severity', true, fire(2, { severity: 'critical' })],
  ['a new incident', true, fire(2, {}, 2)],
])('%s makes a member new for the next ping: %s', (_, expected, change) => {
  expect(after([fire(1), change]).listed.round === 1).toBe(expected);
});
