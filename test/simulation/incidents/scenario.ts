import { parseSettings } from '../../../functions/contract/api/settings.js';
import { AlertpostAdmin } from '../../../functions/index.js';
import { sleep } from '../../../functions/util/timers.js';
import { between, chance, inVirtualTime, pick } from '../clock.js';
import { Endpoints } from '../endpoints.js';
import { intakeOf } from '../intake.js';
import { World } from '../world.js';
import { checkEnd, loose } from './checker/closed.js';
import { IncidentFacts } from './checker/facts.js';
import { checkCounts, checkList, hasOpenLeases } from './checker/list.js';
import { checkRequests } from './checker/requests.js';
import { checkOnTime } from './checker/timing.js';
import { Destinations, NOWHERE } from './destinations.js';
import { isBadResolve } from './said.js';
import { createSenders } from './senders.js';
import { anyTraits } from './traits.js';
import { flip, meddle, outageAndLeases } from './trouble.js';

const DAY_MS = 86_400_000;
const ACTS_MS = [30_000, 60_000, 120_000];
/** Longer than any deadline, and than a doubtful firing waits. */
const ROUND_MS = 180_000;
/** Enough for a former address, which is tried every ten minutes, and for several tries of what is parked. */
const MOST_ROUNDS = 15;

/** Incidents that come by many ways, while the ways change under them. It returns the same as `simulate`. */
export function simulateIncidents(seed) {
  return inVirtualTime(seed, async () => {
    const settings = parseSettings({});
    const [world, facts, has] = [new World(settings), new IncidentFacts(settings), anyTraits()];
    const { config } = world.process({ isReliable: true });
    const admin = new AlertpostAdmin(config);
    const endpoints = new Endpoints(facts, (request) => isBadResolve(facts, request));
    const destinations = new Destinations({ admin, facts, has });
    const stack = {
      world,
      facts,
      has,
      admin,
      endpoints,
      destinations,
      intake: intakeOf({ world, config, admin }),
    };
    facts.note(`traits ${Object.keys(has).filter((name) => has[name])}`);
    world.onFault = (invocation) => facts.faulted(invocation);
    world.receivers.answer = (request) => endpoints.answer(request);
    world.receivers.onPost = (request) => facts.posted(request);
    facts.lookAt = (at) =>
      at > Date.now() && sleep(at - Date.now()).then(async () => checkList(facts, await admin.alerts()));
    world.queues.timers.duplicateRate = pick([0, 0.1]);
    await destinations.create();
    const senders = await createSenders(stack);
    void world.runRecover();

    await act(stack, senders);
    if (has.quiet && facts.problems.length === 0) {
      const days = pick([31, 45, between(60, 360)]);
      facts.note(`${days} quiet days`);
      await world.keepQuiet(days * DAY_MS);
      if (chance(0.7)) world.tables.deleteExpired();
      await act(stack, senders);
    }
    checkRequests(facts);
    return facts;
  });
}

async function act(stack, senders) {
  const { world, facts, has, admin, endpoints } = stack;
  const lengthMs = pick(ACTS_MS);
  for (const ms of [lengthMs, lengthMs, 5 * lengthMs, 5 * lengthMs])
    facts.lookAt(Date.now() + between(1, ms));
  world.faultRate = has.faults ? pick([0.005, 0.03]) : 0;
  await Promise.all([
    ...senders.map((play) => play(lengthMs)),
    meddle(stack, lengthMs).then(async () => {
      await sleep(between(0, lengthMs));
      for (const name of endpoints.moods.keys()) endpoints.setMood(name);
    }),
    has.flips && flip(stack, lengthMs),
    has.outage && outageAndLeases(stack, lengthMs),
  ]);
  world.faultRate = 0;
  await sleep(ROUND_MS);
  checkOnTime(facts);
  for (const stream of facts.streams.values()) stream.hasBadResolves = false;
  await settle(stack);
  checkEnd(facts);
  const alerts = await admin.alerts();
  checkList(facts, alerts, true);
  checkCounts(facts, alerts, (await admin.status()).alerts);
}

/** Waits until nothing is held and the receivers show what they should, or for as long as that may take. */
async function settle({ world, facts, admin, destinations }) {
  const isHeld = ({ id, waiting, parked }) => id !== NOWHERE && waiting + parked > 0;
  let held = [];
  for (let round = 0; round < MOST_ROUNDS; round++) {
    held = (await admin.status()).destinations.filter(isHeld);
    const isIdle = held.length + world.queues.queue.messages.length === 0 && !hasOpenLeases(facts);
    if (isIdle && loose(facts).length === 0) return;
    // The manual asks an operator to save a destination whose notification has killed three workers.
    for (const { id, parked } of round === 0 ? held : [])
      if (parked > 0 && facts.deaths() >= 3) await destinations.saveAgain(id);
    await sleep(ROUND_MS);
  }
  for (const { id } of held)
    if (!facts.addressesOf(id).some(({ isDead }) => isDead))
      facts.broke('kept', `${id} still holds something`);
}
