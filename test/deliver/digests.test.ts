import { expect } from 'vitest';
import { story } from '../simulation/story.js';

const rateLimit = { count: 1, perSeconds: 1 };
const namesIn = ({ payload }) => JSON.stringify(payload).match(/host-\d+/g) ?? [];
const digests = (posts) => posts.filter((post) => new Set(namesIn(post)).size > 1);
const delivered = async ({ admin }) =>
  (await admin.history('a1'))
    .flatMap(({ notifications }) => notifications)
    .filter(({ outcome }) => outcome === 'delivered');

/** Kills the first worker that writes such an item. */
function killOnceAfter(world, fits) {
  world.tables.onWrite = (_, item) => {
    if (!fits(item)) return;
    world.tables.onWrite = () => {};
    world.kills = () => {
      world.kills = () => false;
      return true;
    };
  };
}

for (const [service, fits] of [
  ['slack', ({ blocks }) => blocks.length <= 50 && blocks.every(({ text }) => text.text.length <= 3000)],
  ['discord', ({ embeds }) => embeds[0].description.length <= 4096],
  ['teams', (payload) => JSON.stringify(payload).length <= 28_000],
])
  story(`a storm to ${service} goes in digests that fit, and name each event whole`, {}, async (stack) => {
    const { dispatcher, put, posts, pass } = stack;
    await put('ops', { service, rateLimit });
    const title = (index) =>
      `host-${index} ${'is very busy '.repeat(index === 7 ? 2000 : 20)}<!channel> @everyone end`;
    await Promise.all(
      Array.from({ length: 200 }, (_, index) =>
        dispatcher.dispatch({
          eventId: `e${index}`,
          alertId: 'a1',
          group: `rack-${index}`,
          channel: { type: 'webhook', webhookId: 'ops' },
          message: { title: title(index), state: 'ALERT', severity: 'warning', startTime: 1, endTime: 2 },
        }),
      ),
    );
    await pass(60);
    const all = await delivered(stack);
    expect(all).toHaveLength(200);
    expect(new Set(all.flatMap(({ digestId }) => digestId ?? []))).toEqual(
      new Set(digests(posts).map(({ key }) => key)),
    );
    for (const post of digests(posts)) {
      const text = JSON.stringify(post.payload);
      expect(fits(post.payload)).toBe(true);
      expect(text.match(/\[FIRING\] host-(\d+) [^[]* end {2}· {2}rack-\1 /g)).toHaveLength(
        namesIn(post).length,
      );
      if (service !== 'teams') expect(text).not.toContain('<!channel>');
    }
  });

for (const fields of [
  { service: 'slack', digest: false },
  { service: 'generic' },
  { service: 'pagerduty', routingKey: 'key' },
])
  story(`${JSON.stringify(fields)} gets no digest`, {}, async ({ put, sendMany, posts, pass }) => {
    await put('ops', { rateLimit, ...fields });
    await sendMany(60, 'host-').then(() => pass(75));
    expect([posts.length, digests(posts)]).toEqual([60, []]);
  });

story('a backlog that takes under 30 s makes no digest', {}, async ({ put, sendMany, posts, pass }) => {
  await put('ops', { service: 'slack', rateLimit });
  await sendMany(25, 'host-').then(() => pass(35));
  expect(posts).toHaveLength(25);
});

story(
  'a digest that is cut off by a crash comes again with its members and its key, before their resolves',
  {},
  async (stack) => {
    const { receivers, put, sendMany, posts, pass } = stack;
    await put('ops', { service: 'slack', rateLimit });
    receivers.answer = (post) =>
      digests([...posts, post]).length === 1 && digests([post]).length === 1 ? 'kill' : 200;
    await sendMany(40, 'host-', { severity: 'warning' }).then(() => pass(10));
    await sendMany(40, 'host-', { state: 'OK' }).then(() => pass(150));
    const [first, ...later] = digests(posts);
    expect(later.filter(({ key }) => key === first.key).map(({ payload }) => payload)).toEqual([
      first.payload,
    ]);
    for (let index = 0; index < 40; index++) {
      const states = posts.flatMap(
        ({ isAccepted, payload }) =>
          (isAccepted && JSON.stringify(payload).match(new RegExp(`\\[\\w+\\](?= host-${index}\\b)`))) || [],
      );
      expect(states).toEqual(['[FIRING]', '[RESOLVED]']);
    }
  },
);

story('the members of a digest that is refused go one by one', {}, async (stack) => {
  const { receivers, put, sendMany, posts, pass } = stack;
  await put('ops', { service: 'slack', rateLimit });
  receivers.answer = (post) => (digests([post]).length > 0 ? 400 : 200);
  await sendMany(40, 'host-').then(() => pass(60));
  expect(digests(posts)).toHaveLength(1);
  expect(await delivered(stack)).toHaveLength(40);
});

story(
  'a digest that fails counts once in the streak, and shows on its alert',
  {},
  async ({ admin, receivers, put, sendMany, posts, pass, codes }) => {
    await put('ops', { service: 'slack', rateLimit: { count: 1, perSeconds: 10 } });
    receivers.answer = () => (posts.length === 0 ? 200 : 503);
    await sendMany(20, 'host-').then(() => pass(15));
    expect(await admin.health('ops')).toMatchObject({
      status: 'failing',
      consecutiveFailures: 1,
      waiting: 19,
    });
    expect(await codes()).toEqual(Array(5).fill('http_status'));
  },
);

story(
  'an event that has two lane entries for one digest is named once, also after a crash',
  {},
  async (stack) => {
    const { world, put, sendMany, posts, pass } = stack;
    const { queue } = world.queues;
    const send = queue.send.bind(queue);
    queue.send = (message) => {
      const body = JSON.parse(message.MessageBody);
      if (body.order) body.order.candidates = body.order.candidates.flatMap((one) => [one, one]);
      return send({ ...message, MessageBody: JSON.stringify(body) });
    };
    killOnceAfter(world, ({ data }) => /"claimedBy":"(?!worker)/.test(data.S));
    await put('ops', { service: 'slack', rateLimit });
    await sendMany(60, 'host-', { severity: 'warning' }).then(() => pass(90));
    const named = digests(posts).flatMap(({ payload }) => namesIn({ payload: payload.blocks }));
    expect(named.length).toBeGreaterThan(40);
    expect(named).toEqual([...new Set(named)]);
  },
);

story('a digest that finds no slot after a crash lets its members go', {}, async (stack) => {
  const { world, receivers, put, sendMany, posts, pass } = stack;
  await put('ops', { service: 'slack', rateLimit: { count: 1, perSeconds: 60 } });
  receivers.answer = (post) => (digests([post]).length > 0 && digests(posts).length <= 1 ? 'kill' : 200);
  await sendMany(5, 'host-', { severity: 'warning' });
  while (digests(posts).length === 0) await pass(1);
  await pass(50);
  const items = world.tables.items('state').filter(({ pk }) => pk.S.startsWith('digest#'));
  expect(items.map(({ data }) => JSON.parse(data.S).result)).toEqual(['abandoned']);
  await pass(30);
  expect(digests(posts).map((post) => new Set(namesIn(post)).size)).toEqual([4, 4]);
});

story('members go one by one when their second digest has killed its worker too', {}, async (stack) => {
  const { receivers, put, sendMany, posts, pass } = stack;
  await put('ops', { service: 'slack', rateLimit: { count: 1, perSeconds: 60 } });
  receivers.answer = (post) => (digests([post]).length > 0 ? 'kill' : 200);
  await sendMany(5, 'host-', { severity: 'warning' }).then(() => pass(600));
  expect(posts.map((post) => new Set(namesIn(post)).size)).toEqual([1, 4, 4, 1, 1, 1, 1]);
  expect(await delivered(stack)).toHaveLength(5);
});

for (const answer of ['kill', 400])
  story(`alerts that repeat are all named, though each digest ends with ${answer}`, {}, async (stack) => {
    const { receivers, put, sendMany, posts, pass } = stack;
    await put('ops', { service: 'slack', rateLimit: { count: 1, perSeconds: 60 } });
    receivers.answer = (post) => (digests([post]).length > 0 ? answer : 200);
    for (let round = 0; round < 15; round++)
      await sendMany(5, 'host-', { severity: 'warning' }).then(() => pass(60));
    expect(new Set(posts.filter(({ status }) => status === 200).flatMap(namesIn)).size).toBe(5);
  });

story("a digest's 429 from before a crash does not set the pace back", {}, async (stack) => {
  const { world, receivers, put, send, sendMany, posts, pass } = stack;
  await put('ops', { service: 'slack', rateLimit: { count: 1, perSeconds: 11 } });
  receivers.answer = (post) => (digests([post]).length > 0 && digests(posts).length <= 1 ? 429 : 200);
  killOnceAfter(world, ({ pk, data }) => pk.S.startsWith('digest#') && data.S.includes('throttled'));
  await sendMany(5, 'host-', { severity: 'warning' });
  for (let index = 0; index < 45; index++)
    await send('urgent', { event: `e${index % 2}` }).then(() => pass(2));
  const gaps = posts.slice(1).map(({ at }, index) => at - posts[index].at);
  expect(Math.min(...gaps)).toBeGreaterThan(10_000);
});
