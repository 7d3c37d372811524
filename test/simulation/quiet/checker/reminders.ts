import { DUE_MS } from './delays.js';
import { LONE } from './groups.js';
import { firingIn, incidentOf, isPing } from './jobs.js';
import { asReminder, asSet, longestMs, targetsOf } from './options.js';
import { ownersOf } from './resolves.js';
import { freeAt } from './told.js';

/** No reminder is late. */
export function checkReminders(view) {
  for (const id of view.facts.targets())
    for (const post of view.shown.taken(id))
      if (post.state === 'ALERT' && isPing(post)) checkFollowed(view, post);
}

/** While any of its alerts fires and is not held, another ping follows this one. */
function checkFollowed(view, post) {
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
    const intervalEnd = isLone ? 0 : spokeAt + longestMs(all, 'groupIntervalSeconds', asSet);
    const remindAt = Math.max(start, at + longestMs(all, 'remindSeconds', asReminder), intervalEnd);
    const due = free
      .map(([from, to]) => [delays.by(Math.max(from, remindAt), id), to])
      .find(([by, to]) => by < Math.min(to, next));
    if (due) return facts.broke('reminded', `a reminder of ${post.name} was due by ${facts.timeOf(due[0])}`);
  }
}
