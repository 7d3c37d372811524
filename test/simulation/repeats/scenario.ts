import { sleep } from '../../../functions/util/timers.js';
import { Facts } from '../checker/facts.js';
import { between, chance, pick } from '../clock.js';
import { inStack } from '../stack.js';
import { checkLastWords } from './checker.js';

const HOSTS = ['ops', 'second', 'third'];
const ROUTES = ['r1', 'r2'];
const SEVERITIES = ['critical', 'warning', 'info'];
const MOODS = [200, 503, 503, 'silent', 'silent'];
const STORM_MS = 240_000;
/** A former address is tried every ten minutes, and what failed alone after twice as long each time. */
const CALM_SECONDS = 2400;

/** One event, at webhooks that drop a repeat by its key, while answers are lost and things go out of their order. */
export function simulateRepeats(seed) {
  const settings = { retryForSeconds: seed % 3 === 0 ? 3600 : 20, recoverEverySeconds: 900 };
  return inStack(seed, settings, async (stack) => {
    const { world, admin, receivers, pass } = stack;
    const facts = Object.assign(new Facts(settings), {
      jobs: [],
      arrivals: [],
      present: 'ops',
      hasManyWays: chance(0.4),
    });
    for (const id of ROUTES) await admin.putDestination({ id, service: 'route', rules: [{ to: ['ops'] }] });
    if (chance(0.4)) {
      await stack.put('backup');
      facts.extras = { fallbackId: 'backup', fallbackAfterSeconds: 20 };
      await moveTo(stack, facts, 'ops');
    }
    const moods = new Map();
    receivers.answer = ({ to, payload }) => moods.get(`${to} ${payload.state}`) ?? 200;
    receivers.onPost = (post) => {
      facts.posts.push(post);
      facts.note(`POST ${post.to} ${post.title} ${post.status} ${post.key.slice(0, 6)}`);
    };
    world.onFault = (invocation) => facts.faulted(invocation);
    world.faultRate = pick([0, 0, 0.01]);
    await Promise.all([evaluate(stack, facts), meddle(stack, facts, moods)]);

    facts.note('calm');
    world.faultRate = 0;
    moods.clear();
    // The manual asks for this after a notification has killed three workers.
    if (facts.deaths() >= 3) await pass(120).then(() => moveTo(stack, facts, facts.present));
    await pass(CALM_SECONDS);
    checkLastWords(facts);
    return facts;
  });
}

/** With many ways, each route brings only some severities, and the direct way brings all. Each has its own delay. */
async function evaluate({ send }, facts) {
  const { jobs, hasManyWays } = facts;
  const ways = (hasManyWays ? [...ROUTES, 'ops'] : ['ops']).map((to, index) => ({
    to,
    lagMs: index * between(2000, 15_000),
    severities: SEVERITIES.filter(() => to === 'ops' || chance(0.5)),
  }));
  const startTime = Date.now();
  for (let left = between(2, 6); left > 0; left--) {
    await sleep(between(10, pick([2000, 40_000])));
    const isResolve = jobs.at(-1)?.state === 'ALERT' && chance(hasManyWays ? 0.3 : 0.7);
    const job = {
      event: 'e',
      state: isResolve ? 'OK' : 'ALERT',
      severity: pick(SEVERITIES),
      startTime,
      endTime: Date.now(),
      title: `${isResolve ? 'R' : 'F'}${jobs.length}`,
    };
    jobs.push(job);
    for (const way of ways.filter(({ severities }) => isResolve || severities.includes(job.severity)))
      way.caughtUp = Promise.all([way.caughtUp, sleep(way.lagMs)]).then(() => {
        facts.note(`dispatch ${job.title} ${job.severity} to ${way.to}`);
        if (!facts.arrivals.includes(job.title)) facts.arrivals.push(job.title);
        return send(job.title, { ...job, to: way.to });
      });
  }
  await Promise.all(ways.map(({ caughtUp }) => caughtUp));
}

async function meddle(stack, facts, moods) {
  const newMoods = () => {
    for (const host of HOSTS) for (const state of ['ALERT', 'OK']) moods.set(`${host} ${state}`, pick(MOODS));
  };
  const move = () => moveTo(stack, facts, pick(['ops', ...HOSTS]));
  const replayAll = () => {
    facts.note('replay --all');
    return stack.admin.replay('ops', { all: true });
  };
  const actions = [newMoods, ...[move, replayAll].filter(() => chance(0.7))];
  newMoods();
  for (const endsAt = Date.now() + STORM_MS; Date.now() < endsAt; await sleep(between(1, 30_000)))
    await pick(actions)();
}

function moveTo({ put }, facts, host) {
  facts.present = host;
  facts.note(`move to ${host}`);
  return put('ops', { url: `https://${host}.test/`, ...facts.extras });
}
