import { expect } from 'vitest';
import { intakeOf } from '../simulation/intake.js';
import { story } from '../simulation/story.js';
import { DAY, HOUR } from '../support/harness.js';

const inSeconds = (seconds) => new Date(Date.now() + seconds * 1000).toISOString();
const on = (value, rest) => [{ name: 'alertname', value, isRegex: false, ...rest }];

/** A source with `manage`, and the calls that its token can make. */
async function open(stack, id, rest) {
  const { request } = await intakeOf(stack).open({ id, format: 'prometheus', manage: true, ...rest });
  const call = async (method, path, payload) => {
    const { statusCode, body } = await request(method, `/api/v2/${path}`, payload);
    return [statusCode, body && JSON.parse(body)];
  };
  const post = (fields) =>
    call('POST', 'silences', {
      matchers: on('Disk'),
      startsAt: inSeconds(0),
      endsAt: inSeconds(HOUR),
      createdBy: 'ann',
      comment: 'repair',
      ...fields,
    });
  const get = async (path) => (await call('GET', path))[1];
  const send = (alertname, seconds, labels) =>
    call('POST', 'alerts', [
      { labels: { alertname, ...labels }, annotations: { summary: alertname }, endsAt: inSeconds(seconds) },
    ]).then(() => stack.pass(5));
  return {
    call,
    post,
    get,
    silence: async (fields) => (await post(fields).finally(() => stack.pass(5)))[1].silenceID,
    edit: async (silenceId, fields) =>
      (await post({ ...(await get(`silence/${silenceId}`)), ...fields }))[1].silenceID,
    states: async (query = '') => (await get(`silences${query}`)).map((one) => [one.id, one.status.state]),
    fire: (alertname = 'Disk', labels = {}) => send(alertname, DAY, labels),
    resolve: (alertname = 'Disk') => send(alertname, 0),
  };
}

const silencing = (name, tell, settings = {}) =>
  story(name, settings, async (stack) => tell({ ...stack, ...(await open(stack, 'prom')), stack }));

silencing('a silence holds what it fits, of its own source, until it ends', async (scene) => {
  const { stack, silence, fire, send, get, pass, accepted } = scene;
  await stack.put('other');
  const other = await open(stack, 'other', { to: 'other' });
  const endsAt = inSeconds(600);
  const id = await silence({ matchers: on('Di.*', { isRegex: true }), endsAt });
  await Promise.all([fire('Disk'), fire('Load'), other.fire('Disk'), send('job', { alertId: 'Disk' })]);
  await pass((Date.parse(endsAt) - Date.now()) / 1000 - 1);
  expect([accepted().sort(), accepted('other')]).toEqual([['Load', 'job'], ['Disk']]);
  const shown = async (query) =>
    (await get(`alerts?${query}`)).map(({ labels, status }) => [
      labels.alertname,
      status.state,
      status.silencedBy,
    ]);
  expect(await shown('active=false')).toEqual([['Disk', 'suppressed', [id]]]);
  expect(await shown('silenced=false')).toEqual([['Load', 'active', []]]);
  await pass(6);
  expect(accepted().at(-1)).toBe('Disk');
  expect(await shown('active=false')).toEqual([]);
});

for (const [how, end] of Object.entries({
  expired: ({ call }, id) => call('DELETE', `silence/${id}`),
  'given other matchers': ({ edit }, id) => edit(id, { matchers: on('Load') }),
  'put off': ({ edit }, id) => edit(id, { startsAt: inSeconds(600) }),
  shortened: ({ edit }, id) => edit(id, { endsAt: inSeconds(1) }),
  unmuted: ({ admin }, id) => admin.unmute(id),
  'deleted with its source': ({ admin }) => admin.deleteSource('prom'),
}))
  silencing(`a firing goes out within five seconds when its silence is ${how}`, async (scene) => {
    const { silence, fire, pass, accepted } = scene;
    const id = await silence();
    await fire().then(() => pass(30));
    expect(accepted()).toEqual([]);
    await end(scene, id).then(() => pass(5));
    expect(accepted()).toEqual(['Disk']);
  });

silencing('a firing stays held when its silence is extended, or replaced by one that fits', async (scene) => {
  const { silence, edit, states, fire, pass, accepted } = scene;
  const id = await silence({ endsAt: inSeconds(60) });
  await fire();
  expect(await edit(id, { endsAt: inSeconds(1200) })).toBe(id);
  await pass(600);
  const next = await edit(id, { matchers: on('Load', { isEqual: false }) });
  await pass(598);
  expect([accepted(), await states()]).toEqual([
    [],
    [
      [next, 'active'],
      [id, 'expired'],
    ],
  ]);
  await pass(7);
  expect(accepted()).toEqual(['Disk']);
});

silencing('a pending silence holds nothing until it starts', async (scene) => {
  const { admin, silence, edit, states, fire, pass, accepted } = scene;
  const id = await silence({ startsAt: inSeconds(600) });
  const startsAt = inSeconds(60);
  expect(await edit(id, { startsAt })).toBe(id);
  await fire('Disk', { host: 'a' });
  expect([accepted(), await states()]).toEqual([['Disk'], [[id, 'pending']]]);
  expect(await admin.mutes()).toMatchObject([{ id, from: new Date(startsAt) }]);
  await pass(60).then(() => fire('Disk', { host: 'b' }));
  expect([accepted(), await states()]).toEqual([['Disk'], [[id, 'active']]]);
});

silencing(
  'an incident within a silence is never heard of, and one from before it is resolved',
  async (scene) => {
    const { silence, fire, resolve, pass, posts } = scene;
    await fire('Disk');
    await silence({ matchers: on('Disk|Load', { isRegex: true }) });
    await fire('Load').then(() => Promise.all([resolve('Disk'), resolve('Load')]));
    await pass(2 * HOUR);
    expect(posts.map(({ title }) => title)).toEqual(['Disk', 'Disk']);
  },
);

silencing(
  'a silence is released wherever it holds, also at a target that a route no longer has',
  async (scene) => {
    const { stack, admin, put, moods, pass, accepted } = scene;
    const route = (to) => admin.putDestination({ id: 'r', service: 'route', rules: [{ to }] });
    await put('pager').then(() => route('pager'));
    const routed = await open(stack, 'routed', { to: 'r' });
    moods.set('pager', 503);
    await routed.fire();
    const id = await routed.silence();
    await pass(120).then(() => route('ops'));
    moods.clear();
    await pass(400);
    expect(accepted('pager')).toEqual([]);
    await routed.call('DELETE', `silence/${id}`).then(() => pass(5));
    expect(accepted('pager')).toEqual(['Disk']);
  },
);

silencing(
  'a firing is held for longer than anything else is kept',
  async (scene) => {
    const { silence, send, pass, accepted } = scene;
    await silence({ endsAt: inSeconds(35 * DAY) });
    // As its source would queue it, with no lease to renew.
    await send('Disk', { event: 'source/prom/disk', alertId: 'Disk' }).then(() => pass(35 * DAY - 10));
    expect(accepted()).toEqual([]);
    await pass(10);
    expect(accepted()).toEqual(['Disk']);
  },
  { recoverEverySeconds: 6 * HOUR },
);

silencing("a token reaches neither an operator's mute nor another source's silence", async (scene) => {
  const { stack, admin, call, post, states } = scene;
  const theirs = await (await open(stack, 'other')).silence();
  const { id: mute } = await admin.mute({ match: { sourceId: 'prom' }, until: inSeconds(60) });
  for (const id of [theirs, mute]) {
    const answers = [
      await call('GET', `silence/${id}`),
      await call('DELETE', `silence/${id}`),
      await post({ id }),
    ];
    expect(answers.map(([status]) => status)).toEqual([404, 404, 404]);
  }
  expect(await states()).toEqual([]);
  expect((await admin.status()).mutes).toMatchObject([
    { id: mute },
    {
      id: theirs,
      match: { sourceId: 'other', matchers: ['alertname="Disk"'] },
      reason: 'repair',
      createdBy: 'ann',
    },
  ]);
  expect((await (await open(stack, 'plain', { manage: false })).post())[0]).toBe(403);
});

silencing(
  'silences are listed in order, by their own matchers, and for five days after their end',
  async (scene) => {
    const { silence, call, states, pass } = scene;
    const gone = await silence({ startsAt: inSeconds(600) });
    const pending = await silence({ startsAt: inSeconds(600) });
    const [long, short] = [
      await silence(),
      await silence({ endsAt: inSeconds(60), matchers: on('Di.*', { isRegex: true }) }),
    ];
    for (const _ of [1, 2]) expect(await call('DELETE', `silence/${gone}`)).toEqual([200, '']);
    expect(await states()).toEqual([
      [short, 'active'],
      [long, 'active'],
      [pending, 'pending'],
      [gone, 'expired'],
    ]);
    expect(await states('?filter=alertname%3D~Di.*')).toEqual([[short, 'active']]);
    await pass(5 * DAY + 600);
    expect(await states()).toEqual([
      [long, 'expired'],
      [pending, 'expired'],
    ]);
  },
);

silencing('a bad silence is refused with its cause', async ({ call, post, states }) => {
  for (const [fields, message] of [
    [{ matchers: [] }, 'matchers: expected a matcher'],
    [{ matchers: on('(', { isRegex: true }) }, 'The matcher alertname=~"(" needs a regular expression'],
    [{ matchers: [...on('Disk'), ...on('(', { isRegex: true })] }, 'The matcher alertname=~"("'],
    [{ matchers: [...on('Disk'), ...on('x'.repeat(5000))] }, 'xx… is too long'],
    [{ matchers: on('.*', { isRegex: true }) }, 'must not match the empty text'],
    [{ endsAt: inSeconds(-1) }, 'in the past'],
    [{ endsAt: 'soon' }, 'endsAt: expected'],
    [{ startsAt: inSeconds(2 * HOUR) }, 'after startsAt'],
    [{ endsAt: inSeconds(367 * DAY) }, 'within 366 days'],
    [{ comment: 'x'.repeat(2048) }, 'the limit is 2048'],
  ])
    expect(await post(fields)).toEqual([400, expect.stringContaining(message)]);
  expect(await call('POST', 'silences', '{')).toEqual([400, expect.stringContaining('expected JSON')]);
  expect(await call('GET', 'silences?filter=team')).toEqual([
    400,
    expect.stringContaining('The matcher team'),
  ]);
  expect(await states()).toEqual([]);
});

silencing(
  "a source has 100 silences of the largest size, apart from others' and the operators'",
  async (scene) => {
    const { stack, admin, post, edit, states } = scene;
    const answers = [];
    for (let count = 0; count < 101; count++) answers.push(await post({ comment: 'x'.repeat(1950) }));
    expect(answers.slice(99)).toEqual([
      [200, expect.anything()],
      [400, expect.stringContaining('100 silences already')],
    ]);
    for (const [, { silenceID }] of answers.slice(0, 100)) await edit(silenceID, { matchers: on('Load') });
    expect(await states()).toHaveLength(120);
    await admin.mute({ until: inSeconds(60) });
    await (await open(stack, 'other')).silence();
    expect(await admin.mutes()).toHaveLength(102);
  },
);

silencing("a silence costs other sources' alerts and an evaluator's jobs no request", async (scene) => {
  const { stack, world, moods, silence, fire, send, pass, accepted } = scene;
  await silence().then(() => fire());
  const other = await open(stack, 'other');
  const read = [];
  world.refuses = (name, { Key }) => void (name.startsWith('GetItem') && read.push(Key.sk.S));
  moods.set('ops', 503);
  await Promise.all([send('job'), other.fire('Load')]);
  moods.clear();
  await pass(60);
  expect(accepted().sort()).toEqual(['Load', 'job']);
  expect(read).toContain('standing');
  expect(read.filter((key) => ['silenced', 'silences#other'].includes(key))).toEqual([]);
});

silencing('no firing stays held, however closely the end of its silence follows it', async (scene) => {
  const { call, post, pass, accepted } = scene;
  for (let round = 1; round <= 60; round++) {
    const [, { silenceID }] = await post().finally(() => pass(4));
    await call('POST', 'alerts', [
      { labels: { alertname: 'Disk', round: `${round}` }, endsAt: inSeconds(DAY) },
    ]);
    await pass(round ** 2 / 2000);
    await call('DELETE', `silence/${silenceID}`).then(() => pass(5));
    expect(accepted()).toHaveLength(round);
  }
});

silencing('a digest names no firing that a silence has come to fit', async (scene) => {
  const { stack, put, pass, posts } = scene;
  await put('chat', { service: 'slack', groupBy: ['...'], rateLimit: { count: 1, perSeconds: 20 } });
  const { call, silence } = await open(stack, 'storm', { to: 'chat' });
  const alerts = ['Disk', 'Load'].flatMap((alertname) =>
    Array.from({ length: 150 }, (_, host) => ({
      labels: { alertname, host: `${host}` },
      endsAt: inSeconds(DAY),
    })),
  );
  await call('POST', 'alerts', alerts).then(() => pass(2));
  await silence();
  const before = posts.length;
  await pass(600);
  const later = JSON.stringify(posts.slice(before));
  expect([later.includes('Load'), later.includes('Disk')]).toEqual([true, false]);
});

story('a silence does not hide that its source has died', {}, async (stack) => {
  const { silence } = await open(stack, 'prom', { everySeconds: 300 });
  await silence({ matchers: [{ name: 'env', value: 'prod', isEqual: false }] });
  await stack.pass(310);
  expect(stack.accepted()).toEqual(['No heartbeat from prom']);
  expect(await stack.admin.alerts()).toMatchObject([{ heldBy: [] }]);
});

story('one on an ignored label, or with too much to compile, is refused by name', {}, async (stack) => {
  const { post } = await open(stack, 'prom', { ignoreLabels: ['replica'] });
  const fitting = (...values) =>
    post({ matchers: values.map((value) => ({ name: 'a', value, isRegex: true })) });
  expect(await post({ matchers: [{ name: 'replica', value: 'a' }] })).toEqual([
    400,
    expect.stringContaining('replica'),
  ]);
  expect(await fitting(String.raw`(?:abc)\Q\E{1000}`)).toEqual([400, expect.stringContaining('repeats')]);
  expect(await fitting('a{900}', 'b{900}', 'c{900}')).toEqual([400, expect.stringContaining('together')]);
  expect((await fitting('a{900}', 'b{900}'))[0]).toBe(200);
});
