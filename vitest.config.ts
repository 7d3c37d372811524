import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { parseEnv } from 'node:util';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  resolve: {
    alias: [
      { find: /^alertpost$/, replacement: fileURLToPath(new URL('functions/index.ts', import.meta.url)) },
    ],
  },
  test: {
    include: ['test/**/*.test.ts'],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // Many tests wait for a server or a timer, so two cores keep three workers busy.
    maxWorkers: 3,
    // The simulation makes much short-lived garbage. With Node's small young heap, its large cases take a quarter longer.
    execArgv: ['--min-semi-space-size=64', '--max-semi-space-size=128'],
    tags: [
      {
        name: 'slow',
        description: 'Takes about ten seconds or more, or needs a browser.',
        timeout: 300_000,
      },
    ],
    // Loading and compiling the AWS SDK and the product anew for each file would take minutes.
    isolate: false,
    globalSetup: 'test/support/scratch.ts',
    env: parseEnv(readFileSync(new URL('offline.env', import.meta.url), 'utf8')),
  },
});
