import { expect, onTestFinished, vi } from 'vitest';
import { startLocal } from '../../infra/local/index.js';

/** An embedded stack for one test, with one-second retries. */
export async function startStack(options = {}) {
  const local = await startLocal({ retryDelaysSeconds: [1], ...options });
  onTestFinished(() => local.stop());
  return local;
}

/** Retries an assertion until it holds. */
export function eventually(check, timeout = 60_000) {
  return vi.waitFor(check, { timeout, interval: 25 });
}

/** Waits until nothing is ready or in flight. */
export function queueEmptied(admin, timeout = undefined) {
  return eventually(
    async () => expect(await admin.queueDepth()).toEqual({ ready: 0, inFlight: 0, deadLetters: 0 }),
    timeout,
  );
}
