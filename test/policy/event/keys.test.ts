import { expect, it } from 'vitest';
import { idempotencyKeyAt, withNewKeys } from '../../../functions/policy/event/keys.js';

const ROWS = [{ id: 'firing' }, { id: 'resolve', notes: { duplicates: 1 } }];
const changed = (rows, address) => withNewKeys(rows, ['resolve'], address);
const keysOf = (rows, id = 'resolve') => ['a', 'b'].map((address) => idempotencyKeyAt(rows, { id }, address));

it("a notification's key is its id, also when it has no row", () => {
  expect([...keysOf(ROWS), ...keysOf([])]).toEqual(Array(4).fill('resolve'));
});

it('a new key at one address changes nothing at another, or of another notification', () => {
  const rows = changed(ROWS, 'a');
  expect(keysOf(rows)).toEqual([expect.not.stringMatching('resolve'), 'resolve']);
  expect(keysOf(rows, 'firing')).toEqual(['firing', 'firing']);
  expect(rows[1].notes.duplicates).toBe(1);
});

it('no key comes back, whether it is changed at one address or at all', () => {
  const versions = [ROWS];
  for (const address of ['a', undefined, 'a', undefined]) versions.push(changed(versions.at(-1), address));
  expect(new Set(versions.map((rows) => keysOf(rows)[0])).size).toBe(5);
});

it('a resolve for a former address has the key that its event would have sent there', () => {
  const closing = { id: 'resolve', closes: { keyVersion: 1 } };
  expect(idempotencyKeyAt([], closing, 'a')).toBe(keysOf(changed(ROWS, 'a'))[0]);
});
