import { describe, expect } from 'vitest';
import { openPrometheus, posted } from '../intake/leases.js';
import { DAY } from '../support/scene.js';
import { chatScene } from './groups.js';

const HOURLY = { remindSeconds: 3600 };
const pings = (kinds) => kinds.filter((kind) => kind === 'ping').length;

for (const [name, options] of [
  ['a lone alert', HOURLY],
  ['an alert group', { ...HOURLY, groupBy: [] }],
])
  describe(`the reminders of ${name}`, () => {
    chatScene('come this often until it resolves, and leave no timer', options, async (stack) => {
      const { tell, pass, requests, world } = stack;
      await tell('F a', {}, 3595);
      expect(requests()).toEqual(['post']);
      await pass(15);
      expect(requests()).toEqual(['post', 'edit', 'ping']);
      await pass(3600).then(() => tell('R a', {}, 1000));
      expect(requests().slice(3)).toEqual(['edit', 'ping', 'edit', 'reply']);
      expect(world.queues.timers.messages).toEqual([]);
    });

    chatScene('make other repeats only edit, and show the latest', options, async (stack) => {
      const { vendor, say, tell, pass, requests, taken } = stack;
      await vendor('hook', 'slack', options);
      for (const value of [1, 2, 3])
        await say(`F a ${value}`).then(() => tell(`F a ${value}`, { to: 'hook' }, 600));
      expect([requests(), requests('hook')]).toEqual([['post', 'edit', 'edit'], ['post']]);
      await pass(1810);
      expect(taken('hook').map(({ payload }) => payload.text.match(/F a \d/)[0])).toEqual(['F a 1', 'F a 3']);
    });

    chatScene('wait for the end of a mute', options, async ({ mute, tell, pass, requests }) => {
      await tell('F a').then(() => mute(3 * 3600));
      await pass(3 * 3600 - 10);
      expect(pings(requests())).toBe(0);
      await pass(10);
      expect(pings(requests())).toBe(1);
    });

    chatScene('count from an escalation', options, async ({ tell, pass, requests }) => {
      await tell('F a', { severity: 'warning' }, 3000).then(() => tell('F a', {}, 3590));
      expect(pings(requests())).toBe(1);
      await pass(20);
      expect(pings(requests())).toBe(2);
    });

    chatScene('follow an edit', options, async ({ chat, tell, pass, requests }) => {
      await tell('F a', {}, 600).then(() => chat.edit({ remindSeconds: 500 }));
      expect(pings(requests())).toBe(1);
      await chat.edit({ remindSeconds: 0 }).then(() => pass(DAY));
      expect(pings(requests())).toBe(1);
    });

    chatScene(
      'are made up for by recover when a wake-up is lost',
      options,
      async ({ world, tell, pass, requests }) => {
        await tell('F a', {}, 3000);
        // Each wake-up comes a quarter of an hour late.
        const { timers } = world.queues;
        for (let seconds = 0; seconds < 600; seconds += 10) {
          for (const message of timers.messages) timers.hideFor(message, 900);
          await pass(10);
        }
        expect(pings(requests())).toBe(0);
        await pass(310);
        expect(pings(requests())).toBe(1);
      },
    );
  });

chatScene("Prometheus's alerts are reminded of every four hours, at a program too", {}, async (stack) => {
  const { route, pass, requests, taken } = stack;
  await route('by', ['chat', 'ops']);
  const { post } = await openPrometheus(stack, { to: 'by' });
  await post(posted({ lease: DAY })).then(() => pass(14_395));
  expect([requests(), taken('ops').length]).toEqual([['post'], 1]);
  await pass(20);
  expect([requests(), taken('ops').length]).toEqual([['post', 'edit', 'ping'], 2]);
});

chatScene('a reminder is no word from the sender', HOURLY, async ({ admin, tell, pass }) => {
  const firedAt = Date.now();
  await admin.putInhibition({
    id: 'i',
    when: { alertId: 'cause' },
    hold: { alertId: 'symptom' },
    waitSeconds: 0,
  });
  await tell('F a', { alertId: 'cause' }).then(() => tell('F b', { alertId: 'symptom' }));
  await pass(DAY + 60);
  const [symptom, cause] = await admin.alerts();
  expect(+cause.lastHeardAt - firedAt).toBeLessThan(60_000);
  expect(symptom.told).toMatchObject([{ outcome: 'delivered' }]);
});

chatScene(
  'reminders make nobody forget when the sender was last heard',
  { remindSeconds: 600 },
  async (stack) => {
    const { admin, tell } = stack;
    await tell('F a', {}, 100);
    const heardAt = Date.now();
    await tell('F a', {}, 20 * 600);
    expect((await admin.alerts())[0].lastHeardAt).toEqual(new Date(heardAt));
  },
);

chatScene('reminders go on after one was refused', {}, async ({ put, tell, pass, moods, taken }) => {
  await put('ops', HOURLY);
  await tell('F a', { to: 'ops' }, 3500);
  moods.set('ops', 400);
  await pass(200);
  moods.delete('ops');
  await pass(7200);
  expect(taken('ops')).toHaveLength(3);
});

chatScene('a route passes each reminder on once', {}, async (stack) => {
  const { post } = await openPrometheus(stack);
  await post(posted({ lease: DAY })).then(() => stack.pass(10));
  await stack.route('ops', 'chat').then(() => stack.pass(14_400));
  expect(stack.requests()).toEqual(['post']);
});
