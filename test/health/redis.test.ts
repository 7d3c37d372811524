import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { createInterface } from 'node:readline';
import fc from 'fast-check';
import { expect, it, onTestFinished } from 'vitest';
import { DAY, HOUR, startHarness } from '../support/harness.js';
import { failure, streak, success, worker } from './attempts.js';

const MISSING = 'redis-server is not installed';
const isSkipped = Boolean(spawnSync('redis-server', ['--version']).error) && !process.env.REQUIRE_PROGRAMS;
if (isSkipped) process.stderr.write(`Skipped the comparison of the streak with Redis: ${MISSING}.\n`);

/** Starts a server, and returns a function that runs a command whose answer is an integer. */
async function startRedis() {
  const probe = createServer();
  await once(probe.listen(0, '127.0.0.1'), 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  const server = spawn('redis-server', ['--bind', '127.0.0.1', '--port', port, '--save', ''], {
    cwd: tmpdir(),
  });
  onTestFinished(() => void server.kill());
  await new Promise((resolve, reject) => {
    let log = '';
    server.stdout.on('data', (chunk) => {
      log += chunk;
      if (/ready to accept/i.test(log)) resolve();
    });
    server.on('error', (cause) => reject(new Error(`REQUIRE_PROGRAMS is set, but ${MISSING}`, { cause })));
    server.on('exit', () => reject(new Error(`redis-server ended: ${log}`)));
  });
  const socket = connect(port, '127.0.0.1');
  onTestFinished(() => void socket.destroy());
  const lines = createInterface({ input: socket })[Symbol.asyncIterator]();
  return async (command) => {
    socket.write(`${command}\r\n`);
    const { value } = await lines.next();
    expect(value).toMatch(/^:-?\d+$/);
    return Number(value.slice(1));
  };
}

// Whole hours, so that the real time which passes in Redis meanwhile decides nothing.
const step = fc.oneof(
  { weight: 6, arbitrary: fc.constant({ kind: 'failure' }) },
  { weight: 3, arbitrary: fc.record({ kind: fc.constant('repeat'), back: fc.nat(5) }) },
  { weight: 1, arbitrary: fc.constant({ kind: 'success' }) },
  {
    weight: 4,
    arbitrary: fc.record({ kind: fc.constant('wait'), hours: fc.constantFrom(1, 11, 12, 23, 24, 25) }),
  },
);

it.skipIf(isSkipped).each([1, 2, 3])(
  'counts as SADD, SCARD, EXPIRE and DEL do in Redis at every step (seed %i)',
  async (seed) => {
    const redis = await startRedis();
    const stack = await startHarness();
    const counts = [];
    let latest = 0;
    for (const { kind, back = 0, hours } of fc.sample(step, { seed, numRuns: 80 })) {
      if (kind === 'wait') {
        stack.advance(hours * HOUR);
        // A TTL that is not positive deletes the key.
        await redis(`PEXPIRE streak ${(await redis('PTTL streak')) - hours * HOUR * 1000}`);
      } else if (kind === 'success') {
        await worker(stack).succeeded(success());
        await redis('DEL streak');
      } else {
        const id = `attempt${kind === 'failure' ? ++latest : latest - back}`;
        await worker(stack).failed(failure(id));
        await redis(`SADD streak ${id}`);
        await redis(`EXPIRE streak ${DAY}`);
      }
      counts.push(await redis('SCARD streak'));
      expect(await streak(stack), `step ${counts.length}: ${kind}`).toBe(counts.at(-1));
    }
    expect(Math.max(...counts)).toBeGreaterThan(5);
  },
);
