import { expect } from 'vitest';
import { story } from '../simulation/story.js';

story(
  'an open circuit holds back retries, and no first attempt',
  {},
  async ({ moods, posts, pass, send, sendMany, accepted }) => {
    moods.set('ops', 503);
    await sendMany(50, 'early');
    await pass(100);
    const before = posts.length;
    expect(before).toBeLessThan(50 + 15);
    await send('late').then(() => pass(1));
    expect(posts.slice(before).map(({ title }) => title)).toContain('late');
    moods.clear();
    await pass(20);
    expect(accepted()).toHaveLength(51);
  },
);

story(
  'a wait in the queue supersedes nothing and exhausts nothing',
  { retryForSeconds: 10 },
  async ({ world, pass, send, accepted }) => {
    world.deliver.isEnabled = false;
    for (const title of ['1', '2', '3']) await send(title, { event: 'e1' });
    await pass(7200);
    world.deliver.isEnabled = true;
    await pass(5);
    expect(accepted()).toEqual(['1', '2', '3']);
  },
);

story(
  'a first pass is delivered though its clock was set back an hour',
  {},
  async ({ pass, send, accepted }) => {
    await send('firing', { event: 'e1' });
    const { now } = Date;
    Date.now = () => now() - 3_600_000;
    const sent = send('resolve', { event: 'e1', state: 'OK' });
    Date.now = now;
    await sent;
    await pass(5);
    expect(accepted()).toEqual(['firing', 'resolve']);
  },
);

story(
  'a hanging receiver does not hold up the next notification of a group in its batch',
  {},
  async ({ world, moods, put, pass, send, accepted }) => {
    await put('slow');
    moods.set('slow', 'hang');
    await Promise.all([send('stuck', { to: 'slow' }), send('firing', { event: 'e1' })]);
    await pass(0.5);
    await send('resolve', { event: 'e1', state: 'OK' });
    await pass(4);
    expect(world.deliver.busy.size).toBe(1);
    expect(accepted()).toEqual(['firing', 'resolve']);
  },
);

story(
  'a slow destination takes only a share of the workers, and still gets everything',
  {},
  async ({ world, moods, pass, sendMany, accepted }) => {
    moods.set('ops', { status: 200, tookMs: 8000 });
    await sendMany(1500, 'slow');
    await pass(20);
    let most = 0;
    for (; accepted().length < 1500 && most < 50; await pass(1))
      most = Math.max(most, world.deliver.busy.size);
    expect(most).toBeLessThanOrEqual(25);
    expect(new Set(accepted()).size).toBe(1500);
  },
);

story(
  "a 503's short Retry-After does not keep the retries from backing off",
  {},
  async ({ moods, posts, pass, send }) => {
    moods.set('ops', { status: 503, retryAfter: 0 });
    await send('firing');
    await pass(60);
    expect(posts[4].at - posts[0].at).toBeLessThan(10_000);
    expect(posts.length).toBeLessThanOrEqual(12);
  },
);

story(
  'a 429 holds the whole destination for its Retry-After, and says so on each alert',
  {},
  async ({ admin, moods, posts, pass, send, accepted, codes }) => {
    moods.set('ops', { status: 429, retryAfter: 7200 });
    await send('first').then(() => pass(5));
    moods.clear();
    await send('second', { alertId: 'a2' }).then(() => pass(7000));
    expect(posts).toHaveLength(1);
    expect([await codes('a1'), await codes('a2')]).toEqual([['throttled'], ['throttled']]);
    expect(await admin.parked('ops')).toEqual([]);
    await pass(200);
    expect(accepted().sort()).toEqual(['first', 'second']);
  },
);
