import { expect, it } from 'vitest';
import {
  formerOwed,
  knownAt,
  openUnderKey,
  unedited,
  withAddress,
  withDestinations,
  withoutAddress,
  withUnknown,
} from '../../../functions/policy/event/owed.js';
import { address, firing, resolve } from './values.js';

const [PLAIN, KEY, CHAT] = [undefined, 'key', 'message'].map((keeps) => ({ address: 'a', keeps }));
const NEXT = firing(3, { incident: 2 });
const message = (name, incident, ts) => address(name, incident, { reference: { ts } });

it('an address is owed once, however many firings reach it', () => {
  expect(withAddress([address('a'), address('b')], PLAIN, NEXT)).toEqual([address('b'), address('a', 2)]);
});

it('only a firing that was taken counts as heard, and a failed one forgets nothing', () => {
  const taken = withAddress([], CHAT, firing(1, { severity: 'warning' }), { reference: { ts: '1' } });
  expect(withAddress(taken, CHAT, firing(2))).toEqual([{ ...message('a', 1, '1'), severity: 'warning' }]);
});

it('an earlier message stays owed beside a new one, up to a hundred', () => {
  const owed = Array.from({ length: 101 }, (_, n) => message('a', 1, `${n}`));
  expect(withAddress(owed, CHAT, NEXT, { reference: { ts: 'new' } })).toMatchObject([
    ...owed.slice(1),
    message('a', 2, 'new'),
  ]);
});

it('a resolve goes on from its firing, and a new incident from nothing', () => {
  const owed = [message('a', 1, '1')];
  expect([firing(), resolve(), NEXT].map((entry) => knownAt(owed, CHAT, entry))).toEqual([
    owed[0],
    owed[0],
    undefined,
  ]);
});

it('the empty address stands for the present one', () => {
  expect(withoutAddress([address('')], PLAIN, resolve())).toEqual([]);
});

it('a resolve settles neither another address nor a later incident', () => {
  const rest = [address('b'), address('a', 2)];
  expect(withoutAddress([address('a'), ...rest], PLAIN, resolve())).toEqual(rest);
});

it('every address that a dead worker may have reached is owed, and a known one keeps its reference', () => {
  expect(withUnknown([message('a', 1, '1')], [CHAT, { address: 'b' }], firing())).toEqual([
    message('a', 1, '1'),
    address('b'),
  ]);
});

it('an address that may have had a firing since its resolve is owed another', () => {
  const owed = withUnknown([address('a', 1, { resolved: 2, firstResolved: 2 })], [KEY], firing());
  expect(owed).toEqual([address('a', 1, { firstResolved: 2 })]);
});

it('targets add up, each once, and apart from a fallback of the same name', () => {
  const [fallback, db] = ['fallback', 'target'].map((kind) => ({ kind, id: 'db', incident: 1 }));
  expect(withDestinations([fallback, db], 'target', ['db', 'pager'], firing())).toEqual([
    fallback,
    db,
    { ...db, id: 'pager' },
  ]);
});

it.each([
  ['an earlier incident under the same key', true, KEY, address('a')],
  ['the same incident', false, KEY, address('a', 2)],
  ['a former address', false, KEY, address('b')],
  ['a service without keys', false, PLAIN, address('a')],
])('before a firing, %s needs closing: %s', (_, expected, place, one) => {
  expect(openUnderKey([one], place, NEXT) !== undefined).toBe(expected);
});

it.each([
  ['a former address', true, address('b'), true],
  ['a former address while a later firing waits', false, address('b'), false],
  ["a former address's message while a later firing waits", true, message('b', 1, '1'), false],
  ['an earlier message', true, message('a', 1, 'earlier'), true],
  ['the message that the resolve edits', false, message('a', 1, 'spoken'), true],
  ['a later incident', false, address('b', 2), true],
])('%s gets a resolve of its own: %s', (_, expected, one, isLast) => {
  expect([
    ...formerOwed([one], CHAT, resolve(), isLast),
    ...unedited([one], CHAT, resolve(), { ts: 'spoken' }),
  ]).toEqual(expected ? [one] : []);
});
