import { chance } from '../clock.js';

/** What a seed may have, and how often. Each has only some, so that none hides the rest. */
const ODDS = {
  route: 0.5,
  fallback: 0.5,
  /** A chat whose pace is so slow that it gets digests. */
  digests: 0.15,
  dozens: 0.04,
  /** The same jobs, sent to two destinations. */
  twins: 0.2,
  /** The same jobs, sent to a route's target and, a while later, to the route. */
  lag: 0.12,
  /** Two evaluators that share an `eventId`. */
  rivals: 0.2,
  alertmanager: 0.25,
  prometheus: 0.25,
  heartbeat: 0.1,
  /** An operator resolves alerts. */
  byHand: 0.3,
  /** An alert that fits no rule of its route. */
  unrouted: 0.1,
  tests: 0.15,
  bareResolves: 0.2,
  /** Edits of an address, a key or a service. */
  moves: 0.35,
  /** Edits to an address that never answers. */
  typos: 0.1,
  /** Edits of rules and fallbacks. */
  rewiring: 0.35,
  /** Edits between destination and route. */
  flips: 0.2,
  mutes: 0.25,
  moods: 0.6,
  /** One event's resolves always get a 500. */
  badResolves: 0.25,
  faults: 0.25,
  outage: 0.12,
  quiet: 0.15,
};

export function anyTraits() {
  const has = Object.fromEntries(Object.entries(ODDS).map(([name, odds]) => [name, chance(odds)]));
  // Months of beats or resends would cost too much.
  has.prometheus &&= !has.quiet;
  has.heartbeat &&= !has.quiet;
  // These matter most together.
  has.route ||= has.dozens || has.lag;
  has.outage ||= (has.heartbeat && chance(0.4)) || (has.prometheus && chance(0.3));
  has.digests ||= has.flips && chance(0.15);
  return has;
}
