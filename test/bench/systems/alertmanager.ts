import { spawn, spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as wait } from 'node:timers/promises';
import { freeHost, post } from '../http.js';
import { own, scratchFolder } from '../processes.js';
import type { Scope } from '../scope.js';
import { chunks, type Note, TEXT } from '../workload.js';
import type { Start } from './system.js';

const PROGRAM = 'prometheus-alertmanager';
/** As Prometheus sends them. */
const ALERTS_PER_REQUEST = 64;

const probe = spawnSync(PROGRAM, ['--version'], { encoding: 'utf8' });

/** Absent if it is not installed. */
export const alertmanagerVersion = `${probe.stdout}${probe.stderr}`.match(/version (\S+)/)?.[1];

/** A route with one group for each alert, sent at once. A change to a group waits for `groupInterval`. */
export function eager(groupInterval: string): object {
  return { group_by: ['event'], group_wait: '0s', group_interval: groupInterval };
}

/** An empty route gives its defaults. */
export function startAlertmanager(route: object): Start {
  return async (scope, receiver) => {
    const folder = scratchFolder();
    const config = {
      route: { receiver: 'hook', ...route },
      receivers: [{ name: 'hook', webhook_configs: [{ url: `${receiver.url}/d0`, send_resolved: true }] }],
    };
    writeFileSync(join(folder, 'config.yml'), JSON.stringify(config));
    const host = await freeHost();
    const launch = () => launchAlertmanager(scope, folder, host);
    let kill = await launch();
    return {
      async send(notes) {
        for (const batch of chunks(notes, ALERTS_PER_REQUEST)) await push(host, batch);
      },
      async restart() {
        await kill();
        kill = await launch();
      },
    };
  };
}

/** Runs it on the folder's `config.yml`. Once it answers, this returns a function that kills it. */
export async function launchAlertmanager(scope: Scope, folder: string, host: string) {
  const flags = [
    `--config.file=${join(folder, 'config.yml')}`,
    `--storage.path=${folder}`,
    `--web.listen-address=${host}`,
    '--cluster.listen-address=',
  ];
  const child = spawn(PROGRAM, flags, { stdio: 'ignore', env: { PATH: process.env.PATH } });
  const kill = own(scope, child);
  while (
    !(await push(host, []).then(
      () => true,
      () => false,
    ))
  ) {
    if (child.exitCode !== null) throw new Error(`${PROGRAM} ended with code ${child.exitCode}`);
    await wait(50);
  }
  return kill;
}

async function push(host: string, notes: Note[]): Promise<void> {
  const { status, body } = await post(`http://${host}/api/v2/alerts`, JSON.stringify(notes.map(toAlert)));
  if (status !== 200) throw new Error(`Alertmanager answered ${status}: ${body}`);
}

export function toAlert({ event, state, time, severity }: Note) {
  return {
    labels: { alertname: 'cpu', event, severity },
    annotations: TEXT,
    startsAt: new Date(time - 1000),
    endsAt: new Date(Date.now() + (state === 'OK' ? 0 : 3_600_000)),
  };
}
