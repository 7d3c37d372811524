import { FALLBACK } from '../destinations.js';
import { firingIn, isWorse } from './jobs.js';
import { asInterval, longestMs } from './options.js';
import { freeAt } from './told.js';

/** What a destination fails to take goes to its fallback, a group as much as a lone alert. */
export function checkFallback(view) {
  const { facts, delays, shown } = view;
  for (const post of facts.posts) {
    const { to, at, event, status, form } = post;
    if (status === 200 || form !== 'message' || !facts.present(to).fallbackId) continue;
    const due = delays.by(at + FALLBACK.afterSeconds * 1000);
    if (shown.taken(to).some((other) => other.event === event && other.at <= due)) continue;
    const isFree = (job) => freeAt(view, job, to).some(([from, until]) => from <= at && due < until);
    const missing = firingIn(post).find(
      (job) =>
        isFree(job) && !shown.firing(job.alert, FALLBACK.id, due) && !awaitsInterval(view, post, job, due),
    );
    if (missing) facts.broke('fallback', `${missing.name} was due there by ${facts.timeOf(due)}`);
  }
}

/** A message that is late names the members that joined meanwhile. A fallback that has its group hears of them with their ping. */
function awaitsInterval({ groups, options, shown }, post, job, due) {
  const all = options.between(groups.members(groups.keysIn(post), post.to), post.to, job.startedAt);
  const intervalMs = longestMs(all, 'groupIntervalSeconds', asInterval);
  return firingIn(post).some(({ alert }) => {
    const copy = shown.firing(alert, FALLBACK.id, job.startedAt)?.post;
    return copy && !isWorse(job, copy) && due < copy.at + intervalMs;
  });
}
