import { checkClosed } from './closed.js';
import { Delays } from './delays.js';
import { checkFallback } from './fallback.js';
import { Groups } from './groups.js';
import { checkHeld } from './held.js';
import { Holds } from './holds.js';
import { checkListed } from './listed.js';
import { checkMembers } from './members.js';
import { Options } from './options.js';
import { checkPings } from './pings.js';
import { checkReminders } from './reminders.js';
import { checkResolves } from './resolves.js';
import { Shown } from './shown.js';
import { checkTold } from './told.js';

const CHECKS = [
  checkMembers,
  checkTold,
  checkFallback,
  checkHeld,
  checkPings,
  checkReminders,
  checkResolves,
  checkListed,
  checkClosed,
];

/** Looks back over a whole run, once all has long been well. */
export function check(facts) {
  const view = { facts, delays: new Delays(facts), options: new Options(facts), shown: new Shown(facts) };
  Object.assign(view, { holds: new Holds(view), groups: new Groups(view) });
  for (const one of CHECKS) one(view);
}
