import { expect, test } from 'vitest';
import { STORMS } from './storms.js';
import { TARGETS, worstOf } from './targets.js';

test.each(TARGETS)('%s: within %i s', async (_, target, run) => {
  expect(await worstOf(2, run)).toBeLessThanOrEqual(target);
});

test.each(STORMS)('%s: at most %d', async (_, target, run) => {
  expect(await worstOf(1, run)).toBeLessThanOrEqual(target);
});
