import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildBundle } from '../../infra/build/bundle.js';
import type { Scope } from './scope.js';

const root = mkdtempSync(join(tmpdir(), 'alertpost-bench-'));
const running = new Set<ChildProcess>();
const bundles = new Map<string, Promise<string>>();

process.on('exit', () => {
  for (const child of running) child.kill('SIGKILL');
  rmSync(root, { recursive: true, force: true, maxRetries: 3 });
});
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

export function scratchFolder(): string {
  return mkdtempSync(join(root, 'run-'));
}

/** Builds an entry as the Lambdas are built, so that no measured code runs through a TypeScript loader. */
export function bundle(entry: string): Promise<string> {
  if (!bundles.has(entry)) {
    const folder = scratchFolder();
    bundles.set(
      entry,
      buildBundle(entry, folder).then(() => join(folder, 'index.mjs')),
    );
  }
  return bundles.get(entry);
}

/** Returns a function that kills the child with SIGKILL. The end of the scope does so too. */
export function own(scope: Scope, child: ChildProcess): () => Promise<void> {
  running.add(child);
  const exited = once(child, 'exit').then(() => void running.delete(child));
  const kill = () => {
    child.kill('SIGKILL');
    return exited;
  };
  scope.defer(kill);
  return kill;
}

export type Child = Awaited<ReturnType<typeof startChild>>;

/** Starts a module that calls `serve`. It gets `env` alone, and so no real AWS account's variables. */
export async function startChild(scope: Scope, file: string, env: Record<string, string> = {}) {
  const log = join(scratchFolder(), 'output');
  const output = openSync(log, 'w');
  const loader = file.endsWith('.ts') ? ['--import', 'tsx'] : [];
  const child = fork(file, {
    env,
    execArgv: ['--expose-gc', '--no-warnings', ...loader],
    stdio: ['ignore', output, output, 'ipc'],
  });
  closeSync(output);
  const kill = own(scope, child);
  const died = once(child, 'exit').then(([code]) =>
    Promise.reject(new Error(`${file} ended with code ${code}:\n${readFileSync(log, 'utf8').slice(-2000)}`)),
  );
  const reply = async () => (await Promise.race([once(child, 'message'), died]))[0].value;
  await reply();
  return {
    kill,
    loggedBytes: () => statSync(log).size,
    /** One call at a time. */
    call(method: string, argument?: unknown) {
      child.send({ method, argument });
      return reply();
    },
  };
}
