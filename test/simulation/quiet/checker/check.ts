import { checkClosed } from './closed.js';
import { Delays } from './delays.js';
import { checkHeld, checkTold } from './firings.js';
import { Holds } from './holds.js';
import { checkListed } from './listed.js';
import { checkResolves } from './resolves.js';
import { Shown } from './shown.js';

/** Looks back over a whole run, once all has long been well. */
export function check(facts) {
  const delays = new Delays(facts);
  const view = { facts, delays, holds: new Holds(facts, delays), shown: new Shown(facts) };
  for (const one of [checkTold, checkHeld, checkResolves, checkListed, checkClosed]) one(view);
}
