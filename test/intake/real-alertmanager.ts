import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { eventually } from '../support/local.js';

const PROGRAM = 'prometheus-alertmanager';
export const isAlertmanagerSkipped =
  Boolean(spawnSync(PROGRAM, ['--version']).error) && !process.env.REQUIRE_PROGRAMS;
if (isAlertmanagerSkipped)
  process.stderr.write(`Skipped the tests with the real Alertmanager: ${PROGRAM} is not installed.\n`);

/** The real Alertmanager, in a folder of its own that holds `filesIn(folder)`. It returns its address. */
export async function startAlertmanager(filesIn) {
  const folder = mkdtempSync(join(tmpdir(), 'alertpost-alertmanager-'));
  for (const [name, text] of Object.entries(filesIn(folder))) writeFileSync(join(folder, name), text);
  const probe = createServer();
  await once(probe.listen(0, '127.0.0.1'), 'listening');
  const address = `127.0.0.1:${probe.address().port}`;
  await once(probe.close(), 'close');
  const flags = [
    `--config.file=${folder}/config.yml`,
    `--storage.path=${folder}`,
    `--web.listen-address=${address}`,
    '--cluster.listen-address=',
  ];
  const child = spawn(PROGRAM, flags, { stdio: 'ignore', env: { PATH: process.env.PATH } });
  onTestFinished(async () => {
    if (child.kill('SIGKILL')) await once(child, 'exit');
    rmSync(folder, { recursive: true });
  });
  await eventually(async () => expect((await fetch(`http://${address}/-/ready`)).status).toBe(200));
  return address;
}
