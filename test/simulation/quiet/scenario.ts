import { parseSettings } from '../../../functions/contract/api/settings.js';
import { AlertpostAdmin } from '../../../functions/index.js';
import { sleep } from '../../../functions/util/timers.js';
import { between, chance, inVirtualTime, pick } from '../clock.js';
import { Endpoints, MOODS } from '../endpoints.js';
import { intakeOf } from '../intake.js';
import { outage } from '../outage.js';
import { World } from '../world.js';
import { Alerts } from './alerts.js';
import { check } from './checker/check.js';
import { DUE_MS } from './checker/delays.js';
import { QuietFacts } from './checker/facts.js';
import { Destinations } from './destinations.js';
import { Operator } from './operator.js';
import { anyMoment } from './schedules.js';
import { anyTraits } from './traits.js';

const HOUR_MS = 3_600_000;
const INHIBITIONS = ['first', 'second'];
/** Longer than any wait that an option sets, with any deadline after it. */
const REST_MS = 480_000;

/** Alerts that are held back, grouped and announced again, while the rules change under them. It returns the same as `simulate`. */
export function simulateQuiet(seed) {
  return inVirtualTime(seed, async () => {
    const [has, moment, lengthMs] = [anyTraits(), anyMoment(), pick([90_000, 180_000, 360_000])];
    await sleep(moment.at - between(0, lengthMs) - Date.now());
    const stack = await setUp(has, moment);
    const { world, facts, alerts, endpoints } = stack;

    world.faultRate = has.faults ? pick([0.003, 0.02]) : 0;
    for (let left = 6; left > 0; left--) void sleep(between(1, 1.5 * lengthMs)).then(() => look(stack));
    await Promise.all([
      alerts.play(lengthMs),
      meddle(stack, lengthMs),
      has.moods && upset(stack, lengthMs),
      has.outage && outage(stack, lengthMs),
    ]);
    world.faultRate = 0;
    for (const name of endpoints.moods.keys()) endpoints.setMood(name);
    await sleep(between(0, REST_MS));
    if (has.day) await world.keepQuiet(25 * HOUR_MS);
    else if (has.hours) await sleep(pick([1.2, 4.5]) * HOUR_MS);
    await look(stack);

    if (chance(0.6)) await deleteRules(stack).then(() => sleep(between(0, 30_000)));
    await alerts.resolveSome();
    await sleep(REST_MS);
    // A former address is tried up to ten minutes apart.
    if (has.moves && has.moods) await sleep(2 * REST_MS);
    await look(stack);
    check(facts);
    return facts;
  });
}

async function setUp(has, moment) {
  const settings = parseSettings({});
  const [world, facts] = [new World(settings), new QuietFacts(settings)];
  const { config } = world.process({ isReliable: true });
  const admin = new AlertpostAdmin(config);
  const intake = intakeOf({ world, config, admin });
  const stack = { world, facts, has, moment, admin, intake, endpoints: new Endpoints(facts) };
  Object.assign(stack, {
    operator: new Operator(stack),
    destinations: new Destinations(stack),
    alerts: new Alerts(stack),
  });
  facts.note(`traits ${Object.keys(has).filter((name) => has[name])}`);
  world.onFault = (invocation) => facts.faulted(invocation);
  world.receivers.answer = (request) => stack.endpoints.answer(request);
  world.receivers.onPost = (request) => facts.posted(request);
  world.queues.timers.duplicateRate = pick([0, 0.1]);
  await stack.destinations.create();
  await stack.alerts.create();
  if (has.inhibitions && chance(0.7)) await stack.operator.inhibit(INHIBITIONS[0]);
  await sleep(DUE_MS);
  void world.runRecover();
  return stack;
}

async function look({ facts, admin }) {
  const at = Date.now();
  facts.looks.push({ at, listed: await admin.alerts({ limit: 500 }) });
}

/** The operator's work in an act. Mutes and silences overlap, and edits follow each other. */
async function meddle({ facts, has, operator, destinations, alerts }, lengthMs) {
  const endsAt = Date.now() + lengthMs;
  const windows = [];
  const actions = {
    mutes: () => windows.push(operator.mute(lengthMs)),
    silences: () => windows.push(operator.silence(lengthMs, alerts.api)),
    inhibitions: () => operator[pick(['inhibit', 'deleteInhibition'])](pick(INHIBITIONS)),
    edits: () => destinations.edit(pick([...destinations.targets, ...destinations.entries])),
    moves: () => destinations.move(pick(destinations.targets)),
  };
  const chosen = Object.keys(actions).filter((name) => has[name]);
  const pause = () => sleep(between(1, lengthMs / (1 + chosen.length)));
  for (await pause(); chosen.length > 0 && Date.now() < endsAt; await pause()) await actions[pick(chosen)]();
  await Promise.all(windows);
  facts.note('the operator rests');
}

/** Receivers fail, and get well again. */
async function upset({ facts, destinations, endpoints }, lengthMs) {
  for (let left = between(1, 2); left > 0; left--) {
    await sleep(between(1, lengthMs / 3));
    const { name } = facts.present(pick(destinations.targets)).address;
    endpoints.setMood(name, pick(MOODS));
    await sleep(between(1, lengthMs / 2));
    endpoints.setMood(name);
  }
}

async function deleteRules({ has, operator, destinations }) {
  for (const id of INHIBITIONS) await operator.deleteInhibition(id);
  for (const id of has.schedules ? new Set([...destinations.targets, ...destinations.entries]) : [])
    await destinations.deleteSchedules(id);
}
