import { isKnownDelivered } from '../../checker/facts.js';
import { listedBy } from './due.js';
import { EDIT_MS, openerOf } from './facts.js';
import { firingsOf, sendsAll, waysOf } from './ways.js';

// For a stream that goes to a destination, and a while later to a route that sends it there too.

/** Whether all of a stream comes to a destination by both ways, and nothing else of its event does. */
function comesTwice(facts, stream, id) {
  return (
    !facts.isShared(stream) &&
    stream.entries.every((entry) => sendsAll(facts, stream, entry, id)) &&
    waysOf(facts, stream, firingsOf(stream)).filter((to) => to === id).length === 2
  );
}

/** A new incident follows a try at the last one's resolve, though the route has yet to bring that. */
export function checkNewIncident(facts, { stream, job, to, name }, earlier) {
  const last = earlier.at(-1);
  if (!last || last.state === 'OK' || !comesTwice(facts, stream, to)) return;
  // A resolve for an address that has been left is cancelled by a new firing there.
  if (facts.addressesOf(to).length > 1 || !isKnownDelivered(last)) return;
  if (openerOf(stream, last.job).index < openerOf(stream, job).index)
    facts.broke('kept', `${name} is a new incident, and joined that of #${last.job.index}`);
}

/** While the route still fires, the resolve goes only if a page can follow it. */
export function checkNotEarly(facts, { stream, job, to, at, name }) {
  if (job.lastEntryAt <= at || !comesTwice(facts, stream, to) || facts.faults.length > 0) return;
  // A route passes a firing on as soon as it would list it.
  const routedBy = listedBy(facts, stream)(openerOf(stream, job).acceptedAt);
  const mutes = facts.mutes.filter(({ alertId }) => alertId === stream.eventId);
  const wasRouteMuted = mutes.some(({ destinationId, from }) => destinationId !== to && from <= routedBy);
  const isMuted = ({ startedAt }) =>
    mutes.some(
      (mute) => (mute.destinationId ?? to) === to && mute.from + EDIT_MS <= startedAt && mute.to > at,
    );
  const next = firingsOf(stream).filter(({ index, startedAt }) => index > job.index && startedAt <= at);
  if (routedBy <= job.startedAt && !wasRouteMuted && next.every(isMuted))
    facts.broke('closed', `${name} came while the route still fired, and no page could follow it`);
}
