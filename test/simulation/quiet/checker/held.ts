import { FALLBACK } from '../destinations.js';
import { LONE } from './groups.js';
import { firingIn } from './jobs.js';
import { targetsOf } from './options.js';
import { covers, union } from './spans.js';

/** No firing goes out while a rule holds it, nor where no rule sends it. One that has joined a group stays in it. */
export function checkHeld({ facts, holds, groups, shown }) {
  for (const post of facts.posts)
    for (const job of firingIn(post)) {
      const { to, at, name } = post;
      const targets = targetsOf(facts, job);
      const isKnown = (id) => groups.mayGoOn(job, id) || shown.firing(job.alert, id, at - 1) !== undefined;
      const isHeld = (id, from) => {
        const reasons = holds.reasons(job, id).filter(({ isFirstWait }) => !(isFirstWait && isKnown(id)));
        return covers(union(...reasons.map(({ sure }) => sure)), from, at);
      };
      if (to !== FALLBACK.id && !targets.includes(to))
        facts.broke('route', `no rule sends ${job.name} in ${name}`);
      else if (
        to === FALLBACK.id
          ? targets.every((id) => isHeld(id, job.startedAt))
          : isHeld(to, groups.keysIn(post).every((key) => key === LONE) ? at : job.startedAt)
      )
        facts.broke('held', `${job.name} was held, and is in ${name}`);
    }
}
