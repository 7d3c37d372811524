import { SEVERITIES } from '../checker/listed.js';

const wordOf = ({ state, severity }) => (state === 'OK' ? 'resolved' : `firing as ${severity}`);

/** What each host has acted on: the first request with each key, of those that it took. */
function heardAt({ posts }, host) {
  const taken = posts.filter(({ to, isAccepted }) => to === host && isAccepted);
  return taken.filter((post) => post === taken.find(({ key }) => key === post.key));
}

/** In the end, an event that is over is open nowhere, and one that fires was last heard of as it is. */
export function checkLastWords(facts) {
  const job = facts.jobs.at(-1);
  for (const host of new Set([facts.present, ...facts.posts.map(({ to }) => to)])) {
    const last = heardAt(facts, host).at(-1);
    // A firing that was delivered before an edit stays where it is.
    const tookItLast =
      facts.posts.findLast(
        (post) => post.isAccepted && post.payload.state === 'ALERT' && post.to !== 'backup',
      )?.to === host;
    if (job.state === 'OK' ? !last : !tookItLast) continue;
    const { state, severity } = last.payload;
    // An earlier firing that only a slower way brings is sent if it is more severe.
    const isGraver = state === 'ALERT' && SEVERITIES.indexOf(severity) < SEVERITIES.indexOf(job.severity);
    if (wordOf(last.payload) !== wordOf(job) && !(facts.hasManyWays && job.state === 'ALERT' && isGraver))
      facts.broke('closed', `${host} ends on ${last.title}, but the event is ${wordOf(job)}`);
  }
  if (!facts.posts.some(({ title, isAccepted }) => (title === job.title || facts.hasManyWays) && isAccepted))
    facts.broke('kept', `${job.title} never arrived`);
}
