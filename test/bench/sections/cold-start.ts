import { execFileSync } from 'node:child_process';
import { pathToFileURL } from 'node:url';
import { bundle } from '../processes.js';
import { atMost, figure, median, table } from '../report.js';
import { scoped } from '../scope.js';
import { startStack } from '../systems/queued.js';

const ENTRIES = {
  deliver: 'functions/deliver/index.ts',
  'the two SDK clients alone': 'test/bench/children/sdk-only.ts',
  "the same, with zod and the job's schema": 'test/bench/children/sdk-and-job.ts',
};
const LOADS = 25;
const TIME_IMPORT =
  'const began = performance.now(); await import(process.argv[1]); process.stdout.write(String(performance.now() - began));';

/** The time that a new process takes to load the delivery bundle. */
export async function coldStart(): Promise<void> {
  const files = await Promise.all(Object.values(ENTRIES).map(bundle));
  const loads: number[][] = files.map(() => []);
  await scoped(async (scope) => {
    const { env } = await startStack(scope);
    for (let round = 0; round < LOADS; round++) {
      files.forEach((file, index) => {
        const flags = [
          '--no-warnings',
          '--input-type=module',
          '--eval',
          TIME_IMPORT,
          pathToFileURL(file).href,
        ];
        loads[index].push(Number(execFileSync(process.execPath, flags, { env })));
      });
    }
  });
  const times = loads.map(median);
  table([['bundle', 'load, ms'], ...Object.keys(ENTRIES).map((name, at) => [name, figure(times[at], 1)])]);
  atMost(1.7, "load time, to the clients'", times[0] / times[1]);
}
