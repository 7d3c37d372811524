import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { InlineNotificationDispatcher, InProcessNotificationDispatcher } from '../../functions/in-process.js';
import { job } from '../support/jobs.js';
import { eventually } from '../support/local.js';
import { limiter } from '../support/rate.js';
import { startReceiver } from '../support/receiver.js';

const NONE = { delivered: 0, failed: 0, droppedOnOverflow: 0, droppedOnShutdown: 0 };
const hang = () => undefined;

async function start(Dispatcher, answer, options = {}) {
  const receiver = await startReceiver(answer);
  const dispatcher = new Dispatcher({
    destinations: [{ id: 'ops', service: 'generic', url: receiver.url }],
    allowedHosts: ['127.0.0.0/8'],
    attemptTimeoutSeconds: 60,
    ...options,
  });
  onTestFinished(() => dispatcher.shutdown(0));
  return { receiver, dispatcher };
}

function watchRejections() {
  const listener = vi.fn();
  process.on('unhandledRejection', listener);
  onTestFinished(() => void process.off('unhandledRejection', listener));
  return listener;
}

describe('InProcessNotificationDispatcher', () => {
  const inProcess = (answer, options) => start(InProcessNotificationDispatcher, answer, options);

  it('runs 20 attempts, lets 5,000 wait, and drops, logs and counts the rest', async () => {
    const logger = { error: vi.fn() };
    const { receiver, dispatcher } = await inProcess(hang, { logger });
    for (let index = 0; index < 5023; index++) await dispatcher.dispatch(job(`e${index}`));
    await eventually(() => expect(receiver.requests).toHaveLength(20));
    await sleep(100);
    expect(receiver.requests).toHaveLength(20);
    expect(dispatcher.stats).toEqual({ ...NONE, droppedOnOverflow: 3 });
    expect(logger.error.mock.calls.map(([, { eventId }]) => eventId)).toEqual(['e5020', 'e5021', 'e5022']);
    expect((await dispatcher.drainDeliveryFailures('a1')).map(({ code }) => code)).toEqual(
      Array(3).fill('dropped'),
    );
  });

  it("counts one event's followers as waiting", async () => {
    const { dispatcher } = await inProcess(hang);
    for (let index = 0; index < 5002; index++) await dispatcher.dispatch(job());
    expect(dispatcher.stats.droppedOnOverflow).toBe(1);
  });

  it('delivers everything before a shutdown with time to spare resolves', async () => {
    const { receiver, dispatcher } = await inProcess();
    for (let index = 0; index < 100; index++) void dispatcher.dispatch(job(`e${index % 30}`));
    await dispatcher.shutdown(60_000);
    expect(receiver.accepted()).toHaveLength(100);
    expect(dispatcher.stats).toEqual({ ...NONE, delivered: 100 });
  });

  it('takes Infinity for a shutdown without a deadline', async () => {
    const { dispatcher } = await inProcess(() => sleep(50, 200));
    await dispatcher.dispatch(job());
    await dispatcher.shutdown(Infinity);
    expect(dispatcher.stats).toEqual({ ...NONE, delivered: 1 });
  });

  it('drops and counts what is left at the deadline, and never sends it later', async () => {
    const held = [];
    const { receiver, dispatcher } = await inProcess((_, response) => void held.push(response));
    for (const state of ['ALERT', 'OK', 'ALERT']) await dispatcher.dispatch(job('e1', state));
    await eventually(() => expect(held).toHaveLength(1));
    await dispatcher.shutdown(20);
    expect(dispatcher.stats).toEqual({ ...NONE, droppedOnShutdown: 3 });
    expect(await dispatcher.drainDeliveryFailures('a1')).toHaveLength(3);

    receiver.answer = () => 200;
    held[0].writeHead(503).end();
    await dispatcher.dispatch(job('e1', 'OK'));
    await dispatcher.shutdown(60_000);
    expect(receiver.requests).toHaveLength(2);
    expect(dispatcher.stats).toEqual({ ...NONE, delivered: 1, droppedOnShutdown: 3 });
  });

  it('gives up after three attempts, and reports that once', async () => {
    const { receiver, dispatcher } = await inProcess(() => 500);
    await dispatcher.dispatch(job());
    await dispatcher.shutdown(60_000);
    expect(receiver.requests).toHaveLength(3);
    expect(dispatcher.stats).toEqual({ ...NONE, failed: 1 });
    expect(await dispatcher.drainDeliveryFailures('a1')).toMatchObject([
      { destinationId: 'ops', code: 'http_status' },
    ]);
    expect(await dispatcher.drainDeliveryFailures('a1')).toEqual([]);
  });

  it.each([
    ['its rateLimit', { rateLimit: { count: 10, perSeconds: 1 } }, 10, 20, 22],
    ['Retry-After', {}, 1, 6, 14],
  ])('loses nothing to a receiver with a rate, by %s', async (_, fields, rate, pages, mostRequests) => {
    const retryAfter = limiter(rate, 1);
    const receiver = await startReceiver(() =>
      retryAfter() > 0 ? { status: 429, headers: { 'retry-after': '1' } } : 200,
    );
    const { dispatcher } = await inProcess(undefined, {
      destinations: [{ id: 'ops', service: 'generic', url: receiver.url, ...fields }],
    });
    for (let index = 0; index < pages; index++) await dispatcher.dispatch(job(`e${index}`));
    await dispatcher.shutdown(60_000);
    expect(dispatcher.stats).toEqual({ ...NONE, delivered: pages });
    expect(receiver.requests.length).toBeLessThanOrEqual(mostRequests);
  });

  it('sends a critical firing ahead of warnings that wait for the pace, and drops those at a shutdown', async () => {
    const receiver = await startReceiver();
    const destinations = [
      { id: 'ops', service: 'generic', url: receiver.url, rateLimit: { count: 1, perSeconds: 1 } },
    ];
    const { dispatcher } = await inProcess(undefined, { destinations });
    for (let index = 0; index < 50; index++)
      await dispatcher.dispatch(job(`e${index}`, 'ALERT', { message: { severity: 'warning' } }));
    await dispatcher.dispatch(job('urgent'));
    await eventually(() => expect(receiver.requests.map(({ json }) => json.eventId)).toContain('urgent'));
    expect(receiver.requests.findIndex(({ json }) => json.eventId === 'urgent')).toBeLessThan(3);
    await dispatcher.shutdown(0);
    await dispatcher.shutdown(Infinity);
    expect(dispatcher.stats.droppedOnShutdown).toBeGreaterThan(40);
  });

  it('delivers to a healthy destination while another hangs and overflows', async () => {
    const [hanging, healthy] = [await startReceiver(hang), await startReceiver()];
    const destinations = Object.entries({ hanging, healthy }).map(([id, { url }]) => ({
      id,
      service: 'generic',
      url,
    }));
    const { dispatcher } = await inProcess(undefined, { destinations });
    for (let index = 0; index < 5100; index++)
      await dispatcher.dispatch(job(`e${index}`, 'ALERT', { to: 'hanging' }));
    await dispatcher.dispatch(job('other', 'ALERT', { to: 'healthy' }));
    await eventually(
      () => expect(dispatcher.stats).toEqual({ ...NONE, delivered: 1, droppedOnOverflow: 80 }),
      30_000,
    );
  });

  it("keeps an alert's five latest failures", async () => {
    const { dispatcher } = await inProcess();
    for (const to of 'abcdefg') await dispatcher.dispatch(job('e1', 'ALERT', { to }));
    await dispatcher.shutdown(60_000);
    const failures = await dispatcher.drainDeliveryFailures('a1');
    expect(failures.map(({ destinationId }) => destinationId)).toEqual([...'cdefg']);
  });

  it('keeps failures for 10,000 alerts, and forgets the one that failed longest ago', async () => {
    const { dispatcher } = await inProcess();
    for (const alert of [...Array(10_000).keys(), 0, 10_000]) {
      await dispatcher.dispatch(job('e1', 'ALERT', { to: 'nowhere', alertId: `a${alert}` }));
      await dispatcher.shutdown(60_000);
    }
    const kept = await Promise.all(
      ['a0', 'a1', 'a2', 'a10000'].map((alertId) => dispatcher.drainDeliveryFailures(alertId)),
    );
    expect(kept.map(({ length }) => length)).toEqual([2, 0, 1, 1]);
  });

  it('causes no unhandled rejection for a broken job that nobody awaits', async () => {
    const unhandled = watchRejections();
    const logger = { error: vi.fn() };
    const { dispatcher } = await inProcess(undefined, { logger });
    const throwing = {
      get eventId() {
        throw new Error('broken getter');
      },
    };
    for (const one of [undefined, null, 'text', {}, throwing, job()]) void dispatcher.dispatch(one);
    await dispatcher.shutdown(60_000);
    expect(unhandled).not.toHaveBeenCalled();
    expect(logger.error).toHaveBeenCalledTimes(5);
    expect(dispatcher.stats).toEqual({ ...NONE, delivered: 1 });
  });

  it('still reports a failure when its logger throws', async () => {
    const unhandled = watchRejections();
    const error = () => {
      throw new Error('log stream closed');
    };
    const { dispatcher } = await inProcess(() => 400, { logger: { error } });
    for (const one of [{}, job()]) void dispatcher.dispatch(one);
    await dispatcher.shutdown(60_000);
    await new Promise(setImmediate);
    expect(unhandled).not.toHaveBeenCalled();
    expect(await dispatcher.drainDeliveryFailures('a1')).toHaveLength(1);
  });
});

describe('InlineNotificationDispatcher', () => {
  const inline = (answer, options) => start(InlineNotificationDispatcher, answer, options);

  it('has delivered when dispatch resolves', async () => {
    const { receiver, dispatcher } = await inline();
    await dispatcher.dispatch(job());
    expect(receiver.accepted()).toHaveLength(1);
  });

  it('rejects after three attempts, and has nothing to drain', async () => {
    const { receiver, dispatcher } = await inline(() => 503);
    await expect(dispatcher.dispatch(job())).rejects.toMatchObject({ code: 'delivery_failed' });
    expect(receiver.requests).toHaveLength(3);
    expect(await dispatcher.drainDeliveryFailures('a1')).toEqual([]);
  });

  it('waits out a short Retry-After, and gives up at a long one', async () => {
    const waits = ['1', '60'];
    const { receiver, dispatcher } = await inline(() => ({
      status: 429,
      headers: { 'retry-after': waits.shift() },
    }));
    await expect(dispatcher.dispatch(job())).rejects.toThrow(/429/);
    expect(receiver.requests).toHaveLength(2);
    expect(receiver.requests[1].at - receiver.requests[0].at).toBeGreaterThan(900);
  });

  it('refuses loopback unless allowedHosts names it', async () => {
    const { receiver, dispatcher } = await inline(undefined, { allowedHosts: undefined });
    await expect(dispatcher.dispatch(job())).rejects.toThrow(/allowedHosts/);
    expect(receiver.requests).toEqual([]);
  });
});

describe.each([InProcessNotificationDispatcher, InlineNotificationDispatcher])('$name', (Dispatcher) => {
  const ops = { id: 'ops', service: 'generic', url: 'http://127.0.0.1:1/' };
  it.each([
    [/destinations: expected an array/, {}],
    [/url: expected/, { destinations: [{ ...ops, url: 'nonsense' }] }],
    [/used twice/, { destinations: [ops, ops] }],
    [/fallbackId/, { destinations: [{ ...ops, fallbackId: 'chat' }] }],
    [/attemptTimeoutSeconds/, { destinations: [ops], attemptTimeoutSeconds: -1 }],
  ])('refuses bad options with %s', (message, options) => {
    expect(() => new Dispatcher(options)).toThrow(message);
  });
});
