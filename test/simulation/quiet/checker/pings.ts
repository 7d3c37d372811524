import { isKnownDelivered } from '../../checker/facts.js';
import { FALLBACK } from '../destinations.js';
import { DUE_MS } from './delays.js';
import { isSenders, LONE } from './groups.js';
import { firingIn, firingsOf, incidentOf, isPing, isWorse } from './jobs.js';
import { asInterval, asReminder, longestMs, shortestMs, targetsOf } from './options.js';
import { mayBeUnsent, ownersOf } from './resolves.js';
import { covers } from './spans.js';
import { freeAt } from './told.js';

/** An Alertmanager's unchanged alert is its reminder after this. */
const REPEAT_AFTER_MS = 3_600_000;

/** Nobody is pinged more often than the options allow, and no reminder is late. */
export function checkPings(view) {
  const { facts, shown } = view;
  for (const id of facts.versions.keys()) {
    const incidents = new Map();
    for (const post of id === FALLBACK.id ? [] : shown.sent(id)) {
      const earlier = incidents.get(post.event) ?? [];
      incidents.set(post.event, post.state === 'OK' ? [] : [...earlier, post]);
      if (post.state === 'OK' || !isPing(post)) continue;
      // A retry is no new ping.
      const others = earlier.filter((one) => one.key !== post.key);
      const problem = others.length === 0 ? tooEarly(view, post) : tooOften(view, post, others);
      if (problem) facts.broke('quiet', `${post.name} ${problem}`);
      if (post.isAccepted) checkReminded(view, post);
    }
  }
}

function tooEarly(view, post) {
  const { groups, options } = view;
  const keys = groups.keysIn(post);
  if (keys.length === 0 || keys.includes(LONE)) return undefined;
  const openedAt = Math.min(...post.named.map(({ job }) => job.alert.jobs[0].startedAt));
  const waitMs = shortestMs(
    options.between(ownersOf(view, post), post.to, openedAt, post.at),
    'groupWaitSeconds',
  );
  const hasSpoken = view.shown
    .sent(post.to)
    .some((one) => one.at < post.at && groups.keysIn(one).some((key) => keys.includes(key)));
  return !hasSpoken && post.at < openedAt + waitMs && 'did not wait for its group';
}

const sameNames = (a, b) =>
  a.named.every(({ job, isFiring }) => b.named.some((one) => one.job === job && one.isFiring === isFiring)) &&
  a.unnamed === b.unnamed;

function tooOften(view, post, earlier) {
  const { facts, delays, groups, holds, options } = view;
  const { to: id, at } = post;
  const last = earlier.findLast(isPing);
  // Its own edit comes just before a reply, and has its severity.
  const shown = earlier.findLast((one) => isPing(one) || one.severity !== post.severity);
  const isSure = last && earlier.slice(earlier.indexOf(last)).every(isKnownDelivered);
  if (
    !isSure ||
    facts.hasMoved(earlier[earlier.indexOf(last) - 1] ?? last, at) ||
    isWorse(post, shown) ||
    mayBeUnsent(view, last, at)
  )
    return undefined;
  const keys = groups.keysIn(post);
  const since = delays.since(last.at, id);
  // A member that was more severe pings, though it is no longer by the time of the message.
  const wasWorse = (job) => job.startedAt <= at && (job.next?.startedAt ?? 0) > since && isWorse(job, shown);
  if (!keys.includes(LONE) && post.named.some(({ job }) => firingsOf(job.alert).some(wasWorse)))
    return undefined;
  const all = options.between(ownersOf(view, post), id, since, at);
  const remindMs = shortestMs(all, 'remindSeconds', asReminder);
  const isNewAt = (one, index, pings) =>
    index === 0 ||
    firingIn(one).some(
      (job) =>
        !pings.slice(0, index).some((other) => firingIn(other).some(({ opener }) => opener === job.opener)),
    );
  const isSame = (one, index, pings) => index > 0 && sameNames(one, pings[index - 1]) && one.unnamed === 0;
  // A program's messages about resolves put no reminder off.
  const pings = earlier.filter((one) => isPing(one) && one.isAccepted);
  const reminded = keys.includes(LONE) ? last : pings.findLast((...one) => isNewAt(...one) || isSame(...one));
  const isReminder = at >= delays.since(reminded.at, id) + remindMs;
  const isRepeat = firingIn(post).some(
    ({ alert, startedAt }) => alert.source === 'alertmanager' && at >= startedAt + REPEAT_AFTER_MS,
  );
  const hasGaps = post.named.some(({ job }) => job.alert.gaps.length > 0);
  const isReminding = all.every(({ remindSeconds }) => remindSeconds > 0);
  const isOneIncident = post.named.every(({ job }) =>
    last.named.some((one) => one.job.opener === job.opener),
  );
  const hasNoNews =
    isReminding && keys.every((key) => key === LONE)
      ? isOneIncident
      : sameNames(post, last) && post.named.length < 30;
  if (hasNoNews && !isReminder && !hasGaps && !(isRepeat && !isReminding))
    return 'says nothing new, and no reminder is due';
  const isHeld = (job) =>
    covers(holds.sure(job, id), delays.since(at, id), at) && !(job.next?.startedAt < at);
  if (hasNoNews && !hasGaps && !isRepeat && firingIn(post).every(isHeld))
    return 'reminds of alerts that are all held';
  if (keys.includes(LONE) || keys.some(isSenders)) return undefined;
  // Only an interval that is set slows reminders.
  const intervalMs = shortestMs(
    all,
    'groupIntervalSeconds',
    isReminder ? (seconds = 0) => seconds : asInterval,
  );
  return at < since + intervalMs && 'is within the interval';
}

/** While any of its alerts fires and is not held, another ping follows this one. */
function checkReminded(view, post) {
  const { facts, delays, groups, options, shown } = view;
  const { to: id, event, at } = post;
  const later = shown.taken(id).filter((one) => one.event === event && one.at > at);
  const next = later.find(isPing)?.at ?? Date.now();
  const isLone = groups.keysIn(post).every((key) => key === LONE);
  const edits = [...facts.versions.values()].flat().map(({ to }) => to + DUE_MS);
  const free = firingIn(post)
    .flatMap(incidentOf)
    .flatMap((job) => (targetsOf(facts, job).includes(id) ? freeAt(view, job, id) : []));
  // An alert on its own that had no reminders gets them from its next firing.
  const mayLack = options
    .between(ownersOf(view, post), id, delays.since(at, id))
    .some(({ remindSeconds }) => !remindSeconds);
  if (mayLack && groups.keysIn(post).includes(LONE)) return;
  for (const start of [at, ...edits.filter((time) => at < time && time < next)]) {
    const all = options.between(ownersOf(view, post), id, start);
    const spokeAt = later.findLast((one) => one.at < next - 1000)?.at ?? at;
    const intervalEnd = isLone
      ? 0
      : spokeAt + longestMs(all, 'groupIntervalSeconds', (seconds = 0) => seconds);
    const remindAt = Math.max(start, at + longestMs(all, 'remindSeconds', asReminder), intervalEnd);
    const due = free
      .map(([from, to]) => [delays.by(Math.max(from, remindAt), id), to])
      .find(([by, to]) => by < Math.min(to, next));
    if (due) return facts.broke('reminded', `a reminder of ${post.name} was due by ${facts.timeOf(due[0])}`);
  }
}
