import { expect, test } from 'vitest';
import { simulate } from './scenario.js';

test.each([0, 100, 200])('the promises hold through faults for 100 seeds after %i', async (base) => {
  for (let seed = base + 1; seed <= base + 100; seed++) {
    expect((await simulate(seed)).problems, `npm run simulate -- --seed ${seed}`).toEqual([]);
  }
});

test('a seed replays exactly', async () => {
  const { trace } = await simulate(1);
  expect(trace.filter((line) => line.includes('POST')).length).toBeGreaterThan(10);
  expect((await simulate(1)).trace).toEqual(trace);
});
