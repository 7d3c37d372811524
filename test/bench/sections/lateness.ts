import { setTimeout as wait } from 'node:timers/promises';
import { type Receiver, startReceiver } from '../receiver.js';
import { atMost, figure, table } from '../report.js';
import { scoped } from '../scope.js';
import { alertmanagerVersion, eager, startAlertmanager } from '../systems/alertmanager.js';
import { startAlertpost } from '../systems/queued.js';
import type { Start, System } from '../systems/system.js';
import { DESTINATIONS, type Note, waves } from '../workload.js';

/** It returns the notifications to wait for, and the time from which the receiver could take them. */
type Trouble = (
  system: System,
  receiver: Receiver,
  size: (full: number) => number,
) => Promise<[Note[], number]>;

const OUTAGE = 'the last of 200, after 503s for 70 s';
const DEFAULTS = 'Alertmanager';
/** What has not arrived by then counts as lost. */
const WATCH_MS = 100_000;
/** So that no system meets another's burst. */
const STAGGER_MS = 4000;

const SYSTEMS: Record<string, Start> = {
  alertpost: startAlertpost,
  ...(alertmanagerVersion && {
    [DEFAULTS]: startAlertmanager({}),
    'Alertmanager, eager': startAlertmanager(eager('5m')),
  }),
};

const firings = (count: number, severity: Note['severity'] = 'critical'): Note[] =>
  waves(count, 1, DESTINATIONS.slice(0, 1))[0].map((note) => ({ ...note, severity }));

function spellOf(status: number, seconds: number): Trouble {
  return async (system, receiver, size) => {
    const [notes, until] = [firings(size(200)), receiver.refuse(status, seconds)];
    await system.send(notes);
    return [notes, until];
  };
}

const TROUBLES: Record<string, Trouble> = {
  [OUTAGE]: spellOf(503, 70),
  'the last of 200, after 429s for 50 s': spellOf(429, 50),
  async 'the last of 50, after a SIGKILL in mid-request'(system, receiver, size) {
    const notes = firings(size(50));
    const reached = new Promise<void>((resolve) => {
      receiver.answer = () => void resolve() ?? 'hang';
    });
    await Promise.all([system.send(notes), reached.then(() => wait(500))]);
    const killedAt = performance.now();
    await system.restart();
    receiver.answer = () => ({ status: 200 });
    // Prometheus sends what is firing again, and Alertmanager relies on that.
    await system.send(notes);
    return [notes, killedAt];
  },
  async 'a critical page, 10 s into 500 warnings at 5 requests a second'(system, receiver, size) {
    let taken: number[] = [];
    receiver.answer = () => {
      taken = taken.filter((at) => at > performance.now() - 1000);
      if (taken.length >= 5) return { status: 429, headers: { 'retry-after': '1' } };
      taken.push(performance.now());
      return { status: 200 };
    };
    await Promise.all([system.send(firings(size(500), 'warning')), wait(10_000)]);
    const [page, sentAt] = [firings(1), performance.now()];
    await system.send(page);
    return [page, sentAt];
  },
};

/** How late pages are after trouble, on the real clock. This is mostly waiting, so all run at once, each on its own stack. */
export async function lateness({ size }): Promise<void> {
  const runs = Object.keys(TROUBLES).flatMap((trouble) =>
    Object.keys(SYSTEMS).map((name) => ({ trouble, name })),
  );
  const results = await scoped(async (scope) => {
    const started = [];
    for (const run of runs) {
      const receiver = await startReceiver(scope);
      started.push({ ...run, receiver, system: await SYSTEMS[run.name](scope, receiver) });
    }
    return Promise.all(
      started.map(async ({ trouble, name, receiver, system }, at) => {
        await wait(at * STAGGER_MS);
        return {
          trouble,
          name,
          ...(await watch(receiver, ...(await TROUBLES[trouble](system, receiver, size)))),
        };
      }),
    );
  });
  const of = (trouble: string, name: string) =>
    results.find((one) => one.trouble === trouble && one.name === name);
  const cell = ({ lost, seconds }) =>
    lost > 0 ? `${lost} missing after ${WATCH_MS / 1000} s` : figure(seconds, 1);
  table([
    ['seconds until', ...Object.keys(SYSTEMS)],
    ...Object.keys(TROUBLES).map((trouble) => [
      trouble,
      ...Object.keys(SYSTEMS).map((name) => cell(of(trouble, name))),
    ]),
  ]);
  atMost(
    0,
    'lost',
    results.reduce((sum, { name, lost }) => sum + (name === 'alertpost' ? lost : 0), 0),
  );
  if (alertmanagerVersion)
    atMost(
      1,
      "lateness after the outage, to Alertmanager's",
      of(OUTAGE, 'alertpost').seconds / of(OUTAGE, DEFAULTS).seconds,
    );
}

async function watch({ arrivals }: Receiver, notes: Note[], from: number) {
  for (; ; await wait(250)) {
    const firstAt = new Map(arrivals.toReversed().map(({ event, at }) => [event, at]));
    const times = notes.map(({ event }) => firstAt.get(event) ?? Infinity);
    const lost = times.filter((at) => at === Infinity).length;
    if (lost === 0 || performance.now() > from + WATCH_MS)
      return { lost, seconds: (Math.max(...times) - from) / 1000 };
  }
}
