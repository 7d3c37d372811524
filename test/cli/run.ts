import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { startStack } from '../support/local.js';

const MAIN = fileURLToPath(new URL('../../dist/cli/index.mjs', import.meta.url));

/** The built command, for one test, in a folder of its own that holds `files`. */
export function commandLine({ env = {}, files = {} } = {}) {
  const cwd = mkdtempSync(join(tmpdir(), 'alertpost-cli-'));
  onTestFinished(() => rmSync(cwd, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(cwd, name), content);
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('ALERTPOST_'));

  function start(args, input = '') {
    const child = spawn(process.execPath, [MAIN, ...(Array.isArray(args) ? args : args.split(' '))], {
      cwd,
      env: { ...Object.fromEntries(inherited), XDG_STATE_HOME: cwd, ...env },
    });
    onTestFinished(() => void child.kill('SIGKILL'));
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr']) {
      child[name].setEncoding('utf8').on('data', (text) => {
        output[name] += text;
      });
    }
    child.stdin.end(input);
    return { child, output, ended: once(child, 'close').then(([code]) => ({ code, ...output })) };
  }
  const run = (args, input) => start(args, input).ended;
  async function json(args, input) {
    const { code, stdout, stderr } = await run(`${args} --json`, input);
    if (code !== 0) throw new Error(`Exit code ${code}: ${stderr}`);
    return JSON.parse(stdout);
  }
  return { cwd, start, run, json };
}

/** The command, with the variables of a stack of its own. */
export async function connected({ env, files } = {}) {
  const stack = await startStack();
  return { ...stack, ...commandLine({ env: { ...stack.env, ...env }, files }) };
}
