import { expect, test } from 'vitest';
import { job } from '../support/jobs.js';
import { eventually, startStack } from '../support/local.js';
import { limiter } from '../support/rate.js';
import { startReceiver } from '../support/receiver.js';

// The storms of the simulation, smaller and on the embedded stack. They count requests, and time nothing.

async function start(count, fields) {
  const { admin, dispatcher } = await startStack({ retryDelaysSeconds: undefined });
  const retryAfter = limiter(count, 1);
  const receiver = await startReceiver(() =>
    retryAfter() > 0 ? { status: 429, headers: { 'retry-after': '1' } } : 200,
  );
  await admin.putDestination({ id: 'ops', service: 'generic', url: receiver.url, ...fields });
  const send = (title, severity = 'warning') =>
    dispatcher.dispatch(job(title, 'ALERT', { message: { title, severity } }));
  const named = () => new Set(receiver.accepted().flatMap(({ body }) => body.match(/host-\d+|urgent/g)));
  return {
    admin,
    receiver,
    send,
    storm: (size) => Promise.all(Array.from({ length: size }, (_, index) => send(`host-${index}`))),
    allNamed: (size) => eventually(() => expect(named().size).toBe(size)),
  };
}

test('with a rateLimit, a critical page passes a storm, and few requests are refused', {
  tags: 'slow',
}, async () => {
  const { admin, receiver, send, storm, allNamed } = await start(5, {
    rateLimit: { count: 5, perSeconds: 1 },
  });
  await storm(50);
  await eventually(() => expect(receiver.requests.length).toBeGreaterThan(2));
  const before = receiver.accepted().length;
  await send('urgent', 'critical');
  await allNamed(51);
  // Five seconds' worth.
  expect(receiver.accepted().findIndex(({ json }) => json.title === 'urgent') - before).toBeLessThan(25);
  expect(receiver.requests.length).toBeLessThanOrEqual(51 * 1.1);
  expect(await admin.parked('ops')).toEqual([]);
});

test('without one, the pace is learned, and repeats keep no alert from being announced', {
  tags: 'slow',
}, async () => {
  const { receiver, storm, allNamed } = await start(2, {});
  await storm(20);
  await eventually(() => expect(receiver.accepted().length).toBeGreaterThan(6));
  await storm(20);
  await allNamed(20);
  expect(receiver.accepted().length).toBeLessThanOrEqual(24);
  expect(receiver.requests.length).toBeLessThanOrEqual(24 * 2.2);
});

test('Slack gets a storm in a few messages', async () => {
  const { receiver, storm, allNamed } = await start(1, {
    service: 'slack',
    rateLimit: { count: 1, perSeconds: 1 },
  });
  await storm(140);
  await allNamed(140);
  expect(receiver.requests.length).toBeLessThan(40);
});
