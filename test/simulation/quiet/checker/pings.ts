import { isKnownDelivered } from '../../checker/facts.js';
import { DUE_MS } from './delays.js';
import { isSenders, LONE } from './groups.js';
import { firingIn, firingsOf, isPing, isWorse, mayBeCut, resolveOf } from './jobs.js';
import { asInterval, asReminder, asSet, shortestMs } from './options.js';
import { mayBeUnsent, ownersOf } from './resolves.js';
import { covers } from './spans.js';

/** An Alertmanager's unchanged alert is its reminder after this. */
const REPEAT_AFTER_MS = 3_600_000;

/** Nobody is pinged more often than the options allow. */
export function checkPings(view) {
  const { facts, shown } = view;
  for (const id of facts.targets()) {
    const incidents = new Map();
    for (const post of shown.sent(id)) {
      const earlier = incidents.get(post.event) ?? [];
      incidents.set(post.event, post.state === 'OK' ? [] : [...earlier, post]);
      if (post.state === 'OK' || !isPing(post)) continue;
      // A retry is no new ping.
      const others = earlier.filter((one) => one.key !== post.key);
      const problem = others.length === 0 ? tooEarly(view, post) : tooOften(view, post, others);
      if (problem) facts.broke('quiet', `${post.name} ${problem}`);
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

function tooOften(view, post, earlier) {
  const { delays, groups, holds, options } = view;
  const { to: id, at } = post;
  const last = earlier.findLast(isPing);
  if (!last || isInDoubt(view, earlier, last, at) || isEscalation(view, post, earlier, last))
    return undefined;
  const [keys, since] = [groups.keysIn(post), delays.since(last.at, id)];
  const all = options.between(ownersOf(view, post), id, since, at);
  const remindedAt = delays.since((keys.includes(LONE) ? last : lastSeen(earlier)).at, id);
  const isReminder = at >= remindedAt + shortestMs(all, 'remindSeconds', asReminder);
  // A message that was late names members whose own ping is still to come.
  const mayAnnounce =
    since < last.at - DUE_MS &&
    !keys.includes(LONE) &&
    post.named.some(({ job }) => job.opener.startedAt > since);
  if (!mayAnnounce && isMereRepeat(post, last, keys, all)) {
    if (!isReminder) return 'says nothing new, and no reminder is due';
    const isHeld = (job) =>
      covers(holds.sure(job, id), delays.since(at, id), at) && !(job.next?.startedAt < at);
    if (firingIn(post).every(isHeld)) return 'reminds of alerts that are all held';
  }
  if (keys.includes(LONE) || keys.some(isSenders)) return undefined;
  if (isLastWord(view, post, earlier)) return undefined;
  // Only an interval that is set slows reminders.
  const intervalMs = shortestMs(all, 'groupIntervalSeconds', isReminder ? asSet : asInterval);
  return at < since + intervalMs && 'is within the interval';
}

/** A group that has ended, and whose resolve may go to nobody, names at once the members that nobody has heard of. */
function isLastWord(view, post, earlier) {
  const heard = earlier
    .filter(isPing)
    .flatMap(firingIn)
    .map(({ opener }) => opener);
  const members = firingIn(post);
  return (
    post.unnamed === 0 &&
    members.every((job) => resolveOf(job)?.startedAt <= post.at) &&
    members.some(({ opener }) => !heard.includes(opener)) &&
    mayBeUnsent(view, post, post.at)
  );
}

/** Whether the last ping may not count: its outcome is not known, its address is new or old, or its incident has ended in silence. */
function isInDoubt(view, earlier, last, at) {
  const index = earlier.indexOf(last);
  return (
    !earlier.slice(index).every(isKnownDelivered) ||
    view.facts.hasMoved(earlier[index - 1] ?? last, at) ||
    mayBeUnsent(view, last, at)
  );
}

/** A member that was more severe pings, though it is no longer by the time of the message. */
function isEscalation({ delays, groups }, post, earlier, last) {
  // Its own edit comes just before a reply, and has its severity.
  const shown = earlier.findLast((one) => isPing(one) || one.severity !== post.severity);
  const since = delays.since(last.at, post.to);
  const wasWorse = (job) => job.startedAt <= post.at && job.next?.startedAt > since && isWorse(job, shown);
  const members = groups.keysIn(post).includes(LONE) ? [] : post.named;
  return isWorse(post, shown) || members.some(({ job }) => firingsOf(job.alert).some(wasWorse));
}

function hasSameNames(post, other) {
  const isInOther = ({ job, isFiring }) =>
    other.named.some((one) => one.job === job && one.isFiring === isFiring);
  return post.named.every(isInOther) && post.unnamed === other.unnamed;
}

/** The last of a group's messages that was surely a ping. One that only tells a program of resolves puts no reminder off. */
function lastSeen(earlier) {
  const taken = earlier.filter((one) => isPing(one) && one.isAccepted);
  const pings = taken.filter(({ key }, index) => key !== taken[index - 1]?.key);
  return pings.findLast((post, index) => {
    const known = pings
      .slice(0, index)
      .flatMap(firingIn)
      .map(({ opener }) => opener);
    const hasNewMember = firingIn(post).some(({ opener }) => !known.includes(opener));
    return index === 0 || hasNewMember || (post.unnamed === 0 && hasSameNames(post, pings[index - 1]));
  });
}

/** Whether nothing but `remindSeconds` can be the reason for a ping. */
function isMereRepeat(post, last, keys, all) {
  const isReminding = all.every(({ remindSeconds }) => remindSeconds > 0);
  const maySenderRemind = ({ alert, startedAt }) =>
    alert.source === 'alertmanager' && post.at >= startedAt + REPEAT_AFTER_MS;
  const mayHaveRejoined = post.named.some(({ job }) => job.alert.gaps.length > 0);
  if (mayHaveRejoined || mayBeCut(post) || (!isReminding && firingIn(post).some(maySenderRemind)))
    return false;
  const isLoneAndReminding = isReminding && keys.every((key) => key === LONE);
  return isLoneAndReminding
    ? post.named[0].job.opener === last.named[0].job.opener
    : hasSameNames(post, last);
}
