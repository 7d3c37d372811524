import { remembered } from './calendar.js';
import { DUE_MS } from './delays.js';
import { touches } from './spans.js';

/** The rules that take a job, as Alertmanager tries child routes. Each is `{ to, options, rule }`, with what it inherits. */
function taking(rules, job, parent = { options: {}, rule: '' }) {
  const fitting = rules.filter(({ when }) => when?.fits(job) ?? true);
  const last = fitting.findIndex((rule) => !rule.continue);
  const { muteDuring: _muted, activeDuring: _active, ...inherited } = parent.options;
  return fitting.slice(0, last < 0 ? undefined : last + 1).flatMap((one) => {
    const { to = parent.to, options } = one;
    const own = { to, options: { ...inherited, ...options }, rule: `${parent.rule}.${rules.indexOf(one)}` };
    const nested = taking(one.rules ?? [], job, own);
    return nested.length > 0 ? nested : own;
  });
}

export function targetsOf(facts, job) {
  const { rules } = facts.present(job.alert.entry);
  return rules ? [...new Set(taking(rules, job).map(({ to }) => to))] : [job.alert.entry];
}

function defaultsOf({ source }, { kind }) {
  const isPrometheus = source === 'prometheus';
  const byName = isPrometheus ? ['alertname'] : source === 'alertmanager' && 'sender';
  return {
    groupBy: (kind !== 'generic' && byName) || ['...'],
    groupWaitSeconds: 2,
    remindSeconds: isPrometheus ? 14_400 : 0,
    holdResolveSeconds: 0,
    sendResolved: true,
  };
}

/** The notify options of each firing at each destination, through all edits. */
export class Options {
  #facts;
  #known = remembered((job) => remembered((id) => this.#phases(job, id)));

  constructor(facts) {
    this.#facts = facts;
  }

  /**
   * One for each pair of a destination's and a route's version. `all` has the options of each rule that brings the firing,
   * and `options` and `rule` are the first's. They may have been `stored` at some times, and `known` to a worker at others.
   */
  phases(job, id) {
    return this.#known(job)(id);
  }

  /** The options that any of these firings may have had at some time between `from` and `to`. */
  between(jobs, id, from, to = Infinity) {
    return jobs
      .flatMap((job) => this.phases(job, id))
      .filter(({ known }) => touches(known, from, to))
      .map(({ options }) => options);
  }

  #phases(job, id) {
    const { versions } = this.#facts;
    const entry = versions.get(job.alert.entry);
    const routes = entry[0].rules ? entry : [{ rules: [], from: 0, to: Infinity }];
    return versions.get(id).flatMap((own) =>
      routes.flatMap((route) => {
        const [from, to] = [Math.max(own.from, route.from), Math.min(own.to, route.to)];
        // A worker may know one edit, and not yet an earlier one.
        if (from >= to + DUE_MS) return [];
        const rules = taking(route.rules, job).filter((rule) => rule.to === id);
        const under = { ...defaultsOf(job.alert, own.address), ...own.options };
        const all = (rules.length > 0 ? rules : [{}]).map(({ options }) => ({ ...under, ...options }));
        const [stored, known] = [from < to ? [[from, to]] : [], [[from, to + DUE_MS]]];
        return { all, options: all[0], rule: rules[0]?.rule ?? '', stored, known };
      }),
    );
  }
}

const msOf = (all, name, read = (seconds) => seconds) => all.map((options) => 1000 * read(options[name]));
export const longestMs = (...args) => Math.max(...msOf(...args));
export const shortestMs = (...args) => Math.min(...msOf(...args));
/** How to read `groupIntervalSeconds` and `remindSeconds`. */
export const asInterval = (seconds = 300) => seconds;
export const asSet = (seconds = 0) => seconds;
export const asReminder = (seconds) => seconds || Infinity;
