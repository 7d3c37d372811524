import type { Failure } from '../../contract/api/failure.js';
import type { Notification } from '../../contract/messages/message.js';
import { misaddressed } from '../../policy/destination/cause.js';
import { mayProbe } from '../../policy/destination/health.js';
import { toTell } from '../../policy/event/request.js';
import { getTestResult, putTestResult, type TestResult } from '../../store/test-results.js';
import type { Invocation } from '../batch/invocation.js';
import { makeAttempt } from '../send/attempt.js';

const DISABLED: Failure = { code: 'disabled', message: 'the destination is disabled; enable it first' };
const PAUSED: Failure = { code: 'cooling_down', message: 'the receiver has asked for a pause' };

/** One attempt for `testDestination`. It passes what a probe passes, and counts for health as any attempt does. */
export async function sendTest(invocation: Invocation, notification: Notification): Promise<void> {
  const { state } = invocation.worker;
  if (notification.receiveCount === 1 || !(await getTestResult(state, notification.id))) {
    const startedAt = Date.now();
    const result = await run(invocation, notification);
    await putTestResult(state, notification.id, { ...result, durationMs: Date.now() - startedAt });
  }
}

async function run(
  invocation: Invocation,
  notification: Notification,
): Promise<Omit<TestResult, 'durationMs'>> {
  const { id, job } = notification;
  const destinationId = job.channel.webhookId;
  const stored = await invocation.destination(destinationId, true);
  const failure = misaddressed(job, stored.value?.definition);
  if (failure) return { delivered: false, failure };

  const health = invocation.health(destinationId);
  health.freshen();
  const current = await health.current();
  if (!mayProbe(current, Date.now()))
    return { delivered: false, failure: current.manuallyDisabledAt === undefined ? PAUSED : DISABLED };

  const attempted = await makeAttempt(
    invocation,
    invocation.worker.network,
    { ...notification, number: 1, at: () => ({ key: notification.id, ...toTell(notification, undefined) }) },
    stored,
  );
  if (!attempted) throw new Error('no time left for a test message');
  const { outcome, startedAt, at } = attempted;
  await health.record(id, outcome, { startedAt, at });
  if (outcome.kind === 'delivered') return { delivered: true, status: outcome.status };
  return { delivered: false, status: outcome.failure.status, failure: outcome.failure };
}
