import { describe, expect, it } from 'vitest';
import { DAY, startHarness } from '../support/harness.js';
import { job } from '../support/jobs.js';

describe("the receiver's answer", () => {
  it.each([408, 425, 429, 500, 503])('%i is retried after the wait, under the same key', async (status) => {
    const stack = await startHarness();
    const { requests } = stack.receiver;
    stack.receiver.answer = () => (requests.length === 1 ? status : 200);
    await stack.send(job());
    await stack.work();
    expect(requests).toHaveLength(1);
    stack.advance(4);
    await stack.work();
    expect(requests.map((request) => request.status)).toEqual([status, 200]);
    expect(requests[0].headers['idempotency-key']).toBe(requests[0].json.notificationId);
    expect(requests[1].headers['idempotency-key']).toBe(requests[0].json.notificationId);
  });

  it.each([301, 400, 404, 410])('%i parks the notification as rejected', async (status) => {
    const stack = await startHarness();
    stack.receiver.answer = () => status;
    await stack.send(job());
    expect(await stack.admin.parked('ops')).toMatchObject([{ reason: 'rejected', lastError: { status } }]);
    expect(await stack.admin.queueDepth()).toEqual({ ready: 0, inFlight: 0, deadLetters: 0 });
  });

  it.each([
    ['seconds', () => '120'],
    ['a date', () => new Date(Date.now() + 120_000).toUTCString()],
  ])('may ask for a longer wait, as %s', async (_, retryAfter) => {
    const stack = await startHarness();
    stack.receiver.answer = () => ({ status: 503, headers: { 'retry-after': retryAfter() } });
    await stack.send(job());
    stack.advance(118);
    await stack.work();
    expect(stack.receiver.requests).toHaveLength(1);
    stack.advance(2);
    await stack.work();
    expect(stack.receiver.requests).toHaveLength(2);
  });
});

describe('parking', () => {
  it('keeps a notification whole once retryForSeconds is over, for 14 days', async () => {
    const stack = await startHarness({ retryForSeconds: 60 });
    stack.receiver.answer = () => 503;
    const firing = job();
    await stack.send(firing);
    stack.advance(60);
    await stack.work();
    stack.advance(14 * DAY - 1);
    expect(await stack.admin.parked('ops')).toMatchObject([{ reason: 'exhausted', job: firing }]);
    stack.advance(2);
    expect(await stack.admin.parked('ops')).toEqual([]);
  });

  it('does not follow from a backlog alone', async () => {
    const stack = await startHarness({ retryForSeconds: 60 });
    await stack.dispatcher.dispatch(job());
    stack.advance(DAY);
    await stack.work();
    expect(stack.receiver.accepted()).toHaveLength(1);
  });

  it('holds a job for an unknown destination', async () => {
    const stack = await startHarness();
    await stack.send(job('e1', 'ALERT', { to: 'nobody' }));
    expect(await stack.admin.parked('nobody')).toMatchObject([
      { lastError: { code: 'unknown_destination' } },
    ]);
  });
});
