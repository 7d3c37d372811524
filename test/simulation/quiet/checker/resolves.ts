import { isKnownDelivered } from '../../checker/facts.js';
import { FALLBACK } from '../destinations.js';
import { DUE_MS } from './delays.js';
import { isSenders, LONE } from './groups.js';
import { firingIn, firingsOf, incidentOf, isPing, isWorse } from './jobs.js';
import { asInterval, longestMs, shortestMs, targetsOf } from './options.js';
import { covers, touches } from './spans.js';
import { CURRENT_MS } from './told.js';

export function checkResolves(view) {
  const { facts, delays, groups } = view;
  const placesOf = (job) => new Set(incidentOf(job).flatMap((firing) => targetsOf(facts, firing)));
  for (const { jobs, gaps } of facts.alerts) {
    for (const resolve of jobs.filter(({ state }) => state === 'OK'))
      for (const id of placesOf(resolve)) {
        checkOnTime(view, resolve, id, groups.waitedBy(resolve, id));
        checkWait(view, resolve, id);
        checkWanted(view, resolve, id);
      }
    for (const gap of gaps)
      for (const id of placesOf(gap.last))
        if (!groups.keys(gap.last, id).includes(LONE))
          checkOnTime(view, gap, id, delays.clear(gap.acceptedAt, id));
  }
}

/** The firings whose options a request goes by. */
export function ownersOf({ groups }, post) {
  const keys = post.to === FALLBACK.id ? [] : groups.keysIn(post);
  return [
    ...post.named.flatMap(({ job }) =>
      firingsOf(job.alert).filter(({ index }) => index >= job.index || index === job.index - 1),
    ),
    ...groups.members(keys, post.to),
  ];
}

/** Whether `sendResolved: false` may have kept back the resolve of a request, by a given time. */
export function mayBeUnsent(view, post, at) {
  const mayBeOff = (from, to) =>
    view.options.between(ownersOf(view, post), post.to, from, to).some(({ sendResolved }) => !sendResolved);
  const since = view.delays.since(post.at, post.to);
  // A group's resolve goes by the options that it was made with, however long it then waits.
  const mayBeGroup = post.to !== FALLBACK.id && view.groups.keysIn(post).some((key) => key !== LONE);
  return mayBeOff(since, post.at) && (mayBeGroup || mayBeOff(post.at, at));
}

/** Nothing holds a resolve but its own wait, which was over at `from`, and a group that goes on. */
function checkOnTime(view, end, id, from) {
  const { facts, delays, shown } = view;
  const first = shown.firing(end.alert, id, from + DUE_MS)?.post;
  const due = first && dueOf(view, end, first, from);
  const post = due < (end.next?.startedAt ?? Date.now()) && shown.firing(end.alert, id, due)?.post;
  // A member that came and went is announced just before its group's resolve.
  if (post && delays.by(post.at, id) <= due && (shown.isEditable(post, due) || !mayBeUnsent(view, post, due)))
    facts.broke('closed', `${end.name} was due at ${id} by ${facts.timeOf(due)}`);
}

function dueOf({ delays, groups, holds, options, shown }, end, post, from) {
  const { to: id, event, address } = post;
  const keys = groups.keysIn(post).filter((key) => key !== LONE);
  if (keys.length === 0) return delays.by(from, id);
  const members = groups.members(keys, id);
  const all = options.between(members, id, end.startedAt);
  const gatheredAt = from + (keys.some(isSenders) ? longestMs(all, 'groupWaitSeconds') : 0);
  const due = delays.by(gatheredAt, id);
  const others = members.filter(
    (job) => job.alert !== end.alert && groups.mayFire(job, id, end.startedAt, due),
  );
  if (others.length === 0) return due;
  if (shown.isEditable(post, due + CURRENT_MS)) return delays.by(gatheredAt + CURRENT_MS - DUE_MS, id);
  const areHeld = others.every((job) => touches(holds.may(job, id), from, due));
  // People are not pinged for each member that resolves. A program hears of it, and so do those whose sender says so.
  const isHeard = address.kind === 'generic' || (address.kind !== 'bot' && keys.every(isSenders) && !areHeld);
  if (!isHeard || all.some(({ sendResolved }) => !sendResolved)) return Infinity;
  const last = shown
    .sent(id)
    .findLast((one) => one.event === event && delays.since(one.at, id) <= from + DUE_MS);
  return Math.max(due, delays.by(last.at + longestMs(all, 'groupIntervalSeconds', asInterval), id));
}

/** A resolve waits for its time, and nobody hears of a firing that cancels it. */
function checkWait({ facts, delays, holds, options, shown }, resolve, id) {
  const { alert, last, next, startedAt } = resolve;
  const { job, post } = shown.firing(alert, id, startedAt) ?? {};
  if (job !== last || !isKnownDelivered(post) || post.endedAt >= startedAt) return;
  const until = startedAt + shortestMs(options.between([last], id, startedAt), 'holdResolveSeconds');
  if (facts.hasMoved(post, until) || touches(delays.failures, post.at, until)) return;
  const cancelledAt = next && delays.by(next.acceptedAt);
  const isCancelled =
    cancelledAt < until && !isWorse(next, last) && !holds.mayBeAtRoute(next, next.startedAt, cancelledAt);
  const mayRemind = options.between([last], id, startedAt).some(({ remindSeconds }) => remindSeconds > 0);
  for (const { named, at, name } of facts.postsTo(id))
    for (const { job, isFiring } of named) {
      const isEarly = at < Math.min(until, next && isWorse(next, last) ? next.startedAt : Infinity);
      if (job === resolve && isEarly) facts.broke('quiet', `${resolve.name} did not wait for ${name}`);
      // A reminder shows the latest firing.
      if (isCancelled && (isFiring ? job === next && !mayRemind : job === resolve))
        facts.broke('quiet', `${job.name} is only a flap, and is in ${name}`);
    }
}

/** Nobody is pinged for a resolve with `sendResolved: false`, nor for that of a firing which was held all along. */
function checkWanted(view, resolve, id) {
  const { facts, delays, holds, options } = view;
  const ping = facts
    .postsTo(id)
    .findLast((post) => isPing(post) && post.named.some(({ job }) => job === resolve));
  // A firing whose message comes again counts as sent.
  if (!ping || touches(delays.failures, 0, ping.at)) return;
  const earlier = firingsOf(resolve.alert).filter(({ startedAt }) => startedAt < ping.at);
  const all = options.between([...earlier, ...ownersOf(view, ping)], id, 0, ping.at);
  if (ping.state === 'OK' && !all.some(({ sendResolved }) => sendResolved))
    facts.broke('quiet', `${resolve.name} is not wanted, and is in ${ping.name}`);
  const wasSent = facts.posts.some(
    (post) => [id, FALLBACK.id].includes(post.to) && firingIn(post).some((job) => earlier.includes(job)),
  );
  const wasHeld = (job) => covers(holds.sure(job, id), job.startedAt, ping.at);
  if (!wasSent && earlier.every(wasHeld))
    facts.broke('quiet', `${resolve.name} ends what nobody was told of, and is in ${ping.name}`);
}
