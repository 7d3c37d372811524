import { expect, test } from 'vitest';
import { read } from '../docs/markdown.js';
import { BREAKS } from './breaks.js';
import { FAMILIES } from './families.js';
import { QUIET_BREAKS } from './quiet/breaks.js';
import { simulateQuiet } from './quiet/scenario.js';
import { REPEAT_BREAKS } from './repeats/breaks.js';
import { simulate } from './scenario.js';

for (const [family, first, last, tags] of [
  ['delivery', 1, 40],
  ['delivery', 41, 170, 'slow'],
  ['delivery', 171, 300, 'slow'],
  ['quiet', 1, 15],
  ['quiet', 16, 100, 'slow'],
  ['repeats', 1, 200, 'slow'],
])
  test(`the promises hold through faults for the ${family} seeds ${first} to ${last}`, { tags }, async () => {
    for (let seed = first; seed <= last; seed++) {
      const command = `npm run simulate -- --family ${family} --seed ${seed}`;
      expect((await FAMILIES[family](seed)).problems, command).toEqual([]);
    }
  });

test.each([
  [1, simulate],
  [2, simulate],
  [3, simulateQuiet],
])('seed %i replays exactly', async (seed, run) => {
  const { trace } = await run(seed);
  expect(trace.filter((line) => line.includes('POST')).length).toBeGreaterThan(5);
  expect((await run(seed)).trace).toEqual(trace);
});

test('each break of `npm run mutate` still finds its text', () => {
  const lost = [...BREAKS, ...QUIET_BREAKS, ...REPEAT_BREAKS].filter(
    ([, file, text]) => !read(`functions/${file}`).includes(text),
  );
  expect(lost.map(([name]) => name)).toEqual([]);
});
