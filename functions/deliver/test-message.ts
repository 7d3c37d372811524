import type { Notification } from '../contract/message.js';
import { gate } from '../policy/circuit.js';
import { getTestResult, putTestResult, type TestResult } from '../store/test-results.js';
import { misaddressed } from '../webhook/attempt.js';
import { makeAttempt } from './attempt.js';
import type { Invocation } from './invocation.js';

/** One attempt for `testDestination`. It passes what a probe passes, and counts for health as any attempt does. */
export async function sendTest(invocation: Invocation, notification: Notification): Promise<void> {
  const { state } = invocation.worker;
  if (notification.receiveCount > 1 && (await getTestResult(state, notification.id))) return;
  const startedAt = Date.now();
  const result = await run(invocation, notification);
  await putTestResult(state, notification.id, { ...result, durationMs: Date.now() - startedAt });
}

async function run(
  invocation: Invocation,
  notification: Notification,
): Promise<Omit<TestResult, 'durationMs'>> {
  const { worker, startedAt } = invocation;
  const { id, job } = notification;
  const destinationId = job.channel.webhookId;
  const stored = await worker.destinations.load(destinationId, startedAt);
  const refusal = misaddressed(job, stored.value?.definition);
  if (refusal) return { delivered: false, failure: refusal.failure };

  const health = invocation.health(destinationId);
  const { kind } = gate(await health.standing(), true, worker.settings, Date.now());
  if (kind === 'disabled')
    return {
      delivered: false,
      failure: { code: 'disabled', message: 'the destination is disabled; enable it first' },
    };
  if (kind === 'cooling')
    return {
      delivered: false,
      failure: { code: 'cooling_down', message: 'the receiver has asked for a pause' },
    };
  if (!invocation.hasTimeForAttempt()) throw new Error('no time left for a test message');

  const { outcome, attempt } = await makeAttempt(invocation, notification, stored, 1);
  await (attempt ? health.failed(attempt) : health.succeeded({ destinationId, id, at: Date.now() }));
  return outcome.kind === 'delivered'
    ? { delivered: true, status: outcome.status }
    : { delivered: false, status: outcome.failure.status, failure: outcome.failure };
}
