import { execFile, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { onTestFinished } from 'vitest';

export const isSkipped =
  ['prometheus', 'amtool'].some((program) => spawnSync(program, ['--version']).error) &&
  !process.env.REQUIRE_PROGRAMS;
if (isSkipped)
  process.stderr.write(
    'Skipped the tests with the real Prometheus: prometheus or amtool is not installed.\n',
  );

/** The real Prometheus, in a folder of its own that holds `files`. By default it resends each alert at every evaluation. */
export async function startPrometheus(files, resendDelay = '500ms') {
  const folder = mkdtempSync(join(tmpdir(), 'alertpost-prometheus-'));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  const probe = createServer();
  await once(probe.listen(0, '127.0.0.1'), 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  const flags = [
    `--config.file=${folder}/prometheus.yml`,
    `--storage.tsdb.path=${folder}/data`,
    `--web.listen-address=127.0.0.1:${port}`,
    `--rules.alert.resend-delay=${resendDelay}`,
  ];
  const child = spawn('prometheus', flags, { stdio: 'ignore', env: { PATH: process.env.PATH } });
  const kill = async () => {
    if (child.kill('SIGKILL')) await once(child, 'exit');
  };
  onTestFinished(() => kill().then(() => rmSync(folder, { recursive: true })));
  return { kill, host: `127.0.0.1:${port}` };
}

/** Runs a script whose `SOURCE_URL` is a source's, with its token as the password. */
export function withSourceUrl(script, intakeUrl, id, token) {
  const SOURCE_URL = `${intakeUrl.replace('//', `//user:${token}@`)}/v1/sources/${id}`;
  return promisify(execFile)('sh', ['-ec', script], { env: { PATH: process.env.PATH, SOURCE_URL } });
}
