import { setTimeout as wait } from 'node:timers/promises';
import { startReceiver } from '../receiver.js';
import { atLeast, atMost, figure, median, table } from '../report.js';
import { scoped } from '../scope.js';
import { alertmanagerVersion, eager, startAlertmanager } from '../systems/alertmanager.js';
import { startDirect } from '../systems/direct.js';
import { startAlertpost, startFloor } from '../systems/queued.js';
import { type Start, sendWaves } from '../systems/system.js';
import { repeats, waves } from '../workload.js';

/** Its events only fire, so nine in ten notifications change nothing in the list of alerts. */
const REPEATS = 'alertpost, with repeats';

/** How many batches a queue's consumer runs at once. The last is the default. */
const SWEEP = [2, 5, 10, 50];

function atOnce(start: typeof startFloor, count: number, variables = {}): Start {
  return (scope, receiver) => start(scope, receiver, {}, { BATCHES_AT_ONCE: String(count), ...variables });
}

/** Long enough for the last notification's write and delete to end. */
const PAUSE_MS = 15;

/** Throughput, and the latency of a lone notification. Systems take turns, in new processes each round. */
export async function speed({ size, rounds }): Promise<void> {
  const queued = { floor: startFloor, alertpost: startAlertpost, [REPEATS]: startAlertpost };
  const systems: Record<string, Start> = {};
  const sweeps = [];
  for (const [name, start] of Object.entries(queued)) {
    const rates = [];
    for (const count of SWEEP) rates.push((await measure(name, atOnce(start, count), size)).rate);
    const best = SWEEP[rates.indexOf(Math.max(...rates))];
    systems[name] = atOnce(start, best);
    if (name === 'floor')
      systems['floor, with our record and log line'] = atOnce(start, best, { HEAVY: 'true' });
    sweeps.push([name, ...rates.map((rate) => figure(rate)), String(best)]);
  }
  table([['a second, with batches at once', ...SWEEP.map(String), 'best'], ...sweeps]);
  Object.assign(systems, {
    'in-process': startDirect('in-process'),
    inline: startDirect('inline'),
    'node:http alone': startDirect('node:http'),
    ...(alertmanagerVersion && { Alertmanager: startAlertmanager(eager('5m')) }),
  });

  // Anew, since the best of a sweep has also had the best luck.
  const runs = Object.fromEntries(Object.keys(systems).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++)
    for (const [name, start] of Object.entries(systems)) runs[name].push(await measure(name, start, size));

  const rates = (name: string) => runs[name].map((run) => run.rate);
  const rate = (name: string) => median(rates(name));
  const latency = (name: string) => median(runs[name].flatMap((run) => run.latencies));
  console.log(`${figure(size(1000) * 10)} notifications over ${figure(size(1000))} events\n`);
  table([
    ['system', 'a second', 'each round', 'lone notification, ms'],
    ...Object.keys(systems).map((name) => [
      name,
      figure(rate(name)),
      rates(name)
        .map((value) => figure(value))
        .join('; '),
      figure(latency(name), 1),
    ]),
  ]);
  atLeast(0.8, "throughput, to the floor's", rate('alertpost') / rate('floor'));
  atLeast(0.8, 'the same, with repeats', rate(REPEATS) / rate('floor'));
  atMost(1.15, "latency, to the floor's", latency('alertpost') / latency('floor'));
  atLeast(0.85, "in-process throughput, to the HTTP client's", rate('in-process') / rate('node:http alone'));
}

function measure(name: string, start: Start, size: (full: number) => number) {
  return scoped(async (scope) => {
    const receiver = await startReceiver(scope);
    const system = await start(scope, receiver);
    const events = size(1000);
    // Alertmanager holds back a group's second notification, so it gets a new alert for each.
    const load =
      name === 'Alertmanager' ? waves(events * 10, 1) : (name === REPEATS ? repeats : waves)(events, 10);
    const rate = (events * 10_000) / (await receiver.time(events * 10, () => sendWaves(system, load)));

    await wait(300);
    const latencies: number[] = [];
    for (const note of waves(size(40), 1)[0]) {
      latencies.push(await receiver.time(1, () => system.send([note])));
      await wait(PAUSE_MS);
    }
    return { rate, latencies };
  });
}
