import { calendar, remembered } from './calendar.js';
import { DUE_MS } from './delays.js';
import { ALWAYS, common, covers, endLater, not, span, startLater, union, without } from './spans.js';

const DAY_MS = 86_400_000;

/**
 * The checker's own reading of what holds a firing. A *reason* is `{ kind, id, may, sure }`: when it can have held
 * the firing, and when it must have. One that `isLocal` is a destination's, and the others hold at a route too.
 */
export class Holds {
  #facts;
  #delays;
  #options;
  #fitting;
  #known = remembered((job) => remembered((id) => this.#reasons(job, id)));

  constructor({ facts, delays, options }) {
    this.#options = options;
    this.#facts = facts;
    this.#delays = delays;
    this.#fitting = calendar(facts.startedAt, Date.now());
  }

  reasons(job, id) {
    return this.#known(job)(id);
  }

  may(job, id) {
    return union(...this.reasons(job, id).map(({ may }) => may));
  }

  sure(job, id) {
    return union(...this.reasons(job, id).map(({ sure }) => sure));
  }

  /** Whether a route may have held it at some time between `from` and `to`, so that its targets knew nothing of it. */
  mayBeAtRoute(job, from, to) {
    const { entry } = job.alert;
    const holdsThere = ({ isLocal, may }) =>
      !isLocal && may.some(([start, end]) => start <= to && from < this.#delays.by(end));
    return this.#facts.present(entry).rules !== undefined && this.reasons(job, entry).some(holdsThere);
  }

  #reasons(job, id) {
    const { mutes, inhibitions } = this.#facts;
    return [
      ...mutes
        .filter(({ destinationId = id, fits }) => destinationId === id && fits(job))
        .map((mute) => ({
          kind: 'mute',
          id: mute.id,
          isLocal: Boolean(mute.destinationId),
          ...inForce(mute),
        })),
      ...(this.#facts.present(id).rules ? [] : [this.#schedule(job, id)]),
      ...inhibitions.filter(({ hold }) => hold.fits(job)).flatMap((one) => this.#inhibition(job, one)),
    ];
  }

  /** It holds only while it does for every rule that brings the firing. */
  #schedule(job, id) {
    const heldBy = ({ muteDuring = [], activeDuring = [] }) =>
      union(
        ...muteDuring.map(this.#fitting),
        activeDuring.length > 0 ? not(union(...activeDuring.map(this.#fitting))) : [],
      );
    const phases = this.#options.phases(job, id).map((one) => ({
      ...one,
      held: common(...one.all.map(heldBy)),
    }));
    return {
      kind: 'schedule',
      isLocal: true,
      may: union(...phases.map(({ stored, held }) => common(stored, held))),
      sure: without(ALWAYS, ...phases.map(({ known, held }) => common(known, endLater(not(held), DUE_MS)))),
    };
  }

  /** Two reasons: the causes, and the wait of a new symptom. */
  #inhibition(job, inhibition) {
    const { id, when, hold, equal, waitSeconds } = inhibition;
    const { alert, opener } = job;
    const [delays, waitMs, rule] = [this.#delays, waitSeconds * 1000, inForce(inhibition)];
    const causes = this.#facts.alerts
      .filter((other) => other !== alert && other.source === alert.source)
      .filter(({ labels }) => equal.every((name) => labels[name] === alert.labels[name]))
      .flatMap(({ jobs }) => jobs)
      .filter((one) => one.state === 'ALERT' && when.fits(one) && !(hold.fits(one) && when.fits(job)));
    const may = causes.map(({ startedAt, acceptedAt, next }) => {
      // A source's resends count as hearing of it.
      const believedTo = alert.source === 'evaluator' ? delays.clear(acceptedAt) + DAY_MS : Infinity;
      const endedAt = next ? delays.clear(next.acceptedAt) + waitMs : Infinity;
      return span(startedAt, next ? endedAt : believedTo);
    });
    const sure = causes.map(({ startedAt, acceptedAt, next }) => {
      const [from, to] = [delays.by(acceptedAt), Math.min(next?.startedAt ?? Infinity, startedAt + DAY_MS)];
      const waits = from < to && to === next?.startedAt && covers(rule.sure, to);
      return span(from, waits ? to + waitMs : to);
    });
    const waits = hold.fits(opener) && covers(rule.sure, opener.startedAt);
    // Causes that cannot be read hold nothing.
    const sureOf = (spans) => without(common(rule.sure, spans), delays.failures);
    return [
      { kind: 'inhibition', id, may: common(rule.may, union(...may)), sure: sureOf(union(...sure)) },
      {
        kind: 'inhibition',
        id,
        isFirstWait: true,
        may: common(
          rule.may,
          waitMs > 0 ? span(opener.startedAt, delays.clear(opener.acceptedAt) + waitMs) : [],
        ),
        sure: sureOf(waits ? span(opener.startedAt, opener.startedAt + waitMs) : []),
      },
    ];
  }
}

function inForce({ may, sure }) {
  return { may: span(...may), sure: startLater(span(...sure), DUE_MS) };
}
