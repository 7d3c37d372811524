import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

const RUNTIME = `
const loading = import('./index.mjs');
process.on('disconnect', () => process.exit());
process.on('message', async ({ id, event, timeoutMs }) => {
  const { handler } = await loading;
  const deadline = Date.now() + timeoutMs;
  const context = { awsRequestId: id, getRemainingTimeInMillis: () => deadline - Date.now() };
  handler(event, context).then(
    (result) => process.send({ id, result }),
    (error) => process.send({ id, error: error.stack }),
  );
});`;

/** Runs a built bundle in a process of its own, from a copy with no node_modules to fall back on. */
export function runBundle(name, env, timeoutSeconds) {
  const cwd = mkdtempSync(join(tmpdir(), 'alertpost-bundle-'));
  cpSync(join('dist', 'lambda', name), cwd, { recursive: true });
  const child = spawn(process.execPath, ['--input-type=module', '-e', RUNTIME], {
    cwd,
    env,
    stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
  });
  const lines = [];
  for (const input of [child.stdout, child.stderr])
    createInterface({ input }).on('line', (line) => lines.push(line));
  const waiting = new Map();
  child.on('message', ({ id, result, error }) => waiting.get(id)(error, result));
  child.on('close', () => {
    for (const settle of waiting.values()) settle(`${name} exited:\n${lines.join('\n')}`);
  });
  return {
    lines,
    invoke: (event) =>
      new Promise((resolve, reject) => {
        const id = randomUUID();
        waiting.set(id, (error, result) => (error ? reject(new Error(error)) : resolve(result)));
        child.send({ id, event, timeoutMs: timeoutSeconds * 1000 }, (error) => error && reject(error));
      }),
    stop() {
      child.kill();
      rmSync(cwd, { recursive: true, force: true });
    },
  };
}
