import { isKnownDelivered } from '../../checker/facts.js';
import { hasExactJobs, openerOf } from './facts.js';

/** Between a receiver's answer and the time that a worker notes for it. */
const NOTED_MS = 1000;

/** Holds a firing alert's `told` against what receivers took. `isSure` says that the list has its sender's last word. */
export function checkTold(facts, streams, { alertId, told }, isSure, isEnd) {
  const [stream] = streams;
  // Where an alert has several entries or senders, its incident in the list may span several of theirs.
  const isOneIncident =
    isSure &&
    hasExactJobs(stream) &&
    stream.entries.length === 1 &&
    !(stream.source && facts.faults.length > 0);
  const first = isOneIncident ? openerOf(stream, stream.jobs.at(-1)).index : 0;
  const taken = streams.flatMap(({ posts }) => posts).filter(({ isAccepted }) => isAccepted);
  const firings = taken.filter(({ state }) => state === 'ALERT');
  const pages = firings.filter(({ job }) => job.index >= first);
  // Where the last incident's resolve never arrived, the alert has joined that incident, which began with an earlier page.
  const isOpen = (page) =>
    !taken.some(
      ({ to, state, job }) =>
        to === page.to && state === 'OK' && job.index > page.job.index && job.index < first,
    );
  const open = firings.filter(isOpen);
  for (const { destinationId: id, outcome, at } of told) {
    const isTaken = open.some(({ to, endedAt }) => to === id && Math.abs(at - endedAt) <= NOTED_MS);
    if (facts.addressesOf(id).length === 0) facts.broke('told', `${alertId} names the route ${id}`);
    else if (outcome === 'delivered' && !isTaken)
      facts.broke('told', `${id} took no page for ${alertId} at ${at.toISOString()}`);
  }
  if (!isEnd) return;
  const delivered = told.filter(({ outcome }) => outcome === 'delivered');
  if (delivered.length === 0 && pages.some(isKnownDelivered))
    facts.broke('told', `${alertId} shows nobody as told`);
  for (const { to, endedAt, name } of isOneIncident ? pages.filter(isKnownDelivered) : [])
    if (!delivered.some(({ destinationId, at }) => destinationId === to && at <= endedAt + NOTED_MS))
      facts.broke('told', `${alertId} does not show that ${name} was taken`);
}
