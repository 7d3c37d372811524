import { expect } from 'vitest';
import { encodeResolveByHand } from '../../functions/contract/messages/control.js';
import { Sender } from '../../functions/messaging/sender.js';
import { lastHeardOf } from '../../functions/store/alert/last-state.js';
import { Table } from '../../functions/store/dynamo/table.js';
import { intakeOf } from '../simulation/intake.js';
import { story } from '../simulation/story.js';
import { alert, group } from '../sources/payloads.js';
import { job } from '../support/jobs.js';
import { posted } from './leases.js';

const told = ({ posts }) => posts.map(({ payload }) => payload.state).join();

/** Ends the alert that was last told. */
async function resolveByHand({ config, posts, pass }, queueUrl = config.queueUrl) {
  const at = Date.now();
  const ok = job(posts.at(-1).payload.eventId, 'OK', { message: { endTime: at } });
  const message = encodeResolveByHand({ job: ok, to: ['ops'], at, because: 'Ada ended it.' });
  await new Sender(config.sqs, queueUrl).send(message);
  await pass(5);
}

const PAYLOADS = {
  prometheus: (start, end) => [posted({ start, end })],
  alertmanager: (start, end) => group([alert({ start, end })]),
  jobs: (start, end) =>
    job('e', end ? 'OK' : 'ALERT', { message: { startTime: start, endTime: end ?? start } }),
};

for (const [format, payload] of Object.entries(PAYLOADS))
  story(
    `${format}: the next firing opens it again, and the source's resolve is not told`,
    {},
    async (stack) => {
      const { config, world, posts, pass } = stack;
      const queued = [];
      world.onOutput = (where, text) =>
        where === 'a queue' && queued.push(JSON.parse(text).delivery?.endedBecause);
      const { request } = await intakeOf(stack).open({ id: 's', format });
      const post = (body) => request('POST', format === 'prometheus' ? '/api/v2/alerts' : '', body);
      const start = Date.now();
      await post(payload(start)).then(() => pass(5));
      const eventIds = [posts[0].payload.eventId, 'other'];
      expect(await lastHeardOf(new Table(config.dynamodb, 'state'), eventIds)).toEqual([start, undefined]);
      await resolveByHand(stack);
      expect(queued.filter(Boolean)).toEqual(['Ada ended it.']);
      await post(payload(start)).then(() => pass(5));
      expect(told(stack)).toBe('ALERT,OK,ALERT');
      await resolveByHand(stack);
      await post(payload(start, Date.now())).then(() => pass(600));
      expect(told(stack)).toBe('ALERT,OK,ALERT,OK');
    },
  );

story('a silent heartbeat begins its period anew', {}, async (stack) => {
  const { admin, dispatcher, pass } = stack;
  await admin
    .putSource({ id: 'tick', format: 'heartbeat', to: 'ops', everySeconds: 60 })
    .then(() => pass(70));
  await resolveByHand(stack).then(() => pass(40));
  await dispatcher.heartbeat('tick').then(() => pass(50));
  expect(told(stack)).toBe('ALERT,OK');
  await pass(20);
  expect(told(stack)).toBe('ALERT,OK,ALERT');
});

story('a dead-lettered one is moved back', {}, async (stack) => {
  const post = await intakeOf(stack).open({ id: 's', format: 'jobs' });
  await post(PAYLOADS.jobs(Date.now())).then(() => stack.pass(5));
  await resolveByHand(stack, stack.config.deadLetterQueueUrl);
  expect(await stack.admin.redrive()).toEqual({ redriven: 1, unreadable: 0 });
  await stack.pass(5);
  expect(told(stack)).toBe('ALERT,OK');
});
