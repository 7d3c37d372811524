import { expect, it } from 'vitest';
import { planTurns } from '../../../functions/policy/scheduler/plan.js';
import { DISABLED, DOWN, FAILING, HOUR, MINUTE, PAUSED, T } from '../event/values.js';
import { many, out, paced, run, seen } from './values.js';

const plan = (input, heads = {}) =>
  planTurns(run(input), { toSend: [], edited: [], toReview: [], held: [], toProbe: [], ...heads });
const turns = (decision) => decision.turns.map(({ purpose, entry }) => `${purpose} ${entry.key}`);
const RETRY = seen('retry', { awaits: 'destination', triedAt: T, notBefore: T + 5000 });
const LATER = seen('a', { at: T + HOUR });

it.each([
  ['a first attempt', ['send a'], {}, { toSend: [seen('a')] }],
  ['one whose turn is out', [], { pending: [out(seen('a'))] }, { toSend: [seen('a')] }],
  ['a retry before its time', [], { health: FAILING }, { toSend: [RETRY] }],
  ['a retry after a success', ['send retry'], {}, { toSend: [RETRY] }],
  ['a pause', [], { health: PAUSED }, { toSend: [seen('a')] }],
  [
    'an open circuit',
    ['probe retry', 'send a'],
    { health: DOWN, now: T + MINUTE },
    { toSend: [RETRY, seen('a')], toProbe: [RETRY] },
  ],
  [
    'a probe, which takes the longest untried',
    ['probe old'],
    { health: DOWN, now: T + MINUTE },
    { toProbe: [RETRY, seen('old', { triedAt: T - 1 })] },
  ],
  ['a saved destination', ['send a'], {}, { edited: [seen('a', { awaits: 'edit' })] }],
  ['a deadline that is to come', [], {}, { toReview: [LATER] }],
  ['a deadline that has come', ['review a'], { now: T + HOUR }, { toReview: [LATER] }],
  [
    'a disable, which parks all but the muted',
    ['review a'],
    { health: DISABLED },
    { toReview: [LATER], held: [seen('b', { at: T + HOUR, cause: 'm' })] },
  ],
  ['a mute that has ended', ['review a'], {}, { held: [seen('a', { cause: 'm' })] }],
  ['an expired entry', ['review a'], {}, { toSend: [seen('a', { expiresAt: T })] }],
  [
    'one slot, which the most urgent gets',
    ['send b'],
    { health: paced(MINUTE) },
    { toSend: [seen('a'), seen('b', { rank: 0 })] },
  ],
])('%s: %j', (_, expected, input, heads) => expect(turns(plan(input, heads))).toEqual(expected));

it.each([
  ['never, with nothing held', Infinity, {}, {}],
  ['for a retry', T + 5000, { health: FAILING }, { toSend: [RETRY] }],
  ['for a probe', T + 2000, { health: DOWN }, { toProbe: [RETRY] }],
  ['for a deadline', T + HOUR, {}, { toReview: [LATER] }],
  ['at the end of a mute', T + HOUR, {}, { held: [{ ...LATER, cause: 'm' }] }],
  [
    'if the turn for a slot does not come back',
    T + 10_000 + 2500,
    { health: paced(10_000) },
    { toSend: [seen('a'), seen('b')] },
  ],
  ['at the end of a pause', T + MINUTE, { health: PAUSED }, { toSend: [seen('a')] }],
])('the scheduler runs again %s', (_, at, input, heads) => expect(plan(input, heads).wakeAt).toBe(at));

it('a turn that is not taken is issued again once a crashed worker has been waited out, and then after twice as long', () => {
  const entry = seen('a');
  const { wakeAt } = plan({ pending: [out(entry)] });
  const again = plan({ pending: [out(entry)], now: wakeAt });
  expect([wakeAt > T + 45_000, turns(again)]).toEqual([true, ['send a']]);
  expect(again.wakeAt - wakeAt).toBe(2 * (wakeAt - T));
});

it.each([
  [30, []],
  [31, [31]],
])('%i for a chat that takes one a second make digests of %j', (count, sizes) => {
  const { digests } = plan({ health: paced(1000), takesDigests: true }, { toSend: many(count) });
  expect(digests.map(({ length }) => length)).toEqual(sizes);
});
