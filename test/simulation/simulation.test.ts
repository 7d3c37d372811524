import { expect, test } from 'vitest';
import { read } from '../docs/markdown.js';
import { BREAKS } from './breaks.js';
import { QUIET_BREAKS } from './quiet/breaks.js';
import { simulateQuiet } from './quiet/scenario.js';
import { simulate } from './scenario.js';

test.each([0, 100, 200])('the promises hold through faults for 100 seeds after %i', async (base) => {
  for (let seed = base + 1; seed <= base + 100; seed++) {
    expect((await simulate(seed)).problems, `npm run simulate -- --seed ${seed}`).toEqual([]);
  }
});

test.each([0, 50])('nothing is held wrongly or for too long, for 50 seeds after %i', async (base) => {
  for (let seed = base + 1; seed <= base + 50; seed++) {
    const command = `npm run simulate -- --family quiet --seed ${seed}`;
    expect((await simulateQuiet(seed)).problems, command).toEqual([]);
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
  const lost = [...BREAKS, ...QUIET_BREAKS].filter(
    ([, file, text]) => !read(`functions/${file}`).includes(text),
  );
  expect(lost.map(([name]) => name)).toEqual([]);
});
