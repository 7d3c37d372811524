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
