import { expect, test } from 'vitest';
import { TARGETS, worstOf } from './targets.js';

test.each(TARGETS)('%s: within %i s', async (_, target, run) => {
  expect(await worstOf(2, run)).toBeLessThanOrEqual(target);
});
