import { notificationIdOf } from '../../functions/contract/ids.js';
import { parseJob } from '../../functions/contract/job.js';
import { parseSettings } from '../../functions/contract/settings.js';
import { sleep } from '../../functions/contract/timers.js';
import { AlertpostAdmin, SqsNotificationDispatcher } from '../../functions/index.js';
import { between, chance, inVirtualTime, pick } from './clock.js';
import { SECRET, Witness } from './witness.js';
import { World } from './world.js';

const STORM_MS = 150_000;
const CALM_MS = 3_600_000;
const DESTINATIONS = ['backup', 'chat', 'pager'];
const LANES = [
  ['pager', 'e1', 'a1'],
  ['pager', 'e2', 'a1'],
  ['pager', 'shared', 'a2'],
  ['chat', 'shared', 'a2'],
  ['chat', 'e3', 'a3'],
];

const destination = (id) => ({
  id,
  service: 'generic',
  url: `https://${id}.test/${SECRET}`,
  ...(id === 'pager' && { fallbackId: 'backup', fallbackAfterSeconds: 20 }),
});

/** A storm of faults, then calm. It returns the broken promises, and what happened. */
export function simulate(seed) {
  return inVirtualTime(seed, async () => {
    const witness = new Witness();
    const settings = parseSettings({
      retryDelaysSeconds: [2, 10, 30],
      retryForSeconds: pick([20, 90, 600]),
      attemptTimeoutSeconds: 5,
      failureLimit: 6,
      autoDisable: chance(0.5),
    });
    const world = new World(settings, witness);
    const reliable = world.process({ isReliable: true }).config;
    const [admin, reader] = [new AlertpostAdmin(reliable), new SqsNotificationDispatcher(reliable)];
    for (const id of DESTINATIONS) await admin.putDestination(destination(id));

    let isOver = false;
    const every = async (ms, work) => {
      for (await sleep(ms()); !isOver; await sleep(ms())) await work();
    };
    void every(
      () => between(50, 1500),
      () => world.poll(),
    );
    void every(
      () => 45_000,
      () => world.recover(),
    ).catch((error) => witness.problems.push(`recover: ${error}`));

    world.faultRate = pick([0, 0.005, 0.03]);
    const stormEndsAt = Date.now() + STORM_MS;
    await Promise.all([
      ...LANES.map((lane) => evaluate(world, witness, lane, stormEndsAt)),
      meddle(world, witness, stormEndsAt),
      (async () => {
        for (; Date.now() < stormEndsAt; await sleep(between(1000, 40_000)))
          await checkFeedback(witness, reader);
      })(),
    ]);

    witness.note('calm');
    world.faultRate = 0;
    world.moods.clear();
    // What an operator must do. Everything else has to mend itself.
    for (const id of DESTINATIONS)
      if ((await admin.health(id)).disabledReason === 'manual') await admin.enable(id);
    const isBusy = async () => {
      await admin.redrive();
      const parked = (await Promise.all(DESTINATIONS.map((id) => admin.parked(id)))).flat();
      for (const { job, reason } of parked)
        if (reason === 'rejected') await admin.putDestination(destination(job.channel.webhookId));
      return (
        parked.length +
          world.queues.queue.messages.length +
          world.queues.dead.messages.length +
          world.running >
        0
      );
    };
    while (Date.now() < stormEndsAt + CALM_MS && (await isBusy())) await sleep(30_000);
    if (await isBusy()) witness.problems.push('kept: notifications were still held after an hour of calm');
    witness.checkEnd();
    for (const alertId of new Set(LANES.map((lane) => lane[2]))) {
      await reader.drainDeliveryFailures(alertId);
      if ((await reader.drainDeliveryFailures(alertId)).length > 0)
        witness.problems.push(`feedback: ${alertId} never cleared`);
    }
    isOver = true;
    return witness;
  });
}

/** Dispatches one lane's jobs, each until it is accepted, and now and then twice. */
async function evaluate(world, witness, [webhookId, eventId, alertId], endsAt) {
  const dispatcher = new SqsNotificationDispatcher(world.process().config);
  const { jobs } = witness.lane(webhookId, eventId);
  const pause = () => sleep(chance(0.5) ? between(1, 1000) : between(1000, 80_000));
  for (await pause(); Date.now() < endsAt; await pause()) {
    const state = jobs.at(-1)?.state === 'ALERT' && chance(0.4) ? 'OK' : 'ALERT';
    // The payload's times are noise, as they may be.
    const message = {
      title: String(jobs.length),
      state,
      startTime: between(0, 1e9),
      endTime: between(0, 1e9),
    };
    const job = { eventId, alertId, channel: { type: 'webhook', webhookId }, message };
    witness.note(`dispatch ${webhookId}/${eventId} #${jobs.length} ${state}`);
    jobs.push({ id: notificationIdOf(parseJob(job)), state });
    while (
      await dispatcher.dispatch(job).then(
        () => chance(0.05),
        () => true,
      )
    );
  }
}

/** Outages, operators, and messages that run out of receives. */
async function meddle(world, witness, endsAt) {
  const admin = new AlertpostAdmin(world.process().config);
  const { queue, dead } = world.queues;
  const mayReplayAll = chance(0.2);
  const mood = (id) =>
    world.moods.set(id, pick([200, 200, 'flaky', 503, 503, 429, 404, 410, 'hang', 'mute'])).get(id);
  const bury = (message) => {
    witness.deadLettered(message);
    queue.move(message, dead);
  };
  const deadLetter = () => {
    const [head] = pick(queue.available()) ?? [];
    // One that was sent while nothing at all could be written is a documented limit.
    if (head?.receives === 0) bury(head);
    const waiting = [...world.tables.table('state').values()].map(
      ({ data }) => JSON.parse(data.S).waiting?.messageId,
    );
    const held = queue.messages.find(
      ({ id, hiddenUntil }) => waiting.includes(id) && hiddenUntil > Date.now(),
    );
    if (held && world.running === 0) bury(held);
  };
  const actions = {
    mood,
    outage: mood,
    trouble: mood,
    deadLetter,
    replay: (id) => admin.replay(id),
    replayAll: (id) => mayReplayAll && witness.replayedAll.add(id) && admin.replay(id, { all: true }),
    disable: (id) => chance(0.4) && admin.disable(id),
    enable: (id) => admin.enable(id),
    edit: (id) => admin.putDestination(destination(id)),
    redrive: () => admin.redrive(),
    consoleRedrive: () =>
      dead
        .available()
        .flat()
        .map((message) => dead.move(message, queue)).length,
    wearOut: () =>
      world.running === 0 &&
      queue.messages.map((message) => Object.assign(message, { receives: message.receives && 900 })).length,
  };
  for (; Date.now() < endsAt; await sleep(between(1, 7000))) {
    const [name, id] = [pick(Object.keys(actions)), pick([...DESTINATIONS, 'pager'])];
    const result = await (async () => actions[name](id))().catch(({ code }) => code);
    witness.note(`${name} ${id} ${JSON.stringify(result) ?? ''}`);
  }
}

/** Twice, since an evaluator that drained and then crashed must still be told. */
async function checkFeedback(witness, reader) {
  for (const lane of witness.undelivered()) {
    const [, , alertId] = LANES.find(([, eventId]) => lane.name.endsWith(`/${eventId}`));
    await reader.drainDeliveryFailures(alertId);
    const errors = await reader.drainDeliveryFailures(alertId);
    const isShown =
      errors.length === 5 || errors.some(({ destinationId }) => destinationId === lane.destination);
    if (!isShown)
      witness.problems.push(`feedback: ${lane.name} #${lane.failed} is undelivered and looks healthy`);
  }
}
