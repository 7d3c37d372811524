import { describe, expect, it } from 'vitest';
import { operatorEventSchema } from '../../functions/index.js';
import { DAY, HOUR, startHarness } from '../support/harness.js';
import { job } from '../support/jobs.js';
import { queueEmptied, startStack } from '../support/local.js';
import { startReceiver } from '../support/receiver.js';
import { failure, streak, success, worker } from './attempts.js';

async function startFailing(status, settings = {}) {
  const stack = await startHarness(settings);
  stack.receiver.answer = () => status;
  return stack;
}

describe('the long-failing rule', () => {
  it.each([
    [false, { status: 'failing' }],
    [true, { status: 'disabled', disabledReason: 'failing' }],
  ])('sees one failure every two days, once (autoDisable: %s)', async (autoDisable, health) => {
    const stack = await startFailing(404, { autoDisable });
    const since = new Date().toISOString();
    const raised = [];
    for (let day = 0; day <= 6; day += 2) {
      await stack.send(job());
      expect(await streak(stack)).toBeLessThanOrEqual(1);
      raised.push(stack.events('.failing').length);
      stack.advance(2 * DAY);
    }
    expect(raised).toEqual([0, 0, 1, 1]);
    expect(stack.events('.failing')[0].data).toMatchObject({ since, failed_notifications: 3 });
    expect(await stack.admin.health('ops')).toMatchObject(health);
  });

  it('counts notifications, not attempts', async () => {
    const stack = await startHarness();
    for (let number = 1; number <= 4; number++) {
      await worker(stack).failed(failure(`f${number}`, { notificationId: 'n', number }));
      stack.advance(2 * DAY);
    }
    expect(stack.events()).toEqual([]);
  });

  it('starts again after a success', async () => {
    const stack = await startFailing(404);
    for (const status of [404, 404, 200, 404, 404]) {
      stack.receiver.answer = () => status;
      await stack.send(job());
      stack.advance(2 * DAY);
    }
    expect(stack.events('.failing')).toEqual([]);
    expect(stack.events('recovered')).toEqual([]);
  });
});

describe('disabling', () => {
  it.each([400, 410])('is never automatic by default (%i)', async (status) => {
    const stack = await startFailing(status, { failureLimit: 1 });
    await stack.send(job(), job());
    expect(await stack.admin.health('ops')).toMatchObject({ status: 'failing', consecutiveFailures: 2 });
  });

  it.each([
    ['consecutive_failure', 400, 3],
    ['gone', 410, 1],
  ])('happens once for the reason %s, until enable lifts it', async (reason, status, requests) => {
    const stack = await startFailing(status, { failureLimit: 3, autoDisable: true });
    await stack.send(job(), job(), job(), job(), job());
    expect(stack.receiver.requests).toHaveLength(requests);
    expect(stack.events('disabled')).toMatchObject([{ data: { destination: { id: 'ops' }, reason } }]);
    await stack.admin.putDestination({ id: 'ops', service: 'generic', url: stack.receiver.url });
    expect(await stack.admin.health('ops')).toMatchObject({ status: 'disabled', disabledReason: reason });

    await stack.admin.enable('ops');
    expect(await stack.admin.health('ops')).toMatchObject({ status: 'failing', consecutiveFailures: 0 });
    stack.receiver.answer = () => 200;
    await stack.send(job());
    expect(await stack.admin.health('ops')).toEqual({ status: 'healthy', consecutiveFailures: 0 });
  });

  it("parks a notification without a request, and shows it in the alert's feedback", async () => {
    const stack = await startHarness();
    await stack.admin.disable('ops');
    await stack.send(job());
    expect(stack.receiver.requests).toEqual([]);
    expect(await stack.admin.parked('ops')).toMatchObject([{ reason: 'disabled', attempts: 0 }]);
    expect(await stack.dispatcher.drainDeliveryFailures('a1')).toMatchObject([{ code: 'disabled' }]);
  });

  it.each([410, 503, 200])('by hand stays manual when a request in flight ends in %i', async (status) => {
    const stack = await startHarness({ failureLimit: 2, autoDisable: true });
    await worker(stack).failed(failure('earlier'));
    stack.receiver.answer = () => stack.admin.disable('ops').then(() => status);
    await stack.send(job());
    expect(stack.receiver.requests).toHaveLength(1);
    expect(await stack.admin.health('ops')).toMatchObject({ status: 'disabled', disabledReason: 'manual' });
    expect(stack.events('disabled')).toEqual([]);
    await worker(stack).succeeded(success());
    expect(await stack.admin.health('ops')).toMatchObject({ status: 'disabled', disabledReason: 'manual' });
  });

  it('does not follow from a failure that came before enable', async () => {
    const stack = await startHarness({ failureLimit: 1, autoDisable: true });
    const late = failure('a', {
      outcome: { kind: 'rejected', failure: { code: 'http_status', message: '', status: 410 } },
    });
    stack.advance(1);
    await stack.admin.enable('ops');
    await worker(stack).failed(late);
    expect(await stack.admin.health('ops')).toMatchObject({ status: 'failing', consecutiveFailures: 0 });
  });

  it.each(['health', 'enable', 'disable'])('%s refuses an unknown destination', async (method) => {
    const { admin } = await startHarness();
    await expect(admin[method]('nobody')).rejects.toMatchObject({ code: 'not_found' });
  });
});

describe('operator events', () => {
  it.each([
    ['alert.attempt.rejected', 400],
    ['alert.attempt.exhausted_retries', 503],
  ])('%s comes once an hour with the count held back, whatever the streak', async (topic, status) => {
    const stack = await startFailing(status, { retryForSeconds: 1 });
    for (const [eventId, seconds] of Object.entries({ a: 0, b: 0, c: HOUR - 60, d: 60 })) {
      stack.advance(seconds);
      await stack.send(job(eventId));
      await stack.work();
    }
    expect(await stack.admin.parked('ops')).toHaveLength(4);
    expect(stack.events(topic).map(({ data }) => data)).toMatchObject([
      { notification: { event_id: 'a', alert_id: 'a1' }, last_error: { status }, held_back: 0 },
      { notification: { event_id: 'd' }, held_back: 2 },
    ]);
  });

  it('tell of an outage after its first minute, and once an hour', async () => {
    const stack = await startHarness();
    const counts = [];
    for (const seconds of [1, 1, HOUR]) {
      stack.advance(seconds);
      for (const wait of [0, 59, 1, 1]) {
        stack.advance(wait);
        await worker(stack).failed(failure(String(Date.now())));
        counts.push(stack.events('unreachable').length);
      }
      await worker(stack).succeeded(success());
    }
    expect(counts.join('')).toBe('001111111122');
    expect(stack.events('unreachable').map(({ data }) => data.held_back)).toEqual([0, 1]);
  });

  it('arrive through SNS and fit the exported schema', async () => {
    const local = await startStack({ failureLimit: 1, autoDisable: true });
    const receiver = await startReceiver(() => 400);
    await local.admin.putDestination({ id: 'ops', service: 'generic', url: receiver.url });
    await local.dispatcher.dispatch(job('🔥'));
    await queueEmptied(local.admin);
    expect(
      (await local.operatorEvents()).map((event) => operatorEventSchema.parse(event).topic).sort(),
    ).toEqual([
      'alert.attempt.rejected',
      'alert.destination.consecutive_failure',
      'alert.destination.disabled',
    ]);
  });
});
