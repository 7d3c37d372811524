import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LaneReader } from '../../functions/schedule/lane-reader.js';

function lanesOf(keys) {
  const lanes = {
    reads: 0,
    async page(prefix, limit, after = '') {
      lanes.reads++;
      const found = keys.toSorted().filter((key) => key.startsWith(prefix) && key > after);
      return found.slice(0, limit).map((key) => ({ key }));
    },
  };
  return lanes;
}

const lane = fc.constantFrom('a#', 'b#', 'c#', 'd#');
const key = fc.tuple(lane, fc.nat(9)).map((parts) => parts.join(''));

test('gives the pages that the table would, wherever it has looked ahead', () =>
  fc.assert(
    fc.asyncProperty(
      fc.uniqueArray(key, { maxLength: 30, size: 'max' }),
      fc.array(fc.oneof(fc.constant(''), lane, key)),
      fc.tuple(lane, fc.integer({ min: 1, max: 10 }), fc.option(fc.nat(9), { nil: undefined })),
      async (keys, starts, [prefix, limit, digit]) => {
        const reader = new LaneReader(lanesOf(keys));
        for (const start of starts) await reader.lookAhead(start);
        const after = digit === undefined ? undefined : prefix + digit;
        expect(await reader.page(prefix, limit, after)).toEqual(
          await lanesOf(keys).page(prefix, limit, after),
        );
      },
    ),
    { seed: 1, numRuns: 1000 },
  ));

test('reads a short backlog once, for all its lanes', async () => {
  const lanes = lanesOf(['a#1', 'c#1', 'c#2']);
  const reader = new LaneReader(lanes);
  for (const start of ['', 'b#']) await reader.lookAhead(start);
  for (const prefix of ['a#', 'b#', 'c#', 'd#']) await reader.page(prefix, 100);
  expect(lanes.reads).toBe(1);
});
