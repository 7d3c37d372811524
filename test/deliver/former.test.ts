import { expect } from 'vitest';
import { createHandler } from '../../functions/deliver/handler.js';
import { declare, storesOf } from '../../functions/provision/declare.js';
import { story } from '../simulation/story.js';
import { DAY, headlines, key, numbered, sceneOf } from '../support/scene.js';

const scene = (name, tell, settings = {}) => story(name, settings, (stack) => tell(sceneOf(stack)));
const pager = ({ config, pass }, secretId) =>
  declare(storesOf(config), {
    sources: [],
    destinations: [
      {
        definition: { id: 'pager', service: 'pagerduty', url: 'https://pager.test/' },
        references: [{ field: 'routingKey', secretId }],
      },
    ],
  }).then(() => pass(5));

scene(
  "resolves that go to a new channel in a digest also close the former channel's messages",
  async ({ vendor, model, moods, say, tell, pass, statusOf }) => {
    const { edit } = await vendor('ops', 'slackBot', {
      url: 'https://old.test/',
      rateLimit: { count: 1, perSeconds: 2 },
    });
    const old = model('old', 'slackBot');
    const events = numbered('', 30);
    for (const event of events) await tell(`F${event}`, { event });
    moods.set('old', 503);
    await Promise.all(events.map((event) => say(`R${event}`, { event }))).then(() => pass(120));
    await edit({ url: 'https://ops.test/' });
    await pass(60);
    moods.clear();
    await pass(5 * DAY);
    const firing = headlines(old.messages).filter((t) => t.startsWith('[FIRING]')).length;
    expect({ firing, undelivered: (await statusOf('ops')).undeliveredResolves }).toEqual({
      firing: 0,
      undelivered: undefined,
    });
  },
  { recoverEverySeconds: 3600 },
);

scene(
  'a revoked URL leaves the table, though its resolves went in a digest',
  async ({ world, vendor, moods, say, tell, pass }) => {
    const { edit } = await vendor('ops', 'slack', {
      url: 'https://old.test/SECRET',
      rateLimit: { count: 1, perSeconds: 2 },
    });
    const events = numbered('', 30);
    for (const event of events) await tell(`F${event}`, { event });
    moods.set('old', 404);
    await Promise.all(events.map((event) => say(`R${event}`, { event }))).then(() => pass(120));
    await edit({ url: 'https://ops.test/' });
    await pass(60 * DAY);
    expect(JSON.stringify(world.tables.items('destinations')).includes('SECRET')).toBe(false);
  },
  { recoverEverySeconds: 6 * 3600 },
);

scene(
  'each resolve at a former key is tried for a day of its own',
  async ({ vendor, receivers, answer, tell, pass, heard }) => {
    const pager = await vendor('ops', 'pagerduty', { routingKey: key('a') });
    await tell('F1').then(() => pager.edit({ routingKey: key('b') }));
    const failA = (post) => (post.payload.routing_key === key('a') ? 503 : answer(post));
    receivers.answer = failA;
    await tell('R1', {}, 1).then(() => tell('F2', {}, 60));
    receivers.answer = answer;
    await pass(2 * DAY);
    receivers.answer = failA;
    await tell('R2', {}, 1);
    receivers.answer = answer;
    await pass(DAY);
    expect(heard('ops', 'a')).toEqual(['F1', 'R2']);
  },
  { recoverEverySeconds: 3600 },
);

scene('a former key gets its resolve after a failed read of the secret', async (stack) => {
  const { world, model, tell, pass, heard, statusOf } = stack;
  model('pager', 'pagerduty');
  let [values, fails] = [[key('a')], 0];
  world.readSecret = async (_, stage) => {
    if (fails-- > 0) throw new Error('throttled');
    return values.at(stage ? -2 : -1);
  };
  await pager(stack, 's');
  await tell('F', { to: 'pager' });
  values.push(key('b'));
  await pass(600);
  world.deliver.coolDown();
  fails = 1;
  await tell('R', { to: 'pager' }, 3600);
  expect([heard('pager', 'a'), heard('pager', 'b'), (await statusOf('pager')).undeliveredResolves]).toEqual([
    ['F', 'R'],
    ['R'],
    undefined,
  ]);
});

scene(
  'a worker that has the old secret in its cache closes what another opened with the new',
  async (stack) => {
    const { world, model, tell, heard } = stack;
    model('pager', 'pagerduty');
    const values = [key('a')];
    world.readSecret = async (_, stage) => values.at(stage ? -2 : -1);
    const [warm, fresh] = [0, 1].map(() => createHandler(world.process().config));
    let worker = warm;
    world.release = {
      ...world.release,
      deliver:
        () =>
        (...args) =>
          worker(...args),
    };
    world.deliver.coolDown();
    await pager(stack, 's');
    await tell('T', { to: 'pager', event: 'other' });
    values.push(key('b'));
    worker = fresh;
    await tell('F', { to: 'pager' }, 60);
    worker = warm;
    await tell('R', { to: 'pager' }, DAY);
    expect(heard('pager', 'b')).toEqual(['F', 'R']);
  },
  { recoverEverySeconds: 3600 },
);

scene("a former channel's message is edited, though edits fail for ten minutes", async (stack) => {
  const { vendor, model, tell, pass } = stack;
  const { edit } = await vendor('ops', 'slackBot', { url: 'https://old.test/' });
  const old = model('old', 'slackBot');
  await tell('F1').then(() => edit({ url: 'https://ops.test/' }));
  stack.receivers.answer = (post) =>
    post.url.href.includes('old.test/chat.update') ? 503 : stack.answer(post);
  await tell('R1', {}, 600);
  stack.receivers.answer = stack.answer;
  await pass(900);
  expect(headlines(old.messages).filter((line) => line.startsWith('[FIRING]'))).toEqual([]);
});

scene('a former channel whose edits never work gets the resolve as a new message', async (stack) => {
  const { vendor, model, receivers, answer, tell } = stack;
  const { edit } = await vendor('ops', 'slackBot', { url: 'https://old.test/' });
  const old = model('old', 'slackBot');
  await tell('F1').then(() => edit({ url: 'https://ops.test/' }));
  receivers.answer = (post) => (post.url.href.includes('old.test/chat.update') ? 503 : answer(post));
  await tell('R1', {}, 1800);
  expect(headlines(old.messages)).toEqual(['[FIRING] F1', '[RESOLVED] R1']);
});

scene("a route's former address gets the plain form of a resolve that it refuses", async (stack) => {
  const { edit, route, receivers, taken, tell } = stack;
  await edit('ops', { service: 'slack' }).then(() => edit('pager'));
  await tell('F1').then(() => route('ops', ['pager']));
  receivers.answer = ({ payload }) => (payload.blocks ? 400 : 200);
  await tell('R1');
  expect(taken('ops').at(-1).payload.text).toContain('[RESOLVED] R1');
});

scene('a channel that is taken up again gets no old resolve below a new firing', async (stack) => {
  const { vendor, receivers, answer, tell, pass } = stack;
  const { edit, messages } = await vendor('ops', 'slackBot');
  await tell('F1').then(() => edit({ url: 'https://other.test/' }));
  stack.model('other', 'slackBot');
  receivers.answer = (post) => (post.url.href.includes('chat.update') ? 503 : answer(post));
  await tell('R1').then(() => edit());
  await tell('F2').then(() => pass(1800));
  expect(headlines(messages).at(-1)).toBe('[FIRING] F2');
});

for (const [name, status, isLeftAgain] of [
  ['that is left once more', 503, true],
  ['that refuses the edit', 404, false],
])
  scene(`a channel ${name} gets no old resolve below a new firing`, async (stack) => {
    const { vendor, model, receivers, answer, tell, pass } = stack;
    const { edit, messages } = await vendor('ops', 'slackBot');
    model('other', 'slackBot');
    const failEdits = (status) => {
      receivers.answer = (post) => (post.url.href.includes('chat.update') ? status : answer(post));
    };
    await tell('F1').then(() => edit({ url: 'https://other.test/' }));
    failEdits(503);
    await tell('R1').then(() => edit());
    await tell('F2');
    failEdits(status);
    if (isLeftAgain) await edit({ url: 'https://other.test/' });
    await pass(1800);
    expect(headlines(messages)).toEqual(['[FIRING] F1', '[FIRING] F2']);
  });

for (const [later, isBack, expected] of [
  [[], false, ['F1', 'R1']],
  [['F2', 'replay', 'R2'], false, ['F1', 'R2']],
  [['F2', 'R2'], false, ['F1', 'R2']],
  [['F2'], true, ['F1', 'R1', 'F2']],
  [['F2', 'R2'], true, ['F1', 'R1', 'F2', 'R2']],
])
  scene(
    `a former key that was given up is closed, with [${later}] at ${isBack ? 'that' : 'another'} key and a replay`,
    async ({ admin, vendor, receivers, answer, tell, pass, heard }) => {
      const pager = await vendor('ops', 'pagerduty', { routingKey: key('a') });
      await tell('F1').then(() => pager.edit({ routingKey: key('b') }));
      receivers.answer = (post) => (post.payload.routing_key === key('a') ? 503 : answer(post));
      await tell('R1', {}, 1.1 * DAY);
      receivers.answer = answer;
      if (isBack) await pager.edit({ routingKey: key('a') });
      for (const title of later)
        await (title === 'replay' ? admin.replay('ops').then(() => pass(5)) : tell(title));
      await admin.replay('ops');
      await pass(60);
      expect(heard('ops', 'a')).toEqual(expected);
    },
    { recoverEverySeconds: 3600 },
  );

scene(
  'a former key is owed nothing more once its resolve has expired',
  async ({ vendor, receivers, answer, tell, heard, statusOf }) => {
    const pager = await vendor('ops', 'pagerduty', { routingKey: key('a') });
    await tell('F1').then(() => pager.edit({ routingKey: key('b') }));
    receivers.answer = (post) => (post.payload.routing_key === key('a') ? 503 : answer(post));
    await tell('R1', {}, 35 * DAY);
    receivers.answer = answer;
    await tell('F2').then(() => tell('R2', {}, 600));
    expect([heard('ops', 'a'), (await statusOf('ops')).undeliveredResolves]).toEqual([['F1'], undefined]);
  },
  { recoverEverySeconds: 6 * 3600 },
);

scene('a chat that cannot edit gets no old resolve below a new firing', async (stack) => {
  const { edit, receivers, taken, tell, pass } = stack;
  const [service, other] = ['googlechat', 'https://other.test/'];
  await edit('ops', { service }).then(() => tell('F1'));
  await edit('ops', { service, url: other });
  receivers.answer = ({ url, payload }) =>
    url.href !== other && JSON.stringify(payload).includes('R1') ? 503 : 200;
  await tell('R1').then(() => edit('ops', { service }));
  await tell('F2');
  receivers.answer = () => 200;
  await pass(900);
  expect(taken('ops').map(({ payload }) => JSON.stringify(payload).match(/] ([FR]\d)/)[1])).toEqual([
    'F1',
    'F2',
  ]);
});

scene(
  'a revoked URL is let go, though its alert keeps coming back',
  async ({ world, vendor, moods, tell, statusOf }) => {
    const { edit } = await vendor('ops', 'slack', { url: 'https://old.test/SECRET' });
    await tell('F0').then(() => edit({ url: 'https://ops.test/' }));
    moods.set('old', 404);
    for (const number of numbered('', 5))
      await tell(`R${number}`, {}, 10 * DAY).then(() => tell(`F${number}`));
    await tell('R', {}, 5 * DAY);
    expect((await statusOf('ops')).undeliveredResolves).toBeUndefined();
    expect(JSON.stringify(world.tables.items('destinations')).includes('SECRET')).toBe(false);
  },
  { recoverEverySeconds: 6 * 3600 },
);

scene("a muted incident's resolve goes only to the former key that is still owed one", async (stack) => {
  const { vendor, receivers, answer, tell, mute, heard } = stack;
  const pager = await vendor('ops', 'pagerduty', { routingKey: key('a') });
  await tell('F1').then(() => pager.edit({ routingKey: key('b') }));
  receivers.answer = (post) => (post.payload.routing_key === key('a') ? 503 : answer(post));
  await tell('R1').then(() => mute(3600, { destinationId: 'ops' }));
  await tell('F2', {}, 120);
  receivers.answer = answer;
  await tell('R2', {}, 900);
  expect([heard('ops', 'a'), heard('ops', 'b')]).toEqual([['F1', 'R2'], ['R1']]);
});

for (const [then, titles] of [
  ['a repeated resolve', ['R3']],
  ['a new incident', ['F3', 'R3']],
])
  scene(
    `after a month's incident, ${then} does not let go a former key that is still being tried`,
    async ({ vendor, receivers, answer, tell, heard, pass }) => {
      const pager = await vendor('ops', 'pagerduty', { routingKey: key('a') });
      await tell('F1').then(() => pager.edit({ routingKey: key('b') }));
      receivers.answer = (post) => (post.payload.routing_key === key('a') ? 503 : answer(post));
      await tell('R1').then(() => tell('F2', {}, 31 * DAY));
      for (const title of ['R2', ...titles]) await tell(title);
      receivers.answer = answer;
      await pass(3600);
      expect(heard('ops', 'a')).toEqual(['F1', 'R3']);
    },
    { recoverEverySeconds: 6 * 3600 },
  );

for (const [status, expected] of [
  [200, ['R', 'F', 'R']],
  ['silent', ['R', 'R']],
])
  scene(
    `a key that is left, taken up and left again is closed after a waiting firing that it answers with ${status}`,
    async ({ vendor, receivers, answer, tell, pass, heard, posts }) => {
      const pager = await vendor('ops', 'pagerduty', { routingKey: key('a') });
      const isAtA = (post) => post.payload.routing_key === key('a');
      const isFiring = (post) => post.payload.event_action === 'trigger';
      receivers.answer = (post) => (isAtA(post) && !isFiring(post) ? answer(post) : 503);
      await tell('F').then(() => tell('R'));
      await pager.edit({ routingKey: key('b') }).then(() => pass(30));
      receivers.answer = (post) => (isAtA(post) && isFiring(post) ? status : 503);
      await pager.edit({ routingKey: key('a') }).then(() => pass(30));
      await pager.edit({ routingKey: key('b') }).then(() => pass(30));
      receivers.answer = answer;
      await pass(3600);
      expect(heard('ops', 'a')).toEqual(expected);
      expect(posts.filter(isAtA).at(-1)).toMatchObject({ status: 202, payload: { event_action: 'resolve' } });
      expect(heard('ops', 'b').at(-1)).toBe('R');
    },
  );

scene(
  'a key that is left twice is closed, though the first edit is followed by failed writes',
  async (stack) => {
    const { world, vendor, receivers, answer, tell, pass, heard } = stack;
    const pager = await vendor('ops', 'pagerduty', { routingKey: key('a') });
    const moveTo = (letter) => pager.edit({ routingKey: key(letter) }).then(() => pass(45));
    const takeOnly = (action) => {
      receivers.answer = (post) =>
        post.payload.routing_key === key('a') && post.payload.event_action === action ? answer(post) : 503;
    };
    takeOnly('resolve');
    await tell('F').then(() => tell('R'));
    world.refuses = (_, input) => /^event#.*firstResolved/.test(`${input.Item?.pk.S}${input.Item?.data.S}`);
    await moveTo('b');
    takeOnly('trigger');
    await moveTo('a');
    world.refuses = () => false;
    await pass(45).then(() => moveTo('b'));
    receivers.answer = answer;
    await pass(3600);
    expect(heard('ops', 'a').slice(-3)).toEqual(['R', 'F', 'R']);
  },
);
