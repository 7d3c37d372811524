import { expect } from 'vitest';
import { story } from '../simulation/story.js';

story('after a pause, the most urgent goes first', {}, async ({ moods, send, pass, accepted }) => {
  moods.set('ops', { status: 429, retryAfter: 30 });
  await send('error', { severity: 'error' }).then(() => pass(5));
  moods.clear();
  await send('warning', { severity: 'warning' });
  await send('critical').then(() => pass(30));
  expect(accepted()[0]).toBe('critical');
  expect(accepted()).toHaveLength(3);
});

/** With a slow receiver and two workers, four turns are out at a time, so a backlog drains in its order. */
async function drainSlowly({ moods, posts, send, sendMany, pass }, dispatch, seconds) {
  moods.set('ops', { status: 200, tookMs: 3000 });
  await sendMany(40, 'filler', { alertId: 'filler' }).then(() => pass(5));
  await dispatch({ send, sendMany });
  await pass(seconds);
  return posts.map(({ title }) => title).filter((title) => !title.startsWith('filler'));
}

const kinds = (titles) =>
  titles.map((title) => title.replace(/\d+$/, '')).filter((kind, index, all) => kind !== all[index - 1]);

story('a backlog drains by rank', { maxConcurrency: 2 }, async (stack) => {
  const heard = (name, options) =>
    Promise.all(
      Array.from({ length: 12 }, (_, index) => stack.send('filler', { event: name + index, ...options })),
    );
  await Promise.all([heard('repeat'), heard('resolve')]).then(() => stack.pass(10));
  const order = await drainSlowly(
    stack,
    async ({ sendMany }) => {
      await sendMany(12, 'repeat');
      for (const severity of ['info', 'warning', 'error']) await sendMany(12, severity, { severity });
      await sendMany(12, 'resolve', { state: 'OK' });
      await sendMany(12, 'critical');
    },
    200,
  );
  expect(order).toHaveLength(72);
  // Requests that go together may arrive in any order, so this looks at the middle of each twelve.
  expect(kinds(order.filter((_, index) => index % 12 === 6))).toEqual([
    'critical',
    'resolve',
    'error',
    'warning',
    'info',
    'repeat',
  ]);
});

story(
  'within a rank alerts take turns, however many events one has',
  { maxConcurrency: 2 },
  async (stack) => {
    const order = await drainSlowly(
      stack,
      async ({ sendMany }) => {
        for (const alertId of ['big', 'huge', 'vast'])
          await sendMany(100, alertId, { alertId, severity: 'error' });
        await sendMany(5, 'small', { alertId: 'small', severity: 'error' });
      },
      100,
    );
    expect(order.findLastIndex((title) => title.startsWith('small'))).toBeLessThan(30);
    expect(order.filter((title) => title.startsWith('small'))).toHaveLength(5);
  },
);

story(
  'nothing starves, and lateness is measured, while more urgent pages keep coming',
  { maxConcurrency: 2 },
  async (stack) => {
    const order = await drainSlowly(
      stack,
      async ({ sendMany }) => {
        await sendMany(10, 'humble', { severity: 'info' });
        for (let round = 0; round < 100; round++)
          await sendMany(10, `urgent${round}-`).then(() => stack.pass(5));
      },
      0,
    );
    expect(order.length).toBeLessThan(900);
    expect(order.filter((title) => title.startsWith('humble'))).toHaveLength(10);
    expect(
      Math.max(...stack.world.metrics.filter(({ name }) => name === 'Overdue').map(({ value }) => value)),
    ).toBeGreaterThan(300);
  },
);
