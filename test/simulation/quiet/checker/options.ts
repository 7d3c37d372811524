import { DUE_MS } from './delays.js';
import { touches } from './spans.js';

/** The rules that take a job, as Alertmanager tries child routes. Each is `{ to, options }`, with what it inherits. */
function taking(rules, job, parent = { options: {} }) {
  const fitting = rules.filter(({ when }) => when?.fits(job) ?? true);
  const last = fitting.findIndex((rule) => !rule.continue);
  const { muteDuring: _muted, activeDuring: _active, ...inherited } = parent.options;
  return fitting
    .slice(0, last < 0 ? undefined : last + 1)
    .flatMap(({ to = parent.to, options, rules = [] }) => {
      const own = { to, options: { ...inherited, ...options } };
      const nested = taking(rules, job, own);
      return nested.length > 0 ? nested : own;
    });
}

export function targetsOf(facts, job) {
  const { rules } = facts.present(job.alert.entry);
  return rules ? [...new Set(taking(rules, job).map(({ to }) => to))] : [job.alert.entry];
}

/**
 * The options that a firing may have had at a destination. `all` has those of each rule that brings it there, `options`
 * the first's, and `stored` says when they may have been the ones that were stored.
 */
export function phasesOf(facts, job, id) {
  const { entry } = job.alert;
  const routes = facts.present(entry).rules
    ? facts.versions.get(entry)
    : [{ rules: [], from: 0, to: Infinity }];
  return facts.versions.get(id).flatMap((own) =>
    routes.flatMap((route) => {
      const stored = [[Math.max(own.from, route.from), Math.min(own.to, route.to)]];
      // A worker may know one edit, and not yet an earlier one.
      const known = [[stored[0][0], stored[0][1] + DUE_MS]];
      if (known[0][0] >= known[0][1]) return [];
      const rules = taking(route.rules, job).filter(({ to }) => to === id);
      const all = (rules.length > 0 ? rules : [{}]).map(({ options }) => ({ ...own.options, ...options }));
      return { all, options: all[0], stored: stored.filter(([from, to]) => from < to), known };
    }),
  );
}

/** The values that an option may have had for any of these firings, at some time between `from` and `to`. */
export function valuesOf(facts, jobs, id, name, from, to) {
  return jobs
    .flatMap((job) => phasesOf(facts, job, id))
    .filter(({ known }) => touches(known, from, to))
    .map(({ options }) => options[name]);
}
