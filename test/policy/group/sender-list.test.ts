import { expect, it } from 'vitest';
import { eventKeyAt } from '../../../functions/contract/messages/ids.js';
import { afterList, leftOutSince } from '../../../functions/policy/group/sender-list.js';

/** Each letter is an alert. */
const list = (at, firing, rest = {}) => ({
  from: 'one',
  to: 'ops',
  at,
  isWhole: true,
  firing: [...firing],
  resolved: [],
  ...rest,
});
const OTHER = { from: 'other' };
const after = (...lists) =>
  [list(10, 'ab'), ...lists].reduce((step, one) => afterList(step?.item, one), undefined);

it.each([
  ['an alert that a whole payload lacks is left out', ['b'], [list(20, 'a')]],
  ['it is left out only once', [], [list(20, 'a'), list(30, 'a')]],
  ['a payload that is handled again says the same', ['b'], [list(20, 'a'), list(20, 'a')]],
  ['a resolved alert is not left out', [], [list(20, 'a', { resolved: ['b'] })]],
  ['a truncated payload leaves nothing out', [], [list(20, 'a', { isWhole: false })]],
  ['the next whole one does', ['b'], [list(20, 'a', { isWhole: false }), list(30, 'a')]],
  ['a late payload leaves nothing out', [], [list(5, 'a')]],
  ['nor does a sender that never listed the alert', [], [list(20, 'a', OTHER)]],
  ['nor one that was not the last to list it', [], [list(20, 'ab', OTHER), list(30, 'a')]],
])('%s', (_, expected, lists) => {
  expect(after(...lists)?.leftOut ?? []).toEqual(expected);
});

it('any sender brings an alert back', () => {
  expect(after(list(20, 'a'), list(30, 'ab', OTHER)).item).toMatchObject({ leftOut: [], listedAgain: ['b'] });
});

it.each([
  ['leaves if a later payload has lacked it', 'leftOut', 'b', 10],
  ['stays if that payload has it', undefined, 'a', 10],
  ['stays if it is newer than that payload', undefined, 'b', 30],
])('a firing that was held %s', (_, expected, id, at) => {
  const change = { destinationId: 'ops', eventKey: eventKeyAt('ops', id), sender: { key: 'k', at } };
  expect(leftOutSince(change, after(list(20, 'a')).item)?.kind).toBe(expected);
});
