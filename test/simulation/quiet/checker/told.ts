import { DUE_MS } from './delays.js';
import { isSenders, LONE } from './groups.js';
import { firingIn, firingsOf, isPing, isWorse, mayBeCut } from './jobs.js';
import { asInterval, longestMs, targetsOf } from './options.js';
import { span, union, without } from './spans.js';

/** A message that can be edited shows a change within this. */
export const CURRENT_MS = 10_000;

/** When a firing was its sender's last word, and nothing can have kept it from a destination. */
export function freeAt({ holds, groups }, job, id) {
  const gaps = groups.mayBeGrouped(job, id) ? job.alert.gaps : [];
  return without(
    span(job.acceptedAt, job.next?.startedAt ?? Date.now()),
    holds.may(job, id),
    union(gaps.map(({ startedAt, next }) => [startedAt, next?.acceptedAt ?? Infinity])),
  );
}

/** Each firing is named or counted to its destination in time, unless a rule held it. */
export function checkTold(view) {
  const { facts, delays, groups } = view;
  const debts = [];
  for (const job of facts.alerts.flatMap(firingsOf))
    for (const id of targetsOf(facts, job))
      for (const [from, to] of freeAt(view, job, id)) {
        if (delays.by(from, id) >= to) continue;
        const isLone = !groups.mayBeGrouped(job, id);
        debts.push({ job, id, isLone, due: isLone ? delays.by(from, id) : announcedBy(view, job, id, from) });
        if (!isLone) debts.push(...editOf(view, job, id, from));
      }
  for (const debt of debts)
    if (debt.due < Date.now() && !isNamed(view, debt) && !isCounted(view, debt, debts))
      facts.broke('told', `${debt.job.name} was due at ${debt.id} by ${facts.timeOf(debt.due)}`);
}

/** The requests of the groups that a firing may be in. */
function postsOf({ shown, groups }, job, id) {
  const keys = groups.keys(job, id).filter((key) => key !== LONE);
  return shown.sent(id).filter((post) => groups.keysIn(post).some((key) => keys.includes(key)));
}

/** A new group has its wait. One that has spoken has its interval, unless this is worse than what it showed, or its sender's news. */
function announcedBy(view, job, id, from) {
  const { delays, groups, options } = view;
  const keys = groups.keys(job, id);
  const all = options.between(groups.members(keys, id), id, from);
  const gatheredBy = delays.by(delays.clear(from, id) + longestMs(all, 'groupWaitSeconds'), id);
  const isNews = keys.every(isSenders) && from === job.acceptedAt && delays.clear(from, id) === from;
  const before = postsOf(view, job, id).filter(({ at }) => delays.since(at, id) <= delays.by(from, id));
  const waits = [...new Set(before.map(({ event }) => event))].map((event) => {
    const posts = before.filter((post) => post.event === event);
    const shown = posts.slice(
      Math.max(
        0,
        posts.findLastIndex(({ at }) => at < job.startedAt),
      ),
    );
    const last = shown.findLast(({ state }) => state === 'ALERT');
    if (isNews || !last || shown.every((post) => isWorse(job, post))) return 0;
    // An edit puts off no ping.
    const { at } = posts.findLast((post) => post.state === 'ALERT' && isPing(post)) ?? last;
    return delays.by(at + longestMs(all, 'groupIntervalSeconds', asInterval), id);
  });
  return Math.max(gatheredBy, ...waits);
}

function editOf(view, job, id, from) {
  const { delays, groups, options, shown } = view;
  const keys = groups.keys(job, id);
  const gatherMs = longestMs(options.between(groups.members(keys, id), id, from), 'groupWaitSeconds');
  const editedAt =
    delays.clear(from, id) + Math.max(CURRENT_MS - DUE_MS, keys.some(isSenders) ? gatherMs : 0);
  const due = delays.by(editedAt, id);
  const posts = postsOf(view, job, id).filter(({ at, isAccepted }) => isAccepted && at <= due);
  const since = posts.findLastIndex(({ at }) => at < from);
  const isOpen = (post) =>
    post.state === 'ALERT' && groups.keysIn(post).length === 1 && shown.isEditable(post, due);
  return keys.length === 1 && since >= 0 && posts.slice(since).every(isOpen)
    ? [{ job, id, due, isEdit: true }]
    : [];
}

/** Whether nothing can have ended a firing by a given time. */
function lasts({ groups }, { job, id }, at) {
  const gaps = groups.mayBeGrouped(job, id) ? job.alert.gaps : [];
  return [job.next, ...gaps].every(
    (one) => !one || one.startedAt > at || one.next?.acceptedAt < job.startedAt,
  );
}

function isNamed(view, debt) {
  const { groups, shown } = view;
  const { job, id, due, isLone, isEdit } = debt;
  // An earlier incident's page stands for a new one only if nobody was to hear of the resolve between them.
  const standsFor = (heard, one = job) =>
    heard.index >= one.opener.index || (groups.mayGoOn(one, id) && standsFor(heard, one.opener.last));
  const counts = (post) =>
    post.unnamed > 0 && post.at >= job.opener.startedAt && postsOf(view, job, id).includes(post);
  const names = (post) =>
    post.named.some((one) => one.job.alert === job.alert && standsFor(one.job)) || counts(post);
  const wasNamed = shown.taken(id).some((post) => post.at <= due && (isEdit || isPing(post)) && names(post));
  if (!isLone && !lasts(view, debt, due)) return wasNamed;
  const firing = shown.firing(job.alert, id, due);
  return wasNamed && firing && standsFor(firing.job) && !isWorse(job, firing.post);
}

/** A message that has no room for all must count at least those that are due. */
function isCounted(view, debt, debts) {
  const { groups, shown } = view;
  const { job, id, due } = debt;
  const posts = postsOf(view, job, id);
  if (!lasts(view, debt, due)) return posts.some(mayBeCut);
  const open = shown.open(id, due).filter((post) => posts.includes(post));
  const isDue = (other) =>
    other.id === id &&
    other.due <= due &&
    lasts(view, other, due) &&
    groups.keys(other.job, id).every((key) => key !== LONE && groups.keys(job, id).includes(key));
  const count = open.reduce((sum, post) => sum + firingIn(post).length + post.unnamed, 0);
  return (
    open.some((post) => post.unnamed > 0 && !isWorse(job, post)) &&
    count >= new Set(debts.filter(isDue).map((other) => other.job.alert)).size
  );
}
