import { openDisplays } from './displays.js';
import { hasExactJobs, openerOf } from './facts.js';
import { firingsOf, hasOneWay, targetsOf, waysOf } from './ways.js';

const isFiring = ({ jobs }) => jobs.at(-1)?.state === 'ALERT';

/** For when all has long been well. */
export function checkEnd(facts) {
  for (const [promise, text] of loose(facts)) facts.broke(promise, text);
}

/** Where what is open differs from what is firing, as `[promise, text]`. */
export function loose(facts) {
  const open = openDisplays(facts);
  const leftOpen = open.filter((display) => !display.isGone && !mayBeOpen(facts, display));
  return [
    ...leftOpen.map(({ name, firings }) => ['closed', `${name} is left open by ${firings.at(-1).name}`]),
    ...[...facts.streams.values()].filter(isFiring).flatMap((stream) => unheard(facts, stream, open)),
  ];
}

/** While an event may still be firing at a destination, so may its former addresses and older messages. */
function mayBeOpen(facts, { address, firings }) {
  return facts
    .streamsOf(firings[0].stream.eventId)
    .filter(isFiring)
    .some((stream) => placesOf(facts, stream).includes(address.destination));
}

/** The destinations that a stream's open incident may keep open. */
function placesOf(facts, stream) {
  const firings = stream.jobs.slice(stream.jobs.findLastIndex(({ state }) => state === 'OK') + 1);
  // A route passes each resolve on. A destination may cancel one, and then still owes it to all that it had told.
  const hasFlipped = stream.entries.some(
    (id) => new Set(facts.inForce(id).map(({ rules }) => !rules)).size > 1,
  );
  if (hasFlipped || stream.source === 'prometheus')
    return [...stream.entries, ...waysOf(facts, stream, firingsOf(stream))];
  return waysOf(facts, stream, firings, firings[0].startedAt);
}

/** A firing is open at all the targets of some rules that were in force since, and they have heard its last word. */
function unheard(facts, stream, open) {
  const job = stream.jobs.at(-1);
  const since = facts.isShared(stream) || stream.source ? 0 : openerOf(stream, job).startedAt;
  const problemAt = (id) => {
    const addresses = facts.addressesOf(id, since);
    const heard = stream.posts.filter(
      (post) => post.isAccepted && post.job === job && post.state === 'ALERT' && post.to === id,
    );
    const name = `${stream.name}#${job.index}`;
    if (heard.length === 0 && !facts.isShared(stream) && hasExactJobs(stream))
      return ['kept', `${name} never reached ${id}`];
    if (
      !open.some(
        ({ address, firings }) => addresses.includes(address) && firings[0].stream.eventId === stream.eventId,
      )
    )
      return ['closed', `${name} is firing, and nothing is open at ${id}`];
    if (
      job.isNew &&
      hasExactJobs(stream) &&
      hasOneWay(facts, stream, id) &&
      heard.every(({ form }) => form === 'edit')
    )
      return ['kept', `${name} is a new incident, and pinged nobody at ${id}`];
  };
  // A firing within a lease joins the open incident, and goes nowhere.
  const sentAt = stream.source === 'prometheus' ? 0 : job.startedAt;
  return stream.entries.flatMap((entry) => {
    const byVersion = facts
      .inForce(entry, sentAt)
      .map((version) => targetsOf(entry, version, job).map(problemAt).filter(Boolean));
    return byVersion.some(({ length }) => length === 0) ? [] : byVersion.at(-1);
  });
}
