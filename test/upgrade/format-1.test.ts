import { readFileSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { story } from '../simulation/story.js';
import { job } from '../support/jobs.js';
import { FORMAT_1, loadRelease } from './release.js';
import { makeTrouble } from './trouble.js';

const old = await loadRelease(FORMAT_1);

story(
  'what format 1 stored opens whole, and is delivered',
  {},
  async ({ world, admin, put, pass, accepted, codes }) => {
    const { now, tables, messages } = JSON.parse(
      readFileSync(new URL('format-1.json', import.meta.url), 'utf8'),
    );
    await pass((now - Date.now()) / 1000);
    for (const [TableName, items] of Object.entries(tables))
      for (const Item of items) world.tables.answer('PutItemCommand', { TableName, Item });
    for (const message of messages) world.queues.queue.restore(message);

    const outcomes = async () =>
      Object.fromEntries(
        (await admin.history('a1')).map(({ eventId, destinationId, notifications }) => [
          `${destinationId}/${eventId}`,
          notifications.map(({ outcome }) => outcome).join(),
        ]),
      );
    expect(await outcomes()).toMatchObject({
      'ops/healthy': 'delivered',
      'ops/waiting': 'waiting',
      'ops/exhausted': 'parked',
      'gone/refused': 'parked,parked',
    });
    expect(await admin.parked('gone')).toMatchObject([
      { job: { message: { title: 'refused firing' } } },
      { state: 'OK' },
    ]);
    expect(await admin.health('ops')).toMatchObject({ status: 'failing', lastError: { status: 503 } });
    expect(await codes()).toHaveLength(5);

    await pass(700);
    expect(accepted('ops').filter((title) => title.startsWith('waiting'))).toEqual([
      'waiting firing',
      'waiting resolve',
    ]);
    expect(accepted('ops')).toHaveLength(3);
    expect(accepted('backup')).toEqual(['waiting resolve']);
    expect(accepted('gone')).toEqual(['refused resolve']);
    expect(['off', 'picky', 'nobody'].flatMap(accepted)).toEqual([]);

    await Promise.all([admin.enable('off'), put('picky'), put('nobody')]).then(() => pass(5));
    expect(['off', 'picky', 'nobody'].flatMap(accepted)).toEqual([
      'disabled firing',
      'unfit firing',
      'unknown firing',
    ]);
    expect(await codes().then(() => codes())).toEqual([]);
    expect(Object.values(await outcomes()).join()).not.toMatch(/parked|waiting/);
  },
);

describe.skipIf(!old)(`beside commit ${FORMAT_1}'s own code (needs the git history)`, () => {
  story(
    "its evaluator library dispatches to today's stack, and drains today's feedback",
    {},
    async (stack) => {
      const { world, config, admin, dispatcher, moods, put, pass } = stack;
      const evaluator = new old.SqsNotificationDispatcher(config);
      await makeTrouble(stack, evaluator, admin);
      await put('busy');
      moods.set('busy', { status: 429, retryAfter: 600 });
      for (const eventId of ['first', 'held'])
        await evaluator.dispatch(job(eventId, 'ALERT', { to: 'busy', alertId: 'a2' })).then(() => pass(3));
      world.refuses = (name) => name === 'BatchGetItemCommand';
      await evaluator.dispatch(job('ours', 'ALERT', { alertId: 'a3' })).then(() => pass(10));

      const codes = async (alertId) =>
        (await evaluator.drainDeliveryFailures(alertId)).map(({ code }) => code);
      expect([await codes('a2'), await codes('a3')]).toEqual([['throttled', 'throttled'], ['cooling_down']]);
      expect(await codes('a1')).not.toContain('feedback_unavailable');
      expect(await evaluator.drainDeliveryFailures('a1')).toEqual(
        await dispatcher.drainDeliveryFailures('a1'),
      );
      expect(await codes('a1')).toHaveLength(5);
    },
  );

  story(
    'a turn sends no firing after a resolve that one of its workers delivered',
    {},
    async ({ world, admin, moods, send, pass, accepted }) => {
      const { deliver } = world.release;
      const run = (release) => {
        world.release.deliver = release;
        world.deliver.coolDown();
      };
      moods.set('ops', 503);
      await send('firing', { event: 'e1' }).then(() => pass(10));
      moods.clear();
      run(old.deliver);
      await send('resolve', { event: 'e1', state: 'OK' }).then(() => pass(30));
      run(deliver);
      await pass(600);
      expect(accepted()).toEqual(['resolve']);
      // The old worker took the turn for an unreadable message.
      expect(await admin.redrive()).toEqual({ redriven: 0, unreadable: 0 });
      expect(await admin.queueDepth()).toEqual({ ready: 0, inFlight: 0, deadLetters: 0 });
    },
  );
});
