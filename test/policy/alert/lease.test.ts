import { expect, it } from 'vitest';
import { afterDelay, covers, leaseOf, sweepDueAt } from '../../../functions/policy/alert/lease.js';
import { DAY, HOUR, MINUTE, SECOND } from '../event/values.js';

const LEASE = 4 * MINUTE;
const firing = (receivedAt, length = LEASE) => ({ time: 0, receivedAt, endsAt: receivedAt + length });
const STORED = leaseOf(firing(0), undefined);

it.each([SECOND, LEASE, DAY])(
  'a lease of %d ms ends no sooner than its endsAt, and within two leases of it',
  (length) => {
    const lease = leaseOf(firing(0, length), undefined);
    expect(lease.until).toBeGreaterThanOrEqual(length);
    expect(sweepDueAt(lease)).toBeLessThanOrEqual(3 * length);
  },
);

it('three resends in four need no write, even two minutes apart', () => {
  expect([2, 4, 6].map((minutes) => covers(STORED, firing(minutes * MINUTE)))).toEqual([true, true, true]);
});

it('a resend that gives no start is no new start', () => {
  expect(leaseOf({ ...firing(MINUTE), time: MINUTE, lacksStart: true }, STORED).startsAt).toBe(0);
});

it.each([
  ['gives a whole lease again after a delay of ours', HOUR + LEASE, 0, HOUR],
  ['adds nothing if it is on time', undefined, HOUR - SECOND, HOUR],
  ['shortens no lease by being late', undefined, 0, MINUTE],
])('an update %s', (_, expected, receivedAt, now) => {
  expect(afterDelay(STORED, receivedAt, now)?.until).toBe(expected);
});
