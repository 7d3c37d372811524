import { setTimeout as wait } from 'node:timers/promises';
import { type Arrival, type Receiver, startReceiver } from '../receiver.js';
import { figure, table } from '../report.js';
import { scoped } from '../scope.js';
import { alertmanagerVersion, eager, startAlertmanager } from '../systems/alertmanager.js';
import { startAlertpost } from '../systems/queued.js';
import type { Start, System } from '../systems/system.js';
import { DESTINATIONS, type Note, waves } from '../workload.js';

type Fault = (system: System, receiver: Receiver, firings: Note[], resolves: Note[]) => Promise<void>;

/** What has not arrived this long after the last fault's last send, with every queue empty, counts as lost. */
const WATCH_MS = 20_000;
/** So that new processes do not all compile their code in the same second. */
const STAGGER_MS = 500;

const SYSTEMS: Record<string, Start> = {
  alertpost: startAlertpost,
  // Far below its default of 5 minutes, so that it misses as little as it can.
  ...(alertmanagerVersion && { Alertmanager: startAlertmanager(eager('1s')) }),
};

const FAULTS: Record<string, Fault> = {
  async 'short-lived alerts'(system, _, firings, resolves) {
    for (const [index, firing] of firings.entries()) {
      await system.send([firing]);
      await system.send([resolves[index]]);
    }
  },
  async '429 for 10 s'(system, receiver, firings, resolves) {
    receiver.refuse(429, 10);
    await resolveDuringAndAfter(system, firings, resolves, 10);
  },
  async '503 for 30 s'(system, receiver, firings, resolves) {
    receiver.refuse(503, 30);
    await resolveDuringAndAfter(system, firings, resolves, 30);
  },
  async 'SIGKILL and restart'(system, receiver, firings, resolves) {
    const half = firings.length / 2;
    await receiver.time(half, () => system.send(firings.slice(0, half)));
    await wait(3000);
    // The second half is killed between its requests and their answers.
    receiver.answer = () => ({ status: 200, afterMs: 800 });
    await receiver.time(half, () => system.send(firings.slice(half)));
    await system.restart();
    receiver.answer = () => ({ status: 200 });
    // Prometheus sends what is firing again, and Alertmanager relies on that.
    await system.send(firings);
    await wait(3000);
    await system.send(resolves);
  },
};

async function resolveDuringAndAfter(system: System, firings: Note[], resolves: Note[], seconds: number) {
  const half = resolves.length / 2;
  await system.send(firings);
  await wait(seconds * 500);
  await system.send(resolves.slice(0, half));
  await wait(seconds * 500 + 15_000);
  await system.send(resolves.slice(half));
}

/** Each event fires and resolves once. This is mostly waiting, so all run at once, each on its own stack. */
export async function faults({ size }): Promise<void> {
  const events = size(50);
  const runs = Object.keys(FAULTS).flatMap((fault) => Object.keys(SYSTEMS).map((system) => [fault, system]));
  const rows = await scoped(async (scope) => {
    const started = [];
    for (const [, name] of runs) {
      const receiver = await startReceiver(scope);
      started.push({ receiver, system: await SYSTEMS[name](scope, receiver) });
    }
    await Promise.all(
      started.map(async ({ system, receiver }, at) => {
        await wait((started.length - at) * STAGGER_MS);
        const [firings, resolves] = waves(events, 2, DESTINATIONS.slice(0, 1));
        await FAULTS[runs[at][0]](system, receiver, firings, resolves);
      }),
    );
    await wait(WATCH_MS);
    for (const { system } of started) await system.drained?.();
    return runs.map((names, at) => [...names, ...tally(started[at].receiver, events)]);
  });
  console.log(`${events} events, ${events * 2} notifications\n`);
  table([['fault', 'system', 'lost', 'repeated', 'reordered', 'requests refused'], ...rows]);
}

function tally({ arrivals, refused }: Receiver, events: number): string[] {
  const distinct = new Set(arrivals.map(({ event, state }) => `${event} ${state}`)).size;
  const counts = [events * 2 - distinct, arrivals.length - distinct, firedAfterResolve(arrivals), refused];
  return counts.map((count) => figure(count));
}

function firedAfterResolve(arrivals: Arrival[]): number {
  const resolved = new Set<string>();
  let count = 0;
  for (const { event, state } of arrivals) {
    if (state === 'OK') resolved.add(event);
    else if (resolved.has(event)) count++;
  }
  return count;
}
