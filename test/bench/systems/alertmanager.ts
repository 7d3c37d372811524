import { spawn, spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { setTimeout as wait } from 'node:timers/promises';
import { listen, post } from '../http.js';
import { own, scratchFolder } from '../processes.js';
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
    const placeholder = createServer();
    const url = await listen(placeholder);
    await new Promise((resolve) => placeholder.close(resolve));
    const flags = [
      `--config.file=${join(folder, 'config.yml')}`,
      `--storage.path=${folder}`,
      `--web.listen-address=${new URL(url).host}`,
      '--cluster.listen-address=',
    ];
    const push = async (notes: Note[]) => {
      const { status, body } = await post(`${url}/api/v2/alerts`, JSON.stringify(notes.map(toAlert)));
      if (status !== 200) throw new Error(`Alertmanager answered ${status}: ${body}`);
    };
    const launch = async () => {
      const child = spawn(PROGRAM, flags, { stdio: 'ignore', env: { PATH: process.env.PATH } });
      const kill = own(scope, child);
      while (
        !(await push([]).then(
          () => true,
          () => false,
        ))
      ) {
        if (child.exitCode !== null) throw new Error(`${PROGRAM} ended with code ${child.exitCode}`);
        await wait(50);
      }
      return kill;
    };
    let kill = await launch();
    return {
      async send(notes) {
        for (const batch of chunks(notes, ALERTS_PER_REQUEST)) await push(batch);
      },
      async restart() {
        await kill();
        kill = await launch();
      },
    };
  };
}

export function toAlert({ event, state, time, severity }: Note) {
  return {
    labels: { alertname: 'cpu', event, severity },
    annotations: TEXT,
    startsAt: new Date(time - 1000),
    endsAt: new Date(Date.now() + (state === 'OK' ? 0 : 3_600_000)),
  };
}
