import { expect, test } from 'vitest';
import { inStack } from './stack.js';
import { STORMS } from './storms.js';
import { TARGETS, worstOf } from './targets.js';

/** Those with hours of probes, or thousands of pages. */
const LARGE = /3 hours|3 that always fail|99th percentile|5,000|300 others|after the first minute/;

for (const [name, target, run] of TARGETS)
  test(`${name}: within ${target} s`, { tags: LARGE.test(name) ? 'slow' : [] }, async () => {
    expect(await worstOf(2, run)).toBeLessThanOrEqual(target);
  });

test('a critical page whose slot a 429 takes away is still the next to go', async () => {
  const [, target, run] = STORMS[1];
  expect(await inStack(3, {}, run)).toBeLessThanOrEqual(target);
});

test.each(STORMS)('%s: at most %d', async (_, target, run) => {
  expect(await worstOf(1, run)).toBeLessThanOrEqual(target);
});
