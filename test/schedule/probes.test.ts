import { describe, expect } from 'vitest';
import { story } from '../simulation/story.js';
import { DAY } from '../support/harness.js';

const gaps = (posts) => posts.slice(1).map(({ at }, index) => (at - posts[index].at) / 1000);

describe('over a day', { tags: 'slow' }, () => {
  story(
    'probes follow the delays, start at most 15 s apart for a day, and then come with recover',
    {},
    async ({ moods, posts, send, pass }) => {
      moods.set('ops', 404);
      await send('page').then(() => pass(DAY - 60));
      const [first, second, ...rest] = gaps(posts);
      expect([Math.floor(first), Math.floor(second)]).toEqual(
        [2, 5].map((delay) => expect.toBeOneOf([delay, delay + 1])),
      );
      expect(Math.max(...rest)).toBeLessThanOrEqual(15.5);
      expect(Math.min(...rest)).toBeGreaterThan(13);
      await pass(600);
      posts.length = 0;
      await pass(3600);
      expect(posts.length).toBeGreaterThanOrEqual(11);
      expect(posts.length).toBeLessThanOrEqual(13);
    },
  );
});

story(
  'with delays of its own, probes have no cap',
  { retryDelaysSeconds: [100] },
  async ({ moods, posts, send, pass }) => {
    moods.set('ops', 404);
    await send('page').then(() => pass(450));
    expect(gaps(posts).map(Math.floor)).toEqual(Array(4).fill(expect.toBeOneOf([99, 100, 101])));
  },
);

story(
  'probes take turns whatever the rank, and change neither reason nor expiry',
  { retryForSeconds: 1 },
  async ({ admin, moods, posts, pass, send }) => {
    moods.set('ops', 503);
    for (const severity of ['critical', 'warning', 'info']) await send(severity, { severity });
    await pass(30);
    const held = async () => (await admin.parked('ops')).map(({ reason, expiresAt }) => [reason, expiresAt]);
    const before = await held();
    moods.set('ops', 404);
    posts.length = 0;
    await pass(100);
    const titles = posts.map(({ title }) => title);
    expect(new Set(titles.slice(0, 3)).size).toBe(3);
    expect(titles.slice(3, 6)).toEqual(titles.slice(0, 3));
    expect(await held()).toEqual(before);
  },
);

for (const [name, act] of [
  ['saving', ({ put }) => put('ops')],
  ['enabling', ({ admin }) => admin.enable('ops')],
])
  for (const mood of [503, { status: 503, retryAfter: 3000 }, { status: 429, retryAfter: 3000 }])
    story(
      `${name} a destination probes it at once, after ${JSON.stringify(mood)}`,
      { retryDelaysSeconds: [600] },
      async (stack) => {
        const { moods, send, pass, accepted } = stack;
        moods.set('ops', mood);
        await send('page').then(() => pass(20));
        moods.clear();
        await act(stack).then(() => pass(3));
        expect(accepted()).toEqual(['page']);
      },
    );

story(
  'a probe passes an automatic disable, also after a 429, and no manual one',
  { autoDisable: true },
  async ({ admin, moods, posts, send, pass, accepted }) => {
    moods.set('ops', 410);
    await send('page').then(() => pass(1));
    moods.set('ops', 429);
    await pass(60);
    expect((await admin.health('ops')).status).toBe('disabled');
    moods.clear();
    await pass(60);
    expect(accepted()).toEqual(['page']);

    await admin.disable('ops').then(() => pass(2));
    const before = posts.length;
    await send('held').then(() => pass(3600));
    expect(posts).toHaveLength(before);
  },
);
