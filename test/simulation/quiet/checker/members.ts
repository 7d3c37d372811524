import { LONE } from './groups.js';
import { firingIn, isPing, isWorse } from './jobs.js';
import { touches } from './spans.js';

/** A message has the alerts that belong together, counts them right, and has the severity of the worst. */
export function checkMembers(view) {
  const { facts, shown } = view;
  for (const id of facts.targets())
    for (const post of shown.sent(id)) {
      const problem = !isResolveInDoubt(view, post) && problemOf(view, post);
      if (problem) facts.broke('grouped', `${post.name} ${problem}`);
    }
}

/** After a failure, a route passes on the resolve of a firing that it held, and no group knows of that. */
function isResolveInDoubt({ facts, delays, holds }, { state, named, at }) {
  const { opener } = named[0].job;
  const hasFailed = touches(delays.failures, opener.startedAt, at);
  const wasNamed = facts.posts.some((post) => firingIn(post).some((job) => job.opener === opener));
  return state === 'OK' && hasFailed && !wasNamed && holds.mayBeAtRoute(opener, opener.startedAt, at);
}

function problemOf({ delays, groups, shown }, post) {
  const { to: id, at, event, unnamed } = post;
  const keys = groups.keysIn(post);
  if (keys.length === 0) return 'is not grouped as its options say';
  if (post.state === 'OK' || keys.includes(LONE)) return undefined;
  const [firing, since] = [firingIn(post), delays.since(at, id)];
  if (firing.some((job) => isWorse(job, post))) return 'is less severe than a member';
  if (new Set(post.named.map(({ job }) => job.alert)).size < post.named.length) return 'names an alert twice';
  const earlier = shown.taken(id).filter((one) => one.at < since && isPing(one));
  // One that came and went is announced as firing, once each time that it joins.
  const wasAnnounced = ({ opener }) =>
    earlier.some((one) => firingIn(one).some((job) => job.opener === opener));
  const isLive = (job) => groups.mayFire(job, id, since, at);
  const goesOn = (job) =>
    isLive(job) || groups.members(keys, id).some((one) => one.alert === job.alert && isLive(one));
  const stale = firing.find((job) => !goesOn(job) && wasAnnounced(job) && job.alert.gaps.length === 0);
  if (stale) return `still has ${stale.name} as firing`;
  const possible = new Set([...firing, ...groups.members(keys, id).filter(isLive)].map(({ alert }) => alert));
  if (unnamed < 0 || (firing.length + unnamed > possible.size && firing.some(isLive)))
    return `counts ${firing.length + unnamed} as firing`;
  const isTwin = (other) => other.event !== event && `${groups.keysIn(other)}` === `${keys}`;
  if (keys.length === 1 && post.address.kind !== 'bot' && shown.open(id, at).some(isTwin))
    return 'is a second group for the same labels';
}
