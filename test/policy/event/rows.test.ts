import { expect, it } from 'vitest';
import { waysOf, withChange, withDiscarded } from '../../../functions/policy/event/rows.js';
import { firing, parked, record, retrying, T } from './values.js';

const DELIVERED = { status: { kind: 'delivered', isPlain: false } };
const rowsOf = (entries, rest = {}) =>
  entries.reduce((recent, entry) => withChange(record({ recent, ...rest }), entry, entry, T), []);
const outcomes = (rows) => rows.map(({ outcome }) => outcome);

it.each([
  [8, undefined],
  [32, []],
])('the latest %i are remembered while trouble is %j', (count, trouble) => {
  const entries = Array.from({ length: 40 }, (_, n) => firing(n));
  expect(rowsOf(entries, { trouble }).map(({ id }) => id)).toEqual(entries.slice(-count).map(({ id }) => id));
});

it('a delivery supersedes what was undelivered before it, and not what waits behind it', () => {
  const rows = rowsOf(
    [firing(1, DELIVERED), firing(2), firing(2, parked()), firing(3), firing(4), firing(3, DELIVERED)],
    { last: 4 },
  );
  expect(outcomes(rows)).toEqual(['delivered', 'superseded', 'delivered', 'waiting']);
});

it('the latest notification keeps its row, however many are dropped after it', () => {
  const entries = Array.from({ length: 20 }, (_, n) => firing(n));
  const rows = rowsOf(entries, { lastId: entries[0].id });
  expect(rows.map(({ id }) => id)).toEqual([entries[0], ...entries.slice(-7)].map(({ id }) => id));
});

it('a replayed one that is too old to have a row gets none', () => {
  expect(outcomes(rowsOf([firing(4), firing(1, parked())], { last: 4 }))).toEqual(['waiting']);
});

it('what was delivered is never called superseded', () => {
  expect(outcomes(rowsOf([firing(1, DELIVERED), firing(1, { status: { kind: 'superseded' } })]))).toEqual([
    'delivered',
  ]);
});

it('a retry changes no row, and so costs no write', () => {
  const recent = rowsOf([firing()]);
  expect(withChange(record({ recent }), firing(), firing(1, retrying()), T + 1)).toBe(recent);
});

it('a delivered row keeps its last error, its digest and its way', () => {
  const after = firing(1, { way: 'route:r', status: { kind: 'delivered', digestId: 'd' } });
  const [row] = withChange(record(), firing(1, retrying()), after, T);
  expect(row.notes).toMatchObject({ lastErrorMessage: 'HTTP 503', digestId: 'd' });
  expect(waysOf(record(), row)).toEqual(['route:r']);
});

it('a discard marks the undelivered ones that were dispatched before it', () => {
  const rows = rowsOf([firing(1, DELIVERED), firing(2, parked()), firing(3, { dispatchedAt: T + 1 })]);
  expect(outcomes(withDiscarded(rows, T * 1000))).toEqual(['delivered', 'superseded', 'waiting']);
});
