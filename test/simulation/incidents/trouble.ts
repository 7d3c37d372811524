import { sleep } from '../../../functions/util/timers.js';
import { between, chance, pick } from '../clock.js';
import { MOODS } from '../endpoints.js';
import { outage } from '../outage.js';

/** Edits, mutes and receivers' outages, for one act. */
export async function meddle(stack, lengthMs) {
  const { facts, has, destinations, endpoints } = stack;
  const used = [...facts.streams.values()].flatMap(({ entries }) => entries);
  const moods = MOODS.filter((mood) => mood === 503 || chance(0.4));
  const actions = {
    moves: (id) => destinations.move(id),
    typos: (id) => destinations.mistype(id),
    rewiring: (id) => destinations.rewire(id),
    moods(id) {
      const { name } = facts.present(id).address ?? facts.present('chat').address;
      endpoints.setMood(name, endpoints.moods.get(name) && chance(0.6) ? undefined : pick(moods));
    },
    mutes: (id) => mute(stack, pick([...facts.streams.values()]), id, lengthMs),
  };
  const chosen = Object.keys(actions).filter((name) => has[name]);
  const longestMs = lengthMs / (1 + chosen.length);
  for (const endsAt = Date.now() + lengthMs; chosen.length > 0 && Date.now() < endsAt; ) {
    await actions[pick(chosen)](
      pick(['pager', 'chat', 'chat', ...used, ...(has.flips ? ['front', 'front'] : [])]),
    );
    await sleep(between(1, longestMs));
  }
  await destinations.correctTypos();
}

/** Mutes a stream's event, mostly at one destination alone. */
export async function mute({ admin, facts }, { eventId: alertId }, id, longestMs) {
  const [destinationId, until] = [chance(0.7) ? id : undefined, Date.now() + between(5000, longestMs)];
  facts.mutes.push({ destinationId, alertId, from: Date.now(), to: until });
  facts.note(`mute ${alertId} at ${destinationId ?? 'all'} for ${until - Date.now()} ms`);
  await admin.mute({ destinationId, match: { alertId }, until });
}

/** Turns a destination into a route or back, in the middle of an act. Mostly once, so that incidents end in the new form. */
export async function flip({ facts, destinations, endpoints }, lengthMs) {
  const { address, fallbackId } = facts.present('front');
  // A common reason: it is down, and its fallback has been getting its firings.
  if (fallbackId && chance(0.6)) endpoints.setMood(address.name, 404);
  await sleep(lengthMs / 6);
  do await sleep(between(1, lengthMs / 4)).then(() => destinations.flip());
  while (chance(0.3));
}

export async function outageAndLeases(stack, lengthMs) {
  const { facts } = stack;
  await outage(stack, lengthMs);
  // Each sender has a whole lease again.
  for (const { leaseMs } of facts.streams.values()) if (leaseMs) facts.lookAt(Date.now() + leaseMs - 1);
}
