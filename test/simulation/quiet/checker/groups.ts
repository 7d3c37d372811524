import { remembered } from './calendar.js';
import { DUE_MS } from './delays.js';
import { firingsOf, incidentOf, resolveOf } from './jobs.js';
import { longestMs, targetsOf } from './options.js';
import { touches } from './spans.js';

export const LONE = 'lone';
export const isSenders = (key) => key.startsWith('sender');

/** The alert groups in which each firing may be at a destination. A *key* names one, or is `LONE`. */
export class Groups {
  #view;
  #keys = remembered((job) => remembered((id) => this.#keysOf(job, id)));
  #members = remembered((id) =>
    remembered((key) =>
      this.#view.facts.alerts
        .flatMap(firingsOf)
        .filter((job) => targetsOf(this.#view.facts, job).includes(id) && this.keys(job, id).includes(key)),
    ),
  );

  constructor(view) {
    this.#view = view;
  }

  keys(job, id) {
    return this.#keys(job.opener)(id);
  }

  mayBeGrouped(job, id) {
    return this.keys(job, id).some((key) => key !== LONE);
  }

  /** Those that fit all that a request names. A group of one reads like a lone alert, so at Slack it may be either. */
  keysIn({ named, to, event, address }) {
    const isGroup = address.kind === 'bot' ? named.length > 1 || undefined : event.startsWith('alert-group/');
    return this.keys(named[0].job, to).filter(
      (key) => (key === LONE) !== isGroup && named.every(({ job }) => this.keys(job, to).includes(key)),
    );
  }

  /** The firings that may be in any of these groups at some time. */
  members(keys, id) {
    return keys.filter((key) => key !== LONE).flatMap(this.#members(id));
  }

  /** The latest at which a resolve has had its wait. */
  waitedBy(resolve, id) {
    const { delays, options } = this.#view;
    const takenAt = delays.clear(resolve.acceptedAt, id);
    const all = options.between(incidentOf(resolve), id, resolve.startedAt, takenAt + DUE_MS);
    return delays.clear(takenAt + longestMs(all, 'holdResolveSeconds'), id);
  }

  /** Whether a destination may have had a firing's incident as open at some time between `from` and `to`. */
  mayFire(job, id, from, to) {
    const resolve = resolveOf(job);
    return job.startedAt <= to && (!resolve || from < this.waitedBy(resolve, id) + DUE_MS);
  }

  /** Whether `holdResolveSeconds` may have made a firing's incident one with the last. */
  mayGoOn({ opener: { last, startedAt } }, id) {
    if (!last) return false;
    const waitedBy = this.waitedBy(last, id);
    return waitedBy > this.#view.delays.clear(last.acceptedAt, id) && startedAt < waitedBy + DUE_MS;
  }

  /** An incident keeps the grouping that it began with, which is settled by the time that it is first named. */
  #keysOf(opener, id) {
    const { facts, delays, shown, options } = this.#view;
    const first = shown.taken(id).find(({ named }) => named.some(({ job }) => job.opener === opener));
    const own = incidentOf(opener).flatMap((job) =>
      options
        .phases(job, id)
        .filter(
          ({ known }) =>
            job.startedAt <= (first?.at ?? Infinity) && touches(known, job.startedAt, first?.at ?? Infinity),
        )
        .map((phase) => keyOf(job, phase)),
    );
    // After an edit, one whose message comes again may have gone out alone.
    const [from, to] = [opener.startedAt, first?.at ?? Infinity];
    const isInDoubt =
      touches(delays.failures, from, to) && facts.wasSaved([id, opener.alert.entry], from - DUE_MS, to);
    return [
      ...new Set([
        ...own,
        ...(isInDoubt ? [LONE] : []),
        ...(this.mayGoOn(opener, id) ? this.keys(opener.last, id) : []),
      ]),
    ];
  }
}

function keyOf({ alert: { labels }, severity }, { options: { groupBy }, rule }) {
  if (groupBy === 'sender') return `sender ${labels.alertname}`;
  if (groupBy[0] === '...') return LONE;
  const values = { ...labels, severity };
  return [`rule ${rule}`, ...groupBy.flatMap((name) => (values[name] ? `${name}=${values[name]}` : []))].join(
    ' ',
  );
}
