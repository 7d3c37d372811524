import { isKnownDelivered } from '../../checker/facts.js';
import { DOUBTFUL_MS, failuresOf, listedBy } from './due.js';
import { hasOneWay } from './ways.js';

// A *word* is one request of one replica of Prometheus: a firing with its lease, or a resolve. Words with the same `key`
// share a lease. One whose request failed may have been taken all the same.

/** The intake may read an alert that is this old. */
const STALE_MS = 1000;

const firingsIn = ({ words }) => words.filter(({ isFiring }) => isFiring);
const resolvesIn = ({ words }, key) => words.filter((word) => !word.isFiring && word.key === key);
const byHandIn = ({ jobs }) => jobs.filter(({ isByHand }) => isByHand);

function isDoubtful({ words }, { startsAt, answeredAt }) {
  return words.some((word) => !word.isFiring && word.sentAt <= answeredAt && word.endsAt > startsAt);
}

/** The states that a stream's alert may have in the list now. */
export function leasedStates(facts, stream) {
  const [now, by] = [Date.now(), listedBy(facts, stream)];
  const shownBy = (word) =>
    by(isDoubtful(stream, word) ? by(word.answeredAt) + DOUBTFUL_MS : word.answeredAt);
  if (runsOf(facts, stream).some(({ first, to }) => shownBy(first) <= now && now < to)) return ['ALERT'];
  const failures = [
    ...failuresOf(facts, stream),
    ...facts.refusalsOf(stream).map(({ sentAt, answeredAt }) => ({ from: sentAt, to: answeredAt })),
  ].sort((a, b) => a.from - b.from);
  const runsOutAt = (word) =>
    failures.reduce(
      (at, { from, to }) => (from <= at ? Math.max(at, to + 2 * stream.leaseMs) : at),
      Math.max(word.endsAt + 2 * stream.leaseMs, isDoubtful(stream, word) ? shownBy(word) : 0),
    );
  const isOver = (word) => by(endedAt(stream, word)) <= now || by(runsOutAt(word)) <= now;
  return firingsIn(stream).every(isOver) ? ['OK'] : ['ALERT', 'OK'];
}

/** The spells in which a lease has surely run without a break, each from its `first` word. */
function runsOf(facts, stream) {
  const runs = [];
  for (const word of firingsIn(stream).filter(({ isTaken }) => isTaken)) {
    const run = runs.findLast(({ first }) => first.key === word.key);
    const to = Math.min(leaseEndOf(facts, stream, word), mayEndAt(stream, word));
    if (run && word.answeredAt < run.to) run.to = to;
    else if (word.answeredAt < to) runs.push({ first: word, to });
  }
  return runs;
}

/** After an outage of ours, a sender has a whole lease again. */
function leaseEndOf(facts, { leaseMs }, { endsAt }) {
  return facts
    .spellsOf('AWS', 'outage')
    .reduce((at, { from, to }) => (from < at ? Math.max(at, to + leaseMs) : at), endsAt);
}

/** When something was first sent that may end a firing's lease. A resolve that has been taken before ends nothing. */
function mayEndAt(stream, firing) {
  const resolves = resolvesIn(stream, firing.key);
  const known = resolves.filter(({ isTaken, answeredAt }) => isTaken && answeredAt < firing.sentAt);
  const latest = Math.max(firing.startsAt, ...known.map(({ endsAt }) => endsAt));
  const resolve = resolves.find(({ endsAt, answeredAt }) => endsAt > latest && answeredAt >= firing.sentAt);
  const byHand = byHandIn(stream).find(({ acceptedAt = Infinity }) => acceptedAt + STALE_MS >= firing.sentAt);
  return Math.min(resolve?.sentAt ?? Infinity, byHand?.startedAt ?? Infinity);
}

/** When something was taken that surely ends a firing's lease. */
function endedAt(stream, firing) {
  const resolves = resolvesIn(stream, firing.key);
  const earlier = resolves.filter(({ sentAt }) => sentAt <= firing.answeredAt);
  const latest = Math.max(firing.startsAt, ...earlier.map(({ endsAt }) => endsAt));
  const isOvertaken = ({ endsAt, answeredAt }) =>
    firingsIn(stream).some(
      (word) => word.key === firing.key && word.startsAt >= endsAt && word.sentAt <= answeredAt,
    );
  const resolve = resolves.find((word) => word.isTaken && word.endsAt > latest && !isOvertaken(word));
  const byHand = byHandIn(stream).find(({ startedAt }) => startedAt > firing.answeredAt);
  return Math.min(resolve?.answeredAt ?? Infinity, byHand?.acceptedAt ?? Infinity);
}

/** Only a firing that comes while no lease runs may ping anyone. */
export function checkResends(facts, stream) {
  const runs = runsOf(facts, stream);
  const isResend = ({ startsAt, sentAt, answeredAt }) =>
    runs.some(({ first, to }) => first.answeredAt < sentAt && answeredAt < to) &&
    // In the time that an outage has added to a lease, a new start may be a new incident.
    firingsIn(stream).some(
      (word) =>
        word.isTaken && word.answeredAt < sentAt && (word.startsAt === startsAt || answeredAt < word.endsAt),
    );
  const openings = firingsIn(stream).filter((word) => !isResend(word));
  const pings = stream.posts.filter(
    (post) =>
      post.state === 'ALERT' &&
      post.form !== 'edit' &&
      isKnownDelivered(post) &&
      hasOneWay(facts, stream, post.to),
  );
  for (const [index, { address, at, name }] of pings.entries()) {
    const count = pings.slice(0, index + 1).filter((ping) => ping.address === address).length;
    if (count > openings.filter(({ sentAt }) => sentAt < at).length)
      facts.broke('quiet', `a resend pinged with ${name}`);
  }
}
