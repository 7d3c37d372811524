import { hash } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { expect, it } from 'vitest';
import { job } from '../support/jobs.js';
import { queueEmptied, startStack } from '../support/local.js';
import { startReceiver } from '../support/receiver.js';

// More would make the emulators, which share this process, outlast the AWS time-outs on a busy machine.
const EVENTS_AT_ONCE = 100;

it('delivers 1,000 events that fire and resolve twice, each in order, through 15% of failures', {
  tags: 'slow',
  timeout: 600_000,
}, async () => {
  const local = await startStack();
  const tried = new Map(Array.from({ length: 1000 }, (_, index) => [`e${index}`, []]));
  const finished = new EventEmitter().setMaxListeners(EVENTS_AT_ONCE);
  const receiver = await startReceiver(({ json: { eventId, title } }) => {
    const nth = tried.get(eventId).push(title);
    if (hash('sha256', `${eventId} ${nth}`, 'buffer').readUInt16BE() % 100 < 15) return 503;
    if (title === '3') finished.emit(eventId);
    return 200;
  });
  await local.admin.putDestination({ id: 'ops', service: 'generic', url: receiver.url });

  const eventIds = tried.keys();
  await Promise.all(
    Array.from({ length: EVENTS_AT_ONCE }, async () => {
      for (const id of eventIds) {
        const jobs = ['ALERT', 'OK', 'ALERT', 'OK'].map((state, step) =>
          job(id, state, { alertId: id, message: { title: String(step) } }),
        );
        await Promise.all([once(finished, id), ...jobs.map((one) => local.dispatcher.dispatch(one))]);
      }
    }),
  );
  await queueEmptied(local.admin, 240_000);

  // The second firing cancels a first resolve that has failed. Nothing else may be missing.
  const isCancelled = ({ status, json }) => status === 503 && json.title === '1';
  const ended = receiver.requests.filter((request) => request.status === 200 || isCancelled(request));
  expect(new Set(ended.map(({ headers }) => headers['idempotency-key'])).size).toBe(4000);
  // Failed requests count too: no step is so much as tried before the one ahead of it is done.
  expect([...tried].filter(([, steps]) => !/^0+1+2+3+$/.test(steps.join('')))).toEqual([]);
  expect(receiver.requests.filter(({ status }) => status === 503).length).toBeGreaterThan(600);
  expect(await local.admin.parked('ops')).toEqual([]);
});
