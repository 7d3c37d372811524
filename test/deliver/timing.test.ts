import { expect } from 'vitest';
import { sleep } from '../../functions/contract/timers.js';
import { story } from '../simulation/story.js';
import { job } from '../support/jobs.js';

story(
  'an open circuit holds every group without a request, and lets one go first',
  { retryDelaysSeconds: [60] },
  async ({ world, posts, pass, send, accepted }) => {
    world.moods.set('ops', 503);
    for (let index = 0; index < 5; index++) await send('early', 'ALERT', `early${index}`);
    await pass(3);
    for (let index = 0; index < 20; index++) await send('late', 'ALERT', `late${index}`);
    await pass(55);
    expect(posts).toHaveLength(5);
    await pass(50);
    expect(posts).toHaveLength(6);
    world.moods.clear();
    await pass(120);
    expect(accepted()).toHaveLength(25);
  },
);

story(
  'repeats behind a failing head are thinned to the newest, and changes are kept',
  {},
  async ({ world, pass, send, accepted }) => {
    world.moods.set('ops', 503);
    for (const title of ['head', 'repeat 1', 'repeat 2', 'repeat 3']) await send(title);
    for (const title of ['milder', 'milder 2', 'milder 3'])
      await send(title, 'ALERT', 'e1', { severity: 'warning' });
    await send('resolve', 'OK');
    await pass(100);
    world.moods.clear();
    await pass(400);
    expect(accepted()).toEqual(['head', 'repeat 3', 'milder', 'milder 3', 'resolve']);
  },
);

story(
  'a backlog alone thins nothing and exhausts nothing',
  { retryForSeconds: 10 },
  async ({ pass, send, accepted }) => {
    for (const title of ['1', '2', '3']) await send(title);
    await sleep(7_200_000);
    await pass(5);
    expect(accepted()).toEqual(['1', '2', '3']);
  },
);

story(
  'a first pass is delivered though its clock was set back an hour',
  {},
  async ({ pass, send, accepted }) => {
    await send('firing');
    const { now } = Date;
    Date.now = () => now() - 3_600_000;
    const sent = send('resolve', 'OK');
    Date.now = now;
    await sent;
    await pass(5);
    expect(accepted()).toEqual(['firing', 'resolve']);
  },
);

story(
  'a late firing goes to the fallback on time, and the resolve follows it from behind the failing head',
  { retryDelaysSeconds: [300] },
  async ({ world, put, posts, pass, send, accepted }) => {
    await put('backup');
    await put('ops', { fallbackId: 'backup' });
    world.moods.set('ops', 503);
    await send('firing');
    await pass(59);
    expect(accepted('backup')).toEqual([]);
    await pass(5);
    expect(accepted('backup')).toEqual(['firing']);
    await send('resolve', 'OK');
    await pass(65);
    expect(accepted('backup')).toEqual(['firing', 'resolve']);
    expect(posts.filter(({ to }) => to === 'ops')).toHaveLength(1);
  },
);

story(
  'a hanging receiver does not hold up the next notification of a group in its batch',
  {},
  async ({ world, dispatcher, put, pass, send, accepted }) => {
    await put('slow');
    world.moods.set('slow', 'hang');
    await dispatcher.dispatch(job('stuck', 'ALERT', { to: 'slow' }));
    await send('firing');
    await pass(0.5);
    await send('resolve', 'OK');
    await pass(4);
    expect(world.running).toBe(1);
    expect(accepted()).toEqual(['firing', 'resolve']);
  },
);

for (const head of ['first pass', 'replay'])
  story(
    `a fallback keeps up with a flapping event that fills a batch behind a ${head}`,
    {},
    async ({ world, admin, put, pass, send, accepted }) => {
      await put('backup');
      await put('ops', { fallbackId: 'backup' });
      if (head === 'replay') {
        world.moods.set('ops', 404);
        await send('parked', 'OK').then(() => pass(5));
        await admin.replay('ops');
      }
      world.moods.set('ops', 503);
      const titles = Array.from({ length: 26 }, (_, index) => String(index));
      for (const title of titles) await send(title, title % 2 ? 'OK' : 'ALERT').then(() => pass(10));
      await pass(240);
      expect(accepted('backup')).toEqual(titles);
      world.moods.clear();
      await pass(800);
      expect(accepted().at(-1)).toBe('25');
    },
  );

for (const [delay, retryAfter] of [[100], [1, '100']])
  story(
    `a new page goes first after a cool-down that one failing notification caused, Retry-After ${retryAfter}`,
    { retryDelaysSeconds: [delay], retryForSeconds: 86_400 },
    async ({ world, admin, posts, pass, send }) => {
      world.answer = ({ title }) => (title === 'poison' ? { status: 500, retryAfter, body: '' } : 200);
      await send('poison', 'ALERT', 'poison');
      for (let round = 0; round < 8; round++) {
        for (let look = 0; look < 200 && !(await admin.health('ops')).coolingDownUntil; look++) await pass(5);
        const before = posts.length;
        await send('page', 'ALERT', `page${round}`);
        await pass(130);
        expect(posts[before].title).toBe('page');
      }
    },
  );

story(
  "a 503's short Retry-After does not keep the circuit from backing off",
  {},
  async ({ world, posts, pass, send }) => {
    world.answer = () => ({ status: 503, retryAfter: '0', body: '' });
    await send('firing');
    await pass(60);
    expect(posts[4].second).toBeLessThan(10);
    expect(posts.length).toBeLessThanOrEqual(8);
  },
);

story(
  "enabling a destination ends a notification's own Retry-After at its next look",
  { retryForSeconds: 600 },
  async ({ world, admin, pass, send, accepted }) => {
    world.answer = () => ({ status: 503, retryAfter: '40000', body: '' });
    await send('firing');
    await pass(5);
    world.answer = () => 200;
    await admin.enable('ops');
    await pass(600);
    expect(accepted()).toEqual(['firing']);
  },
);
