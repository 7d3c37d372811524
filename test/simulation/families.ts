import { simulateQuiet } from './quiet/scenario.js';
import { simulateRepeats } from './repeats/scenario.js';
import { simulate } from './scenario.js';

/** Each runs one seed, and returns the broken promises and what happened. */
export const FAMILIES = { delivery: simulate, quiet: simulateQuiet, repeats: simulateRepeats };
