import { describe, expect, it, onTestFinished } from 'vitest';
import { InlineNotificationDispatcher, InProcessNotificationDispatcher } from '../../functions/in-process.js';
import { AlertpostError } from '../../functions/index.js';
import { job, titled } from '../support/jobs.js';
import { eventually, startStack } from '../support/local.js';
import { startReceiver } from '../support/receiver.js';

const direct = (Dispatcher) => async (destination) => {
  const dispatcher = new Dispatcher({ destinations: [destination], allowedHosts: ['127.0.0.0/8'] });
  onTestFinished(() => dispatcher.shutdown(0));
  return dispatcher;
};

const DISPATCHERS = {
  async SqsNotificationDispatcher(destination) {
    const { admin, dispatcher } = await startStack();
    await admin.putDestination(destination);
    return dispatcher;
  },
  InProcessNotificationDispatcher: direct(InProcessNotificationDispatcher),
  InlineNotificationDispatcher: direct(InlineNotificationDispatcher),
};

describe.each(Object.entries(DISPATCHERS))('%s', (_, create) => {
  async function start(answer, fields = {}) {
    const receiver = await startReceiver(answer);
    const body = '{"event": "{{eventId}}", "title": "{{title}}"}';
    const url = `${receiver.url}/s3cret-path`;
    const dispatcher = await create({ id: 'ops', service: 'generic', url, body, ...fields });
    const arrived = (count) => eventually(() => expect(receiver.accepted()).toHaveLength(count));
    return { receiver, dispatcher, arrived };
  }

  /** What an evaluator learns of a failure: from `dispatch`, or else from a later drain. */
  const reportOf = (dispatcher, failing) =>
    dispatcher.dispatch(failing).then(
      () =>
        eventually(async () => {
          const [error] = await dispatcher.drainDeliveryFailures(failing.alertId);
          expect(error).toMatchObject({ type: 'WEBHOOK_ERROR', timestamp: expect.any(Date) });
          return error.message;
        }),
      (error) => {
        expect(error.code).toBe('delivery_failed');
        return error.message;
      },
    );

  it('delivers any text, and then has no failure to report', async () => {
    const { receiver, dispatcher, arrived } = await start();
    const title = 'CPU "élevé" 🔥\n\uffff';
    await dispatcher.dispatch(titled('e 1 🔥', 'ALERT', title));
    await arrived(1);
    expect(receiver.requests[0].json).toEqual({ event: 'e 1 🔥', title });
    expect(await dispatcher.drainDeliveryFailures('a1')).toEqual([]);
  });

  it('keeps each event in the order of calls that nobody awaited', async () => {
    const { receiver, dispatcher, arrived } = await start();
    const [events, titles] = ['abcde', '012345'].map((text) => [...text]);
    await Promise.all(
      titles.flatMap((title, index) =>
        events.map((event) => dispatcher.dispatch(titled(event, index % 2 ? 'OK' : 'ALERT', title))),
      ),
    );
    await arrived(30);
    const bodies = receiver.accepted().map(({ json }) => json);
    for (const event of events)
      expect(bodies.filter((body) => body.event === event).map(({ title }) => title)).toEqual(titles);
  });

  it('holds a resolve behind its firing, which is retried under one idempotency key', async () => {
    const statuses = [503];
    const { receiver, dispatcher, arrived } = await start(() => statuses.shift() ?? 200);
    await Promise.all([
      dispatcher.dispatch(titled('e1', 'ALERT', 'firing')),
      dispatcher.dispatch(titled('e1', 'OK', 'resolve')),
    ]);
    await arrived(2);
    expect(receiver.requests.map(({ json }) => json.title)).toEqual(['firing', 'firing', 'resolve']);
    const [first, again, resolve] = receiver.requests.map(({ headers }) => headers['idempotency-key']);
    expect(again).toBe(first);
    expect(resolve).not.toBe(first);
  });

  it('refuses an invalid job by field, and delivers the one beside it', async () => {
    const { dispatcher, arrived } = await start();
    const [bad, good] = await Promise.allSettled(
      [job('e1', 'ON_FIRE'), job()].map((one) => dispatcher.dispatch(one)),
    );
    expect(bad.reason).toBeInstanceOf(AlertpostError);
    expect(bad.reason).toMatchObject({
      code: 'invalid_job',
      message: expect.stringMatching(/message\.state/),
    });
    expect(good.status).toBe('fulfilled');
    await arrived(1);
  });

  it('reports a rejection without the URL or the answer, and lets the event move on', async () => {
    const { receiver, dispatcher, arrived } = await start(() => ({ status: 400, body: 'private answer' }));
    const message = await reportOf(dispatcher, job());
    expect(message).toMatch(/"ops".*400/);
    expect(message).not.toMatch(/s3cret|private/);
    expect(await dispatcher.drainDeliveryFailures('another')).toEqual([]);
    receiver.answer = () => 200;
    await dispatcher.dispatch(job('e1', 'OK'));
    await arrived(1);
    expect(receiver.requests).toHaveLength(2);
  });

  it("reports a job for an unknown destination or another team's, and sends nothing", async () => {
    const { receiver, dispatcher } = await start(undefined, { teamId: 't1' });
    expect(await reportOf(dispatcher, job('e1', 'ALERT', { to: 'nowhere' }))).toMatch(/no destination/);
    expect(await reportOf(dispatcher, job('e2', 'ALERT', { alertId: 'a2', teamId: 't2' }))).toMatch(/team/);
    expect(receiver.requests).toEqual([]);
  });

  it('finishes what was dispatched before shutdown resolves, and stays usable', async () => {
    const { dispatcher, arrived } = await start();
    let isDispatched = false;
    void dispatcher.dispatch(job()).then(() => {
      isDispatched = true;
    });
    await dispatcher.shutdown(60_000);
    await new Promise(setImmediate);
    expect(isDispatched).toBe(true);
    await dispatcher.dispatch(job('e1', 'OK'));
    await arrived(2);
  });
});
