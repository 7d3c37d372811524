import { SEVERITIES } from '../checker/listed.js';

const wordOf = ({ state, severity }) => (state === 'OK' ? 'resolved' : `firing as ${severity}`);

/** What each host has acted on: the first request with each key, of those that it took. */
function heardAt({ posts }, host) {
  const taken = posts.filter(({ to, isAccepted }) => to === host && isAccepted);
  return taken.filter((post) => post === taken.find(({ key }) => key === post.key));
}

/** In the end, an event that is over is open nowhere, and one that fires was last heard of as it is. */
export function checkLastWords(facts) {
  const { jobs, posts, arrivals } = facts;
  const job = jobs.at(-1);
  const taken = posts.filter(({ isAccepted }) => isAccepted);
  // A slower way's firing is sent, late as it is. Only a milder one is then followed by the last again.
  const late = jobs.filter(
    ({ title, state, severity }) =>
      arrivals.indexOf(title) > arrivals.indexOf(job.title) &&
      state === 'ALERT' &&
      SEVERITIES.indexOf(severity) <= SEVERITIES.indexOf(job.severity),
  );
  const words = [job, ...(job.state === 'ALERT' ? late : [])].map(wordOf);
  // A firing that was delivered before an edit stays where it is.
  const lastFiring = taken.findLast(({ to, payload }) => payload.state === 'ALERT' && to !== 'backup');
  for (const host of new Set((job.state === 'OK' ? taken : [lastFiring]).map((post) => post?.to))) {
    const last = heardAt(facts, host).at(-1);
    if (!last || !words.includes(wordOf(last.payload)))
      facts.broke('closed', `${host} ends on ${last?.title}, but the event is ${wordOf(job)}`);
  }
  // A resolve of another way may stand for the last.
  const isNeeded = late.length === 0 && (job.state === 'ALERT' || !facts.hasManyWays);
  if (!taken.some(({ title }) => title === job.title || !isNeeded))
    facts.broke('kept', `${job.title} never arrived`);
}
