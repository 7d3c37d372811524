import { expect, it } from 'vitest';
import { describeHold } from '../../functions/admin/words.js';

it.each([
  ['mute', 'held by mute ops'],
  ['inhibition', 'held by inhibition ops'],
  ['schedule', 'held by the schedule of ops'],
  ['holdResolve', 'held by the holdResolveSeconds of ops'],
])('names a hold of the kind %s', (kind, words) => {
  expect(describeHold({ kind, id: 'ops' })).toBe(words);
});
