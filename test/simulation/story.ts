import { test } from 'vitest';
import { inStack } from './stack.js';

/** A test on the virtual clock. */
export function story(name, settings, tell) {
  test(name, () => inStack(1, settings, tell));
}
