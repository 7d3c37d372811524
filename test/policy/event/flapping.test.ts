import { expect, it } from 'vitest';
import { holdOfResolve, resolveCancelledBy } from '../../../functions/policy/event/flapping.js';
import { address, firing, held, MINUTE, resolve, SECOND, T } from './values.js';

const HEARD = [address('a', 1, { severity: 'warning' })];
const IN_GROUP = [{ kind: 'group', incident: 1, severity: 'warning' }];
const WAITING = resolve(2, { status: { kind: 'onHold', hold: { kind: 'holdResolve', until: T + MINUTE } } });

it.each([
  ['waits for holdResolveSeconds', T + MINUTE, { seconds: 60 }],
  ['waits also in a group', T + MINUTE, { seconds: 60, owed: IN_GROUP }],
  ['does not wait by default', undefined, {}],
  ['does not wait if the address has not taken the firing', undefined, { seconds: 60, owed: [address('a')] }],
  [
    'does not wait if only a former address has',
    undefined,
    { seconds: 60, owed: [address('b', 1, { severity: 'warning' })] },
  ],
  ['does not wait behind something unsent', undefined, { seconds: 60, ahead: [firing()] }],
  ['does not begin to wait when it is handled again', undefined, { seconds: 60, isNew: false }],
  ['waits less after an edit', T + 30 * SECOND, { seconds: 30, entry: WAITING, isNew: false }],
  ['never waits longer after an edit', T + MINUTE, { seconds: 600, entry: WAITING, isNew: false }],
])('a resolve %s', (_, expected, { seconds, owed = HEARD, ahead = [], entry = resolve(), isNew = true }) => {
  const options = { values: { holdResolveSeconds: seconds }, setBy: () => 'ops' };
  const hold = holdOfResolve(
    held([...ahead, entry], owed),
    entry,
    { options, place: { address: 'a' }, isNew },
    T + SECOND,
  );
  expect(hold?.until).toBe(expected);
});

it.each([
  ['of the same severity', true, 'warning', MINUTE - 1, HEARD],
  ['of a lower severity', true, 'info', 0, HEARD],
  ['in a group', true, 'warning', 0, IN_GROUP],
  ['of a higher severity', false, 'critical', 0, HEARD],
  ['at the end of the wait', false, 'warning', MINUTE, HEARD],
])('a firing %s cancels the waiting resolve: %s', (_, expected, severity, after, owed) => {
  const job = { message: { state: 'ALERT', severity } };
  expect(resolveCancelledBy(held([WAITING], owed), job, T + after)).toBe(expected ? WAITING : undefined);
});
