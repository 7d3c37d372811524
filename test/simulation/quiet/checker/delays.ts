import { AFTER_FAULT_MS } from '../../incidents/checker/due.js';
import { AFTER_TROUBLE_MS } from '../../incidents/checker/timing.js';
import { remembered } from './calendar.js';
import { union } from './spans.js';

/** A page goes out, and a rule takes effect, within this. */
export const DUE_MS = 5000;

/** The times in which nothing is due: for the stack, or with a destination's id also for that. */
export class Delays {
  constructor(facts) {
    const { faults, posts, settings } = facts;
    const after = (spells, ms) => spells.map(({ from, to }) => [from, to + ms]);
    /** Those that are our own fault. */
    this.failures = union(
      faults.map(({ at }) => [at, at + AFTER_FAULT_MS]),
      after(facts.spellsOf('AWS', 'outage'), AFTER_FAULT_MS),
    );
    const ofStack = union(
      this.failures,
      after(facts.spellsOf('operator', 'rejected'), settings.recoverEverySeconds * 1000),
      // While a request hangs, the events of its batch wait.
      posts.flatMap(({ status, at, endedAt }) => (typeof status === 'number' ? [] : [[at, endedAt]])),
    );
    this.at = remembered((id) => {
      const unwell = facts.addressesOf(id).flatMap(({ name }) => facts.spellsOf(name, 'unwell'));
      return union(ofStack, after(unwell, AFTER_TROUBLE_MS));
    });
  }

  /** From when work that came at `time` has had five seconds without trouble. */
  clear(time, id) {
    return this.at(id).reduce((at, [from, to]) => (from <= at + DUE_MS ? Math.max(at, to) : at), time);
  }

  /** The earliest at which work that was done at `time` can have come. */
  since(time, id) {
    const start = (at, [from, to]) => (from <= time && at <= to ? Math.min(at, from - DUE_MS) : at);
    return this.at(id).reduceRight(start, time - DUE_MS);
  }

  /** By when it is done. */
  by(time, id) {
    return this.clear(time, id) + DUE_MS;
  }
}
