import { expect } from 'vitest';
import { story } from '../simulation/story.js';
import { DAY } from '../support/harness.js';
import { sceneOf } from '../support/scene.js';

const only = (title, status) => (post) => (post.title === title ? status : 200);
const count = (posts, title) => posts.filter((post) => post.title === title).length;

for (const status of [301, 401, 402, 403, 404, 405, 410, 415])
  story(
    `a ${status} is parked and probed, and a success replays the rest`,
    {},
    async ({ admin, moods, pass, sendMany, accepted }) => {
      moods.set('ops', status);
      await sendMany(3, 'page').then(() => pass(100));
      expect(await admin.parked('ops')).toMatchObject(Array(3).fill({ reason: 'rejected' }));
      moods.clear();
      await pass(18);
      expect(accepted()).toHaveLength(3);
      expect(await admin.parked('ops')).toEqual([]);
    },
  );

for (const name of ['pagerduty', 'teams', 'slackBot'])
  story(
    `one page that ${name} refuses for the destination's sake goes when that is mended`,
    {},
    async (stack) => {
      const { admin, receivers, answer, vendor, tell, pass } = sceneOf(stack);
      const { errors } = await vendor('ops', name);
      const [, refusal] = errors.find(([, { body }]) => /routing key|IsNotEnabled|no_permission/.test(body));
      receivers.answer = () => refusal;
      await tell('F', {}, 600);
      expect(await admin.parked('ops')).toHaveLength(1);
      receivers.answer = answer;
      await pass(20);
      expect((await admin.health('ops')).status).toBe('healthy');
      expect(await admin.parked('ops')).toEqual([]);
    },
  );

story(
  'a message that is refused waits for its destination to be saved',
  {},
  async ({ moods, posts, put, pass, send, accepted }) => {
    moods.set('ops', 400);
    await send('refused').then(() => pass(5));
    moods.clear();
    await send('other').then(() => pass(3600));
    expect(count(posts, 'refused')).toBe(1);
    await put('ops').then(() => pass(3));
    expect(accepted()).toEqual(['other', 'refused']);
  },
);

for (const [events, seconds] of [
  [5, 1],
  [5, 600],
  [60, 900],
])
  story(
    `a refusal that ${events} events in a row get is probed, and all go when it ends after ${seconds} s`,
    {},
    async ({ admin, moods, posts, pass, sendMany, accepted }) => {
      moods.set('ops', 422);
      await sendMany(events, 'page').then(() => pass(seconds));
      expect(posts.length).toBeLessThan(events + 5 + seconds / 10);
      moods.clear();
      await pass(20);
      expect([accepted().length, await admin.parked('ops')]).toEqual([events, []]);
    },
  );

story(
  'five refused events all go, though a stray success and an outage came between',
  {},
  async ({ receivers, pass, send, sendMany, accepted }) => {
    receivers.answer = ({ title }) => (title === 'stray' ? 200 : 400);
    await sendMany(5, 'page').then(() => pass(60));
    await send('stray').then(() => pass(60));
    receivers.answer = () => 503;
    await pass(30);
    receivers.answer = () => 200;
    await pass(20);
    expect(accepted()).toHaveLength(6);
  },
);

story('four refused events are not probed', {}, async ({ moods, posts, pass, sendMany }) => {
  moods.set('ops', 400);
  await sendMany(4, 'page').then(() => pass(3600));
  expect(posts).toHaveLength(4);
});

story(
  'five that are still refused while others succeed are left alone',
  {},
  async ({ admin, receivers, posts, pass, send, sendMany }) => {
    receivers.answer = ({ title }) => (title.startsWith('poison') ? 400 : 200);
    await sendMany(5, 'poison').then(() => pass(5));
    for (let index = 0; index < 5; index++) await send(`good${index}`).then(() => pass(30));
    const before = posts.length;
    for (let index = 5; index < 15; index++) await send(`good${index}`).then(() => pass(600));
    expect([posts.length - before, (await admin.parked('ops')).length]).toEqual([10, 5]);
  },
);

for (const [service, isDecorated] of [
  ['slack', (payload) => payload.blocks],
  ['discord', (payload) => payload.embeds],
  ['teams', (payload) => payload.attachments[0].content.actions],
])
  story(
    `what ${service} refuses is tried once in plain form`,
    {},
    async ({ admin, receivers, posts, put, pass, send }) => {
      await put('ops', { service });
      receivers.answer = ({ payload }) => (isDecorated(payload) ? 400 : 200);
      await send('<!channel> Disk full').then(() => pass(5));
      expect(posts.map(({ status }) => status)).toEqual([400, 200]);
      expect(posts[1].key).toBe(posts[0].key);
      expect(JSON.stringify(posts[1].payload)).toMatch(
        service === 'teams' ? /TextRun.*Disk full/ : /^(?!.*<!channel>).*Disk full/,
      );
      expect((await admin.history('a1'))[0].notifications).toMatchObject([
        { outcome: 'delivered', plain: true },
      ]);

      receivers.answer = () => 422;
      await send('hopeless').then(() => pass(600));
      expect(posts).toHaveLength(4);
      expect(await admin.parked('ops')).toMatchObject([{ reason: 'rejected' }]);
    },
  );

story(
  'those that fail again after others succeed keep their own schedule, and open no circuit',
  {},
  async ({ admin, receivers, posts, pass, send, sendMany, events }) => {
    receivers.answer = ({ title }) => (title.startsWith('poison') ? 500 : 200);
    await sendMany(8, 'poison');
    for (let index = 0; index < 60; index++) await send(`good${index}`).then(() => pass(10));
    expect(count(posts, 'poison0')).toBeGreaterThan(8);
    expect(count(posts, 'poison0')).toBeLessThan(18);
    expect((await admin.health('ops')).coolingDownUntil).toBeUndefined();
    expect(events('unreachable')).toEqual([]);
  },
);

story(
  "a firewall's 403 for one payload stays parked, and is seldom tried",
  {},
  async ({ admin, receivers, posts, pass, send }) => {
    receivers.answer = only('blocked', 403);
    await send('blocked');
    for (let index = 0; index < 60; index++) await send(`good${index}`).then(() => pass(60));
    expect(count(posts, 'blocked')).toBeLessThan(12);
    expect(await admin.parked('ops')).toMatchObject([{ reason: 'rejected' }]);
  },
);

story(
  'one that always fails keeps its first expiry, and is never sent after it',
  { recoverEverySeconds: 3600, probeEverySeconds: 600, retryDelaysSeconds: [2, 5, 15, 600] },
  async ({ world, admin, receivers, posts, pass, send, codes }) => {
    receivers.answer = only('poison', 500);
    await send('poison').then(() => pass(1));
    await send('good').then(() => pass(4000));
    const [{ expiresAt }] = await admin.parked('ops');
    for (let day = 0; day < 13; day++) {
      await send(`good${day}`).then(() => pass(DAY));
      if (day === 6) await admin.replay('ops');
    }
    expect(await admin.parked('ops')).toMatchObject([{ expiresAt }]);
    await pass(DAY);
    receivers.answer = () => 200;
    await send('last').then(() => pass(26 * DAY));
    expect(posts.findLast(({ title }) => title === 'poison').at).toBeLessThan(expiresAt.getTime());
    expect([
      await admin.parked('ops'),
      await codes().then(() => codes()),
      world.queues.timers.messages,
    ]).toEqual([[], [], []]);
  },
);

story(
  '5% of requests failing at random make no destination unreachable',
  {},
  async ({ receivers, pass, sendMany, accepted, events }) => {
    receivers.answer = () => (Math.random() < 0.05 ? 503 : 200);
    for (let round = 0; round < 40; round++) await sendMany(100, `${round}-`).then(() => pass(15));
    await pass(120);
    expect(accepted()).toHaveLength(4000);
    expect(events('unreachable')).toEqual([]);
  },
);

story(
  'an outage is unreachable after a minute, and reaches the default limit in about 25',
  {},
  async ({ moods, pass, send, events, secondsUntil }) => {
    moods.set('ops', 503);
    await send('page').then(() => pass(59));
    expect(events('unreachable')).toEqual([]);
    await pass(16);
    expect(events('unreachable')).toHaveLength(1);
    const minutes = (75 + (await secondsUntil(() => events('consecutive_failure').length === 4))) / 60;
    expect(minutes).toBeGreaterThan(20);
    expect(minutes).toBeLessThan(27);
  },
);

story(
  'enabling a destination sends one that was blamed',
  {},
  async ({ admin, receivers, pass, send, accepted }) => {
    receivers.answer = only('blocked', 403);
    await send('blocked').then(() => pass(1));
    await send('good').then(() => pass(20));
    receivers.answer = () => 200;
    await admin.enable('ops').then(() => pass(3));
    expect(accepted()).toEqual(['good', 'blocked']);
  },
);
