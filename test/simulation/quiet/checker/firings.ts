import { SEVERITIES } from '../../checker/listed.js';
import { FALLBACK } from '../destinations.js';
import { targetsOf, valuesOf } from './options.js';
import { covers, span, union, without } from './spans.js';

export const isWorse = (one, other) => SEVERITIES.indexOf(one.severity) < SEVERITIES.indexOf(other.severity);
export const firingsOf = ({ jobs }) => jobs.filter(({ state }) => state === 'ALERT');

/** When a firing was its sender's last word, and nothing can have held it at a destination. */
export function freeAt({ holds }, job, id) {
  return without(span(job.acceptedAt, job.next?.startedAt ?? Date.now()), holds.may(job, id));
}

/** Each firing is told in time, unless a rule held it. */
export function checkTold(view) {
  const { facts, delays, shown } = view;
  for (const job of facts.alerts.flatMap(firingsOf))
    for (const id of targetsOf(facts, job))
      for (const [from, to] of freeAt(view, job, id)) {
        const due = delays.by(from, id);
        if (due >= to) continue;
        const heard = shown.firing(job.alert, id, due)?.job;
        if (!heard || isWorse(job, heard) || !standsFor(view, heard, job, id))
          facts.broke('told', `${job.name} was due at ${id} by ${facts.timeOf(due)}`);
      }
}

/** An earlier incident's page stands for a new one only if `holdResolveSeconds` may have joined them. */
function standsFor({ facts, delays }, heard, job, id) {
  const { opener } = job;
  if (heard.opener === opener) return true;
  const resolve = opener.last;
  const takenAt = delays.by(resolve.acceptedAt, id);
  const firings = job.alert.jobs.slice(heard.index, resolve.index).filter(({ state }) => state === 'ALERT');
  return valuesOf(facts, firings, id, 'holdResolveSeconds', resolve.startedAt, takenAt).some(
    (seconds) => opener.startedAt < takenAt + seconds * 1000,
  );
}

/** No firing goes out while a rule holds it, nor where no rule sends it. */
export function checkHeld(view) {
  const { facts, holds, shown } = view;
  for (const { named, to, at, name } of facts.posts)
    for (const { job } of named.filter(({ isFiring }) => isFiring)) {
      const targets = targetsOf(facts, job);
      const isKnown = (id) => shown.firing(job.alert, id, at - 1) !== undefined;
      const heldAt = (id) =>
        union(
          ...holds.reasons(job, id).map(({ sure, isFirstWait }) => (isFirstWait && isKnown(id) ? [] : sure)),
        );
      if (to === FALLBACK.id) {
        if (targets.every((id) => covers(heldAt(id), job.startedAt, at)))
          facts.broke('held', `${job.name} was held, and is in ${name}`);
      } else if (!targets.includes(to)) facts.broke('route', `no rule sends ${job.name} in ${name}`);
      else if (covers(heldAt(to), at)) facts.broke('held', `${job.name} was held, and is in ${name}`);
    }
}
