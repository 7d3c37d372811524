import { expect } from 'vitest';
import { httpEvent, intakeOf } from '../simulation/intake.js';
import { story } from '../simulation/story.js';
import { openPrometheus, posted } from './leases.js';

const UNSET = '0001-01-01T00:00:00.000Z';
const read = ({ statusCode, body }) => [statusCode, body && JSON.parse(body)];

story('takes alerts with an empty 200, also with unset times and empty labels', {}, async (stack) => {
  const { post } = await openPrometheus(stack);
  expect(read(await post())).toEqual([200, '']);
  const alert = { labels: { alertname: 'A', team: '' }, startsAt: UNSET, endsAt: UNSET };
  expect(read(await post(alert, { labels: { alertname: 'A' } }))).toEqual([200, '']);
  await stack.pass(5);
  expect(stack.posts.map(({ payload }) => payload.labels)).toEqual([{ alertname: 'A' }]);
});

story('names each bad alert in a JSON string, and pages for the rest', {}, async (stack) => {
  const { post } = await openPrometheus(stack, { ignoreLabels: ['replica'] });
  const bad = [
    { labels: { team: '' } },
    { labels: { replica: 'a' } },
    posted({ start: Date.now(), end: Date.now() - 1 }),
    { ...posted(), endsAt: 'soon' },
    'text',
  ];
  const [status, text] = read(await post(bad, posted()));
  expect([status, ...text.split('; ')]).toEqual([
    400,
    '5 refused and 1 taken. Item 1: labels: expected at least one with a value',
    'Item 2: labels: expected at least one with a value, beside ignoreLabels',
    'Item 3: startsAt: must not be after endsAt',
    expect.stringMatching(/^Item 4: .*endsAt: expected .*ISO 8601/),
    expect.stringMatching(/^Item 5: .*object/),
  ]);
  await stack.pass(5);
  expect(stack.accepted()).toEqual(['DiskFull: Disk full']);
  expect((await stack.admin.status()).sources).toMatchObject([{ refused: { count: 5 } }]);
});

story("gives the intake's other answers", {}, async (stack) => {
  const { request, post } = await openPrometheus(stack);
  const { invoke, open } = intakeOf(stack);
  const other = await open({ id: 'other', format: 'prometheus' });
  const stranger = (token) => invoke(httpEvent('prom', token, [posted()], 'POST', '/api/v2/alerts'));
  expect([(await stranger('wrong')).statusCode, (await stranger(other.token)).statusCode]).toEqual([
    401, 401,
  ]);
  for (const below of ['', '/api/v1/alerts', '/api/v2/receivers'])
    expect(read(await other.request('POST', below, []))).toEqual([
      404,
      { error: expect.stringContaining('/v1/sources/other') },
    ]);
  expect(read(await request('POST', 'alerts', {}))).toEqual([400, 'Invalid body: expected a list of alerts']);
  expect(read(await request('POST', 'alerts', '[{'))).toEqual([
    400,
    expect.stringContaining('expected JSON'),
  ]);
  expect((await post(Array(10_001).fill({}))).statusCode).toBe(413);
  stack.world.refuses = (name) => name === 'SendMessageBatchCommand';
  expect((await post(posted())).statusCode).toBe(503);
  expect(stack.posts).toEqual([]);
});

story('an alert of the largest size fires and ends', {}, async (stack) => {
  const { post, told } = await openPrometheus(stack, { manage: true });
  const annotations = { description: 'é'.repeat(400_000), note: 'é'.repeat(7900) };
  expect((await post(posted({ big: 'é'.repeat(140_000), annotations, lease: 10 }))).statusCode).toBe(200);
  await stack.pass(35);
  expect(told()).toBe('ALERT,OK');
});

story('without manage, a token can only send and ask for the status', {}, async (stack) => {
  const { request } = await openPrometheus(stack);
  expect(read(await request('GET', 'status'))).toMatchObject([200, { cluster: { status: 'disabled' } }]);
  for (const call of ['GET alerts', 'GET silences', 'POST silences', 'GET silence/x', 'DELETE silence/x'])
    expect(read(await request(...call.split(' ')))).toEqual([403, expect.stringContaining('manage: true')]);
});

story("with manage, it lists its own source's alerts that fire, by filter", {}, async (stack) => {
  const { post, request } = await openPrometheus(stack, { manage: true });
  const other = await openPrometheus(stack, { id: 'prom-2', manage: true });
  const start = Date.now();
  await post(['a', 'b', 'over', 'doubted'].map((instance) => posted({ instance, start })));
  await other.post(posted({ instance: 'theirs' })).then(() => stack.pass(5));
  await post(['over', 'doubted'].map((instance) => posted({ instance, start, end: Date.now() })));
  await post(posted({ instance: 'doubted', start })).then(() => stack.pass(5));
  const list = async (query) => read(await request('GET', `alerts?${new URLSearchParams(query)}`));
  const names = async (query) => (await list(query))[1].map(({ labels }) => labels.instance).sort();

  expect(await list('filter=instance="a"')).toMatchObject([
    200,
    [
      {
        annotations: posted().annotations,
        generatorURL: posted().generatorURL,
        startsAt: new Date(start).toISOString(),
        receivers: [{ name: 'ops' }],
        status: { state: 'active', silencedBy: [] },
      },
    ],
  ]);
  expect(await names('')).toEqual(['a', 'b', 'doubted']);
  expect(await names('unprocessed=false&receiver=o.s')).toEqual(['a', 'b']);
  expect(await names('active=false')).toEqual(['doubted']);
  expect(await names('filter=instance=~"a|b"&filter=instance!=a')).toEqual(['b']);
  expect(await names('receiver=o')).toEqual([]);
  expect(await list('filter=instance=~"(a"')).toEqual([400, expect.stringContaining('instance=~"(a"')]);
});

story('asks for a filter where the list would not fit an answer', {}, async (stack) => {
  const { post, request } = await openPrometheus(stack, { manage: true });
  for (let at = 0; at < 30; at++) await post(posted({ instance: `${at}`, big: 'x'.repeat(200_000) }));
  await stack.pass(5);
  expect(read(await request('GET', 'alerts'))).toEqual([400, expect.stringContaining('with a filter')]);
  expect(read(await request('GET', 'alerts?filter=instance%3D7'))[1]).toHaveLength(1);
});
