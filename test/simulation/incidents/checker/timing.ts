import { isRefusal } from '../../checker/facts.js';
import { AFTER_FAULT_MS } from './due.js';
import { getsAll, hasOneWay } from './ways.js';

const FIRST_ATTEMPT_MS = 5000;
/** The longest wait of a notification's own schedule, and the 20 s that may follow an outage. */
export const AFTER_TROUBLE_MS = 95_000;

/** A stream's last word is on time at the present address, whatever former addresses and failed resolves do. */
export function checkOnTime(facts) {
  for (const stream of facts.streams.values()) {
    const job = stream.jobs.at(-1);
    if (!job?.acceptedAt || facts.isShared(stream)) continue;
    // A resolve is dropped where a mute or a doubt kept its firing back.
    if (job.state === 'OK' && (stream.hasBadResolves || stream.source || facts.wasMuted(stream))) continue;
    for (const id of facts.versions.keys()) {
      if (!getsAll(facts, stream, id) || (job.state === 'OK' && !hasOneWay(facts, stream, id))) continue;
      const addresses = facts.addressesOf(id, job.startedAt);
      const arrival = stream.posts.find(
        (post) => post.job === job && post.isAccepted && addresses.includes(post.address),
      );
      if ((arrival?.at ?? Date.now()) > deadlineOf(facts, stream, job, id))
        facts.broke('on time', `${stream.name}#${job.index} ${job.state} is late at ${id}`);
    }
  }
}

function deadlineOf(facts, stream, job, id) {
  const versions = facts.inForce(id);
  const isRefused = facts.posts.some((post) => post.to === id && isRefusal(post));
  if (isRefused || versions.some(({ isPaced }) => isPaced) || facts.deaths() >= 3) return Infinity;
  const faults = stream.source
    ? facts.faults
    : [id, ...stream.entries].flatMap((destination) =>
        facts.faultsOf({ destination, eventId: stream.eventId }),
      );
  const wasPresent = ({ to, address, at }) =>
    facts.inForce(to, at, at).some((version) => version.address === address);
  const troubleEnds = [
    ...faults.map(({ at }) => at + AFTER_FAULT_MS),
    ...facts.spellsOf('AWS', 'outage').map(({ to }) => to + AFTER_FAULT_MS),
    ...facts.mutes.filter(({ alertId }) => alertId === stream.eventId).map(({ to }) => to),
    // An address counts only for as long as it is the present one.
    ...versions.flatMap(({ address, to }) =>
      address.isDead ? to : facts.spellsOf(address.name, 'unwell').map((spell) => Math.min(spell.to, to)),
    ),
    // Events that share an `eventId` wait for each other's requests.
    ...[...stream.posts, ...facts.tests]
      .filter((post) => typeof post.status !== 'number' && wasPresent(post))
      .map(({ endedAt }) => endedAt),
  ];
  const dueAt = job.acceptedAt + (job.waitsMs ?? 0);
  const isAtOnce = troubleEnds.length === 0 && job.isNew;
  return Math.max(dueAt, ...troubleEnds) + (isAtOnce ? FIRST_ATTEMPT_MS : AFTER_TROUBLE_MS);
}
