import { isKnownDelivered } from '../../checker/facts.js';
import { FALLBACK } from '../destinations.js';
import { DUE_MS } from './delays.js';
import { firingsOf, isWorse } from './firings.js';
import { targetsOf, valuesOf } from './options.js';
import { covers, touches } from './spans.js';

const incidentOf = ({ alert, opener }) => firingsOf(alert).filter((job) => job.opener === opener);

export function checkResolves(view) {
  const { facts } = view;
  for (const resolve of facts.alerts.flatMap(({ jobs }) => jobs).filter(({ state }) => state === 'OK'))
    for (const id of new Set(incidentOf(resolve).flatMap((job) => targetsOf(facts, job)))) {
      checkOnTime(view, resolve, id);
      checkWait(view, resolve, id);
      checkWanted(view, resolve, id);
    }
}

/** Whether `sendResolved: false` may have kept a resolve from a destination that was sent these requests for the firing. */
export function mayBeUnsent({ facts }, firing, id, to) {
  const mayBeOff = (jobs, from, until) =>
    valuesOf(facts, jobs, id, 'sendResolved', from, until).includes(false);
  const since = firingsOf(firing.job.alert).filter(({ index }) => index >= firing.job.index);
  return (
    mayBeOff([firing.job], firing.post.at - DUE_MS, firing.post.at) && mayBeOff(since, firing.post.at, to)
  );
}

/** Nothing holds a resolve but `holdResolveSeconds`. */
function checkOnTime(view, resolve, id) {
  const { facts, delays, shown } = view;
  const takenAt = delays.clear(resolve.acceptedAt, id);
  const waits = valuesOf(
    facts,
    incidentOf(resolve),
    id,
    'holdResolveSeconds',
    resolve.startedAt,
    takenAt + DUE_MS,
  );
  const due = delays.by(takenAt + 1000 * Math.max(...waits.map((seconds = 0) => seconds)), id);
  const firing = due < (resolve.next?.startedAt ?? Date.now()) && shown.firing(resolve.alert, id, due);
  if (firing && !mayBeUnsent(view, firing, id, due))
    facts.broke('closed', `${resolve.name} was due at ${id} by ${facts.timeOf(due)}`);
}

/** A resolve waits for its time, and nobody hears of a firing that cancels it. */
function checkWait({ facts, delays, holds, shown }, resolve, id) {
  const { alert, last, next, startedAt } = resolve;
  const { job, post } = shown.firing(alert, id, startedAt) ?? {};
  if (job !== last || !isKnownDelivered(post) || post.endedAt >= startedAt) return;
  const waits = valuesOf(facts, [last], id, 'holdResolveSeconds', startedAt, Infinity);
  const until = startedAt + 1000 * Math.min(...waits.map((seconds = 0) => seconds));
  const hasMoved = facts.versions
    .get(id)
    .some(({ from, address }) => address !== post.address && from < until && from > post.at - DUE_MS);
  if (hasMoved || touches(delays.failures, post.at, until)) return;
  const cancelledAt = next && delays.by(next.acceptedAt);
  const isCancelled =
    cancelledAt < until && !isWorse(next, last) && !holds.mayBeAtRoute(next, next.startedAt, cancelledAt);
  for (const { named, at, name } of facts.postsTo(id))
    for (const { job, isFiring } of named) {
      const isEarly = at < Math.min(until, next && isWorse(next, last) ? next.startedAt : Infinity);
      if (job === resolve && isEarly) facts.broke('quiet', `${resolve.name} did not wait for ${name}`);
      if (isCancelled && job === (isFiring ? next : resolve))
        facts.broke('quiet', `${job.name} is only a flap, and is in ${name}`);
    }
}

/** Nobody is pinged for a resolve with `sendResolved: false`, nor for that of a firing which was held all along. */
function checkWanted({ facts, delays, holds }, resolve, id) {
  const isOf = ({ named }, test) => named.some(({ job, isFiring }) => test(job, isFiring));
  const ping = facts.postsTo(id).find((post) => post.form !== 'edit' && isOf(post, (job) => job === resolve));
  // A firing whose message comes again counts as sent.
  if (!ping || touches(delays.failures, 0, ping.at)) return;
  const earlier = firingsOf(resolve.alert).filter(({ startedAt }) => startedAt < ping.at);
  if (valuesOf(facts, earlier, id, 'sendResolved', 0, ping.at).every((value) => value === false))
    facts.broke('quiet', `${resolve.name} is not wanted, and is in ${ping.name}`);
  const wasSent = facts.posts.some(
    (post) =>
      [id, FALLBACK.id].includes(post.to) && isOf(post, (job, isFiring) => isFiring && earlier.includes(job)),
  );
  const wasHeld = (job) => covers(holds.sure(job, id), job.startedAt, ping.at);
  if (!wasSent && earlier.every(wasHeld))
    facts.broke('quiet', `${resolve.name} ends what nobody was told of, and is in ${ping.name}`);
}
