import { spawn, spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as wait } from 'node:timers/promises';
import { startLocal } from '../../../infra/local/index.js';
import { deadNode, fault, type Scene, SYSTEMS, startSideBySide } from '../../support/side-by-side.js';
import { freeHost } from '../http.js';
import { own, scratchFolder } from '../processes.js';
import { atMost, figure, table } from '../report.js';
import { type Scope, scoped } from '../scope.js';
import { alertmanagerVersion, launchAlertmanager } from '../systems/alertmanager.js';

/** Past the last scene's first group interval at both. No alert changes after its scene's, so neither has more to say. */
const RUN_SECONDS = 520;
const FLAPS = [0, 60, 120, 180, 240].map((from): [number, number] => [from, from + 40]);
const FLAPPING = [fault('Flapping', 'critical', ...FLAPS)];
const HALF_END = Array.from({ length: 10 }, (_, index) =>
  fault(`Service${index}Down`, 'critical', [0, index % 2 === 0 ? 60 : Infinity]),
);

/** They start apart, since the emulators have one thread, and one scene's burst would make another's page late. */
const SCENES: Record<string, Scene> = {
  lone: { start: 25, faults: [fault('DiskFull', 'critical', [0, 120])] },
  'lone-for-10s': { start: 30, faults: [fault('DiskFull', 'critical', [0, 10])] },
  'lone-that-could-be-inhibited': {
    start: 15,
    faults: [fault('DiskFilling', 'warning', [0, 120])],
    hasInhibition: true,
  },
  'node-inhibited': { start: 110, faults: deadNode(20), hasInhibition: true },
  'node-at-once': { start: 50, faults: deadNode(0) },
  'node-over-20s': { start: 140, faults: deadNode(20) },
  'node-over-20s-wait-30s': { start: 170, faults: deadNode(20), options: { groupWaitSeconds: 30 } },
  flapping: { start: 35, faults: FLAPPING },
  'flapping-hold-resolve-60s': { start: 40, faults: FLAPPING, options: { holdResolveSeconds: 60 } },
  'outage-90s': { faults: HALF_END, outageSeconds: 90 },
  'outage-360s': { start: 5, faults: HALF_END, outageSeconds: 360 },
};

/** The real Prometheus feeds the embedded stack and the real Alertmanager, in one run on the real clock. */
export async function beside(): Promise<void> {
  if (!alertmanagerVersion || spawnSync('prometheus', ['--version']).error)
    return console.log('Skipped: it needs prometheus and prometheus-alertmanager.');
  const both = await scoped(play);
  const results = Object.entries(SCENES).map(([id, { faults, outageSeconds = 0 }]) => {
    const sent = both.heard('prometheus', id);
    if (sent.named.length !== faults.length)
      throw new Error(`Prometheus sent ${sent.named.length} of the ${faults.length} alerts of ${id}`);
    const [ours, theirs] = SYSTEMS.map((system) => {
      const { firstAt, named, ...counts } = both.heard(system, id);
      const seconds = firstAt - Math.max(sent.firstAt, outageSeconds);
      return { ...counts, seconds, unnamed: faults.length - named.length };
    });
    return { id, ours, theirs };
  });
  const cells = (one) => [
    Number.isNaN(one.seconds) ? 'never' : figure(one.seconds, 1),
    ...[one.pings, one.resolves, one.unnamed].map((count) => figure(count)),
  ];
  table([
    ['alertpost / Alertmanager', 'seconds to the first page', 'pings', 'resolves', 'never named'],
    ...results.map(({ id, ours, theirs }) => [
      id,
      ...cells(ours).map((cell, at) => `${cell} / ${cells(theirs)[at]}`),
    ]),
  ]);
  for (const { id, ours, theirs } of results) {
    if (id === 'lone') atMost(5, "seconds from Prometheus's first word to a lone page", ours.seconds);
    if (id.startsWith('node')) atMost(1, `pings against Alertmanager's, ${id}`, ours.pings / theirs.pings);
  }
}

async function play(scope: Scope) {
  const both = await startSideBySide(SCENES);
  scope.defer(both.close);
  const local = await startLocal();
  scope.defer(local.stop);
  const token = await both.configureAlertpost(local.admin);
  const [alertmanager, prometheus, folder] = [await freeHost(), await freeHost(), scratchFolder()];
  const files = {
    'config.yml': both.alertmanagerConfig,
    ...both.prometheusFiles(local.intakeUrl, token, alertmanager),
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  await launchAlertmanager(scope, folder, alertmanager);
  const flags = [
    `--config.file=${folder}/prometheus.yml`,
    `--storage.tsdb.path=${folder}/data`,
    `--web.listen-address=${prometheus}`,
  ];
  own(scope, spawn('prometheus', flags, { stdio: 'ignore', env: { PATH: process.env.PATH } }));
  await both.saveInhibition(local.admin);
  await both.begin(prometheus);
  await wait(RUN_SECONDS * 1000);
  return both;
}
