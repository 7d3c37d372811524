import { FALLBACK } from '../destinations.js';
import { firingIn } from './jobs.js';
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
    const missing = firingIn(post).find((job) => isFree(job) && !shown.firing(job.alert, FALLBACK.id, due));
    if (missing) facts.broke('fallback', `${missing.name} was due there by ${facts.timeOf(due)}`);
  }
}
