import { parseSettings } from '../../functions/contract/api/settings.js';
import { AlertpostAdmin, SqsNotificationDispatcher } from '../../functions/index.js';
import { sleep } from '../../functions/util/timers.js';
import { destination, evaluate, FALLBACK, meddle } from './actors.js';
import { Facts, SECRET } from './checker/facts.js';
import { checkFeedback, checkHealth } from './checker/health.js';
import { checkKept, checkVisible, isDropped } from './checker/kept.js';
import { checkListed } from './checker/listed.js';
import { checkRequest } from './checker/requests.js';
import { checkFallbackEnd, checkFallbackOnTime, checkOnTime } from './checker/timing.js';
import { between, chance, inVirtualTime, pick } from './clock.js';
import { simulateIncidents } from './incidents/scenario.js';
import { World } from './world.js';

const STORMS_MS = [25_000, 25_000, 40_000, 40_000, 150_000];
/** How long the product has to mend itself before the operator helps. */
const UNAIDED_MS = 200_000;
const CALM_MS = 1_500_000;
const PARKED_MS = 7_200_000;
const QUIET_MS = 100_000;
const LONGEST_DELAY_MS = 900_000;
const DESTINATIONS = ['backup', 'chat', 'pager', 'steady'];
const LANES = [
  ['pager', 'e1', 'a1'],
  ['pager', 'e2', 'a1'],
  ['pager', 'shared', 'a2'],
  ['chat', 'shared', 'a2'],
  ['chat', 'e3', 'a3'],
  ['steady', 'e4', 'a4'],
];
/** With these a circuit can open, and a batch is a crowd. */
const MORE_LANES = ['e5', 'e6', 'e7', 'e8'].map((eventId) => ['pager', eventId, 'a5']);

/** On Slack at this rate, three that are due make a digest. */
const LIMITS = [
  { pager: { rateLimit: { count: 1, perSeconds: 2 } } },
  { pager: { rateLimit: { count: 1, perSeconds: 11 }, service: 'slack' } },
];

/** A storm of faults, then calm. It returns the broken promises, and what happened. Even seeds are about incidents. */
export function simulate(seed) {
  if (seed % 2 === 0) return simulateIncidents(seed);
  return inVirtualTime(seed, async () => {
    const settings = parseSettings({
      retryForSeconds: pick([20, 90, 3600, 3600]),
      failureLimit: 6,
      autoDisable: chance(0.25),
    });
    const [world, facts] = [new World(settings), new Facts(settings)];
    const { config } = world.process({ isReliable: true });
    const stack = {
      world,
      facts,
      admin: new AlertpostAdmin(config),
      dispatcher: new SqsNotificationDispatcher(config),
    };
    facts.extras = pick([{}, {}, {}, ...LIMITS]);
    for (const id of DESTINATIONS) await stack.admin.putDestination(destination(id, facts));
    const lanes = [
      ...LANES.filter(() => chance(0.75)),
      ...(chance(facts.extras.pager?.service ? 0.7 : 0.2) ? MORE_LANES : []),
    ].map(([id, eventId, alertId]) => Object.assign(facts.lane(id, eventId), { alertId }));
    const stopWatching = watch(stack);
    void world.runRecover();

    world.faultRate = pick([0, 0, 0.005, 0.03]);
    world.queues.timers.duplicateRate = pick([0, 0.1]);
    world.deliver.shortBatchRate = pick([0, 0.3]);
    world.tables.pageSize = pick([3, Infinity]);
    if (chance(0.15)) Object.assign(facts.lane('chat', 'e3'), { alwaysFails: true, everFailsAlone: true });
    if (facts.lane('chat', 'e3').alwaysFails && settings.autoDisable) facts.begin('mayAutoDisable', 'chat');
    world.receivers.answer = ({ to, payload }) =>
      facts.lanes.get(`${to}/${payload.eventId}`)?.alwaysFails ? 500 : 200;
    facts.note(
      `settings ${JSON.stringify([settings.retryForSeconds, settings.autoDisable, world.faultRate, facts.extras])}`,
    );
    const endsAt = Date.now() + pick(STORMS_MS);
    await Promise.all([
      ...lanes.map((lane) => evaluate(world, facts, lane, endsAt)),
      meddle(world, facts, endsAt),
    ]);

    await calm(stack, stopWatching);
    await checkEnd(stack);
    return facts;
  });
}

/** Has the checker watch the world. Returns a function that stops its rounds. */
function watch({ world, facts, admin, dispatcher }) {
  world.onOutput = (where, text) => text.includes(SECRET) && facts.broke('secrets', `one reached ${where}`);
  world.onFault = (invocation) => facts.faulted(invocation);
  world.receivers.onPost = (request) => {
    for (const post of facts.posted(request)) checkRequest(facts, post);
  };
  let isOver = false;
  const every = async (mostMs, check) => {
    for (await sleep(between(1, mostMs)); !isOver; await sleep(between(1, mostMs))) await check();
  };
  void every(5000, () => {
    checkOnTime(facts);
    checkFallbackOnTime(facts, FALLBACK);
  });
  void every(60_000, async () => {
    await checkFeedback(facts, dispatcher);
    await checkVisible(facts, admin, [world.queues.queue, world.queues.dead]);
    for (const id of DESTINATIONS) await checkHealth(facts, admin, id);
  });
  return () => {
    isOver = true;
  };
}

/** The manual asks for it after a refused message, and after one that may have killed its worker three times. */
function needsSaving(facts, id) {
  const hasKilled = (lane) => lane.destination === id && facts.deaths(facts.faultsOf(lane)) >= 3;
  return facts.postsTo(id).some(({ status }) => status === 400) || [...facts.lanes.values()].some(hasKilled);
}

async function calm({ world, facts, admin }, stopWatching) {
  facts.note('calm');
  world.faultRate = 0;
  world.receivers.moods.clear();
  const { queue, dead, timers } = world.queues;
  /** Returns whether the workers have had nothing to do for longer than any retry waits. */
  const rest = async (mostMs) => {
    for (const until = Date.now() + mostMs; Date.now() < until; ) {
      const { invocations } = world.deliver;
      if (dead.messages.length > 0) await admin.redrive();
      await sleep(QUIET_MS);
      if (world.deliver.invocations === invocations && queue.messages.length + dead.messages.length === 0)
        return true;
    }
    return false;
  };
  for (const id of DESTINATIONS) {
    facts.end('unwell', id);
    // An `enable` that was rejected may have been saved, and have woken nothing.
    if ((await admin.health(id)).disabledReason === 'manual' || facts.had(id, ['disabled'], Date.now()))
      await admin.enable(id).finally(facts.begin('enable', id));
    facts.end('disabled', id);
  }
  await rest(UNAIDED_MS);

  facts.note('the operator mends what needs it');
  if (facts.lane('chat', 'e3').alwaysFails) facts.begin('unwell', 'chat')();
  facts.lane('chat', 'e3').alwaysFails = false;
  for (const id of DESTINATIONS.filter((one) => needsSaving(facts, one)))
    await admin.putDestination(destination(id, facts)).then(facts.begin('mended', id));
  if (facts.had('chat', ['absent'], 0)) await admin.replay('chat').finally(facts.begin('replay', 'chat'));
  if (!(await rest(CALM_MS))) facts.broke('bounded', 'the workers never came to rest');
  stopWatching();
  if (facts.problems.length > 0) return;
  // One that was parked for failing alone is tried after twice as long each time.
  const isOwed = (lane) => {
    const tries = lane.posts.filter(({ index }) => index === lane.jobs.length - 1);
    if (lane.jobs.length === 0 || tries.some(({ status }) => status === 200)) return false;
    // A discard may fail, and misses what is still in the queue.
    const discards = facts.spellsOf(lane.destination, 'discard');
    const hasOutlived = tries.some(({ at }) => discards.every(({ from }) => from < at));
    return hasOutlived || !isDropped(facts, lane, lane.jobs.at(-1));
  };
  for (const until = Date.now() + PARKED_MS; Date.now() < until && [...facts.lanes.values()].some(isOwed); )
    await sleep(QUIET_MS).then(() => rest(CALM_MS));
  // A crash, or a digest that claims a pending list first, can leave a lane entry behind, which keeps its scheduler looking.
  if (facts.faults.length > 0 || facts.extras.pager?.service) return;
  await sleep(LONGEST_DELAY_MS);
  if (timers.messages.length > 0) facts.broke('bounded', 'a scheduler goes on with nothing held');
}

async function checkEnd({ world, facts, admin, dispatcher }) {
  checkKept(facts);
  checkListed(facts, await admin.alerts());
  checkFallbackEnd(facts, FALLBACK);
  if (world.deliver.stoppedAsLoop + world.schedule.stoppedAsLoop > 0)
    facts.broke('on time', 'Lambda stopped a chain of invocations');
  if ((await admin.queueDepth()).inFlight > 0) facts.broke('kept', 'something is still waiting');
  for (const id of DESTINATIONS) await checkHealth(facts, admin, id);
  for (const alertId of new Set([...facts.lanes.values()].flatMap((lane) => lane.alertId ?? []))) {
    await dispatcher.drainDeliveryFailures(alertId);
    if ((await dispatcher.drainDeliveryFailures(alertId)).length > 0)
      facts.broke('feedback', `${alertId} never cleared`);
  }
}
