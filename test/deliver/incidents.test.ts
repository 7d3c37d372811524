import { describe, expect, test } from 'vitest';
import { DestinationItems } from '../../functions/store/destination/destinations.js';
import { Table } from '../../functions/store/dynamo/table.js';
import { VENDORS } from '../receivers/vendors/index.js';
import { inStack } from '../simulation/stack.js';
import { story } from '../simulation/story.js';

/** Makes `ops` a model of a vendor. `tell` sends a notification of one event, and lets it arrive. */
async function open({ put, receivers, send, pass }, name, fields = {}) {
  const model = VENDORS[name]();
  const edit = async (changes) => {
    await put(
      'ops',
      JSON.parse(JSON.stringify({ service: model.service, ...model.fields, ...fields, ...changes })),
    );
    await pass(5);
  };
  await edit();
  receivers.answer = ({ request }) => model.answer(request);
  const tell = (title, options, seconds = 5) =>
    send(title, { event: 'e', ...options }).then(() => pass(seconds));
  return { ...model, tell, edit };
}

const OK = { state: 'OK' };
const headlines = (messages) =>
  messages.map(({ text, thread_ts }) => `${thread_ts ? 'reply' : 'message'} ${/\[.*?\] \w+/.exec(text)}`);

describe('a Slack incident', () => {
  /** A firing, five repeats and a resolve. The functions' `killAt`th step, counted from 1, is a crash. */
  const incident = (killAt) =>
    inStack(1, {}, async (stack) => {
      const { messages, tell } = await open(stack, 'slackBot');
      let steps = 0;
      let isCutOff = false;
      const recordWrites = () =>
        [...stack.world.tables.writes].find(([name]) => name.startsWith('event#'))?.[1] ?? 0;
      stack.world.kills = () => {
        if (++steps !== killAt) return false;
        const last = stack.posts.at(-1);
        // The message has been posted, and the record of it is not written yet.
        isCutOff = last?.url.pathname.endsWith('postMessage') && writes === recordWrites();
        return true;
      };
      let writes = 0;
      stack.receivers.onPost = ({ invocation, url }) => {
        writes = recordWrites();
        // Its worker died on the way, while it was listing the alert.
        isCutOff ||= !invocation.isClean && url.pathname.endsWith('postMessage');
      };
      for (const title of ['first', 'a', 'b', 'c', 'd', 'e']) await tell(title, {}, 60);
      await tell('last', OK, 120);
      return { steps, isCutOff, shown: headlines(messages) };
    });

  test('leaves one message and one reply, wherever a worker is killed, but for the post that was cut off', async () => {
    const [message, reply] = ['message [RESOLVED] last', 'reply [RESOLVED] last'];
    const { steps, shown } = await incident();
    expect(shown).toEqual([message, reply]);
    const repeated = [];
    for (let killAt = 1; killAt <= steps; killAt++) {
      const { isCutOff, shown } = await incident(killAt);
      if (isCutOff) repeated.push(shown);
      else expect([killAt, shown]).toEqual([killAt, [message, reply]]);
    }
    // From the start of the post to the write, however many of the list's calls fall into that time.
    expect([...new Set(repeated.map(String))]).toEqual(
      [
        ['message [FIRING] first', message, reply],
        [message, reply, reply],
      ].map(String),
    );
    expect(steps).toBeGreaterThan(40);
  });

  story(
    'has a reply that pings for an escalation, and the next incident has a message of its own',
    {},
    async (stack) => {
      const { messages, tell } = await open(stack, 'slackBot', { mention: ['<!here>'] });
      await tell('warm', { severity: 'warning' });
      await tell('hot');
      await tell('cool', OK);
      await tell('again');
      expect(
        messages.map(({ text, reply_broadcast }) => [text.split('\n')[0].split('  ·')[0], reply_broadcast]),
      ).toEqual([
        ['[RESOLVED] cool', undefined],
        ['<!here> [FIRING] hot', true],
        ['[RESOLVED] cool', false],
        ['<!here> [FIRING] again', undefined],
      ]);
    },
  );

  story('goes on in a new message if its own is deleted', {}, async (stack) => {
    const { messages, tell } = await open(stack, 'slackBot');
    await tell('first');
    messages.length = 0;
    await tell('repeat');
    await tell('last', OK);
    expect(headlines(messages)).toEqual(['message [RESOLVED] last', 'reply [RESOLVED] last']);
    expect((await stack.admin.health('ops')).status).toBe('healthy');
  });

  story('keeps its message through an outage, and through a refusal of the rich form', {}, async (stack) => {
    const { messages, tell, answer } = await open(stack, 'slackBot');
    await tell('first');
    stack.moods.set('ops', 503);
    await tell('repeat');
    stack.moods.clear();
    stack.receivers.answer = ({ request, payload }) =>
      payload.blocks?.length
        ? { status: 200, body: '{"ok":false,"error":"invalid_blocks"}' }
        : answer(request);
    await stack.pass(30);
    expect(messages).toMatchObject([
      { text: expect.stringContaining('repeat'), blocks: [], attachments: [] },
    ]);
  });

  story(
    'is over once its resolve is dropped, so that the next firing is no silent edit',
    {},
    async (stack) => {
      const { messages, tell } = await open(stack, 'slackBot');
      await tell('first');
      stack.moods.set('ops', 400);
      await tell('last', OK);
      stack.moods.clear();
      await tell('again');
      expect(headlines(messages)).toEqual(['message [FIRING] first', 'message [FIRING] again']);
    },
  );

  story('keeps its message through a long mute', {}, async (stack) => {
    const { messages, tell } = await open(stack, 'slackBot');
    await tell('first');
    await stack.admin.mute({ until: Date.now() + 250_000 }).then(() => stack.pass(5));
    for (let repeat = 0; repeat < 40; repeat++) await tell('muted');
    await stack.pass(60);
    expect(headlines(messages)).toEqual(['message [FIRING] muted']);
  });

  story('goes on in a new message if edits keep failing while posts work', {}, async (stack) => {
    const { messages, tell, answer } = await open(stack, 'slackBot');
    await tell('first');
    stack.receivers.answer = ({ request }) => (request.url.endsWith('update') ? 500 : answer(request));
    await tell('last', OK, 60);
    expect(headlines(messages)).toEqual(['message [FIRING] first', 'message [RESOLVED] last']);
  });

  story('keeps the pace between its edit and its reply', {}, async (stack) => {
    const { tell } = await open(stack, 'slackBot', { rateLimit: { count: 1, perSeconds: 2 } });
    await tell('first');
    await tell('last', OK);
    expect(stack.posts[2].at - stack.posts[1].at).toBeGreaterThan(2000);
  });

  story('gets its reply although each request takes most of the time that it may', {}, async (stack) => {
    const { messages, tell, answer } = await open(stack, 'slackBot');
    stack.receivers.answer = ({ request }) => ({ ...answer(request), tookMs: 9500 });
    await Promise.all([tell('first', {}, 90), tell('last', OK)]);
    expect(headlines(messages)).toEqual(['message [RESOLVED] last', 'reply [RESOLVED] last']);
  });
});

describe('a Discord incident', () => {
  const titles = (messages) =>
    messages.map(({ embeds, content, channel_id }) => `${channel_id} ${embeds?.[0].title ?? content}`);

  story('has a message for each notification by default', {}, async (stack) => {
    const { messages, tell } = await open(stack, 'discord');
    await tell('first').then(() => tell('last', OK));
    expect(titles(messages)).toEqual(['1 [FIRING] first', '1 [RESOLVED] last']);
  });

  story('is edited in place, and an escalation pings in a message of its own', {}, async (stack) => {
    const { messages, tell } = await open(stack, 'discord', { editInPlace: true, mention: ['<@&7>'] });
    for (const severity of ['info', 'info', 'critical']) await tell('disk', { severity });
    await tell('disk', OK);
    expect(titles(messages)).toEqual(['1 [RESOLVED] disk', '1 <@&7>\n[FIRING] disk  ·  now critical']);
  });

  story("stays in its forum's post, and gets a new one if that is deleted", {}, async (stack) => {
    const { messages, tell } = await open(stack, 'discordForum', { editInPlace: false });
    await tell('first').then(() => tell('repeat'));
    expect(titles(messages)).toEqual(['101 [FIRING] first', '101 [FIRING] repeat']);
    messages.length = 0;
    await tell('last', OK);
    expect(messages).toMatchObject([{ thread_name: 'Alert: last' }]);
  });
});

story("later Telegram messages reply to their incident's firing", {}, async (stack) => {
  const { messages, tell } = await open(stack, 'telegram');
  for (const options of [{}, {}, OK, {}, { state: 'INSUFFICIENT_DATA' }, OK]) await tell('disk', options);
  const replies = messages.map(({ reply_parameters }) => reply_parameters?.message_id);
  expect(replies).toEqual([undefined, 1, 1, undefined, undefined, 4]);
});

story(
  'a slow Jira gets each notification once, though there is no time to ask for its result',
  {},
  async (stack) => {
    const { tell } = await open(stack, 'jsm');
    stack.receivers.answer = ({ request }) => ({
      status: request.body ? 202 : 404,
      body: '{"requestId":"1"}',
      tookMs: 8000,
    });
    await tell('first', {}, 60).then(() => tell('last', OK, 60));
    expect(stack.posts.filter(({ request }) => request.body).map(({ url }) => url.pathname)).toEqual([
      '/v2/alerts',
      '/v2/alerts/e/close',
    ]);
  },
);

story('each Google Chat incident has one thread', {}, async (stack) => {
  const { messages, tell } = await open(stack, 'googlechat');
  for (const options of [{}, {}, OK, {}, OK]) await tell('disk', options);
  const threads = messages.map(({ thread }) => thread.name);
  expect(threads.map((name) => threads.indexOf(name))).toEqual([0, 0, 0, 3, 3]);
});

describe('after an edit, a resolve goes where its firing went, and to the new address', () => {
  const [A, B, C] = ['a', 'b', 'c'].map((letter) => letter.repeat(32));
  const events = (posts) => posts.map(({ payload }) => `${payload.event_action} ${payload.routing_key[0]}`);

  for (const [name, changes, placeOf] of [
    ['pagerduty', { routingKey: B }, ({ payload }) => payload.routing_key],
    [
      'pagerduty',
      { service: 'jsm', apiKey: 'other', routingKey: undefined },
      ({ payload }) => payload.routing_key,
    ],
    ['incidentio', { url: 'https://other.test/' }, ({ to }) => to],
    ['jsm', { apiKey: 'other' }, ({ request }) => request.headers.authorization],
    ['telegram', { chatId: -200 }, ({ payload }) => payload.chat_id],
    ['slackBot', { channel: 'C2' }, ({ payload }) => payload.channel.replace('#ops', 'C1')],
    ['discordForum', { url: 'https://other.test/' }, ({ to }) => to],
  ])
    story(`${name}, with ${Object.keys(changes)}`, {}, async (stack) => {
      const { tell, edit } = await open(stack, name);
      await tell('first');
      await edit(changes);
      await tell('last', OK);
      const places = stack.posts.map(placeOf);
      expect([places.slice(1).includes(places[0]), new Set(places).size]).toEqual([true, 2]);
      await tell('again');
      expect(placeOf(stack.posts.at(-1))).not.toBe(places[0]);
    });

  story('and to each key that took a repeat, while no old key leaves its table', {}, async (stack) => {
    const { tell, edit } = await open(stack, 'pagerduty', { routingKey: A });
    const outputs = [];
    stack.world.onOutput = (_, text) => outputs.push(text);
    for (const routingKey of [B, C]) await tell('firing').then(() => edit({ routingKey }));
    await edit({ routingKey: C, name: 'An edit that moves nothing' });
    await tell('last', OK);
    expect(events(stack.posts).sort()).toEqual([
      'resolve a',
      'resolve b',
      'resolve c',
      'trigger a',
      'trigger b',
    ]);
    expect(JSON.stringify([outputs, await stack.admin.listDestinations()])).not.toMatch(/a{32}|b{32}/);
  });

  story("and another server's trouble holds up nothing", {}, async (stack) => {
    const { tell, edit } = await open(stack, 'incidentio');
    await tell('first').then(() => edit({ url: 'https://new.test/' }));
    stack.moods.set('ops', { status: 429, retryAfter: 600 });
    await tell('last', OK).then(() => tell('again'));
    expect(stack.posts.filter(({ to }) => to === 'ops').map(({ title }) => title)).toEqual(['first', 'last']);
    expect(stack.posts.filter(({ to }) => to === 'new').map(({ title }) => title)).toEqual(['last', 'again']);
  });

  story('also if the answer to that firing was lost', {}, async (stack) => {
    const { tell, edit } = await open(stack, 'pagerduty', { routingKey: A });
    stack.receivers.answer = ({ payload }) =>
      payload.routing_key === A && payload.event_action === 'trigger' ? 504 : 202;
    await tell('first').then(() => edit({ routingKey: B }));
    await tell('last', OK, 30);
    expect(events(stack.posts).slice(-3).sort()).toEqual(['resolve a', 'resolve b', 'trigger b']);
  });

  story('once, however long the new one is down', {}, async (stack) => {
    const { tell, edit } = await open(stack, 'pagerduty', { routingKey: A });
    await tell('first').then(() => edit({ routingKey: B }));
    await tell('repeat');
    stack.receivers.answer = ({ payload }) => (payload.routing_key === B ? 503 : 202);
    await tell('last', OK, 60);
    expect(events(stack.posts).filter((event) => event === 'resolve a')).toHaveLength(1);
  });

  story('also when the key was replaced in Secrets Manager', {}, async (stack) => {
    const { tell } = await open(stack, 'pagerduty');
    const items = new DestinationItems(new Table(stack.config.dynamodb, 'destinations'));
    const definition = { id: 'ops', service: 'pagerduty', url: 'https://ops.test/' };
    await items.put(
      { definition, references: [{ field: 'routingKey', secretId: 's' }] },
      await items.get('ops'),
    );
    let stages = { AWSCURRENT: A };
    stack.world.readSecret = async (_, stage = 'AWSCURRENT') => stages[stage];
    await stack.pass(5).then(() => tell('first'));
    stages = { AWSCURRENT: B, AWSPREVIOUS: A };
    await stack.pass(400).then(() => tell('last', OK));
    expect(events(stack.posts).sort()).toEqual(['resolve a', 'resolve b', 'trigger a']);
  });
});
