import fc from 'fast-check';
import { describe, expect, it, test } from 'vitest';
import { diagnose } from '../../functions/admin/problems.js';
import { changesIn, updateOf } from '../../functions/sources/cloudwatch.js';
import { httpEvent, intakeOf } from '../simulation/intake.js';
import { inStack } from '../simulation/stack.js';
import { story } from '../simulation/story.js';
import { alert, bridgeEvent, group, snsEvent } from '../sources/payloads.js';
import { job } from '../support/jobs.js';
import { queueEmptied, startStack } from '../support/local.js';
import { startReceiver } from '../support/receiver.js';

async function start(format, options) {
  const [local, receiver] = [await startStack(options), await startReceiver()];
  await local.admin.putDestination({ id: 'ops', service: 'generic', url: receiver.url });
  const { token } = await local.admin.putSource({ id: 's', format, to: 'ops' });
  const post = async (payload, { id = 's', authorization = `Bearer ${token}`, method = 'POST' } = {}) => {
    const body = typeof payload === 'string' ? payload : JSON.stringify(payload);
    const response = await fetch(`${local.intakeUrl}/v1/sources/${id}`, {
      method,
      headers: { authorization },
      body,
    });
    return { status: response.status, ...(await response.json()) };
  };
  return { ...local, receiver, token, post };
}

describe('over loopback', () => {
  it('takes the token as a bearer or a password, and answers alike to all else', async () => {
    const lines = [];
    const log = (...line) => lines.push(line);
    const { admin, post, token } = await start('jobs', { logger: { info: log, warn: log, error: log } });
    const other = await admin.putSource({ id: 'other', format: 'jobs', to: 'ops' });
    for (const authorization of [`bearer ${token}`, `Basic ${btoa(`any:${token}`)}`])
      expect(await post(job(), { authorization })).toEqual({ status: 202, accepted: 1 });
    const refusals = await Promise.all([
      ...['', 'Bearer ', `Bearer ${token}x`, `Bearer ${other.token}`, `Basic ${btoa(token)}`, token].map(
        (authorization) => post(job(), { authorization }),
      ),
      ...['none', '%', 'x'.repeat(5000), 's/more'].map((id) =>
        post(job(), { id, authorization: 'Bearer x' }),
      ),
    ]);
    expect(refusals).toEqual(Array(10).fill({ status: 401, error: refusals[0].error }));
    expect(await post(`{"a": ${token}}`)).toMatchObject({ status: 400 });
    expect(JSON.stringify([lines, await admin.listSources(), await admin.status()])).not.toContain(
      token.slice(4, 12),
    );
  });

  it("keeps two sources' events apart, and from an evaluator's", async () => {
    const { admin, dispatcher, post, receiver } = await start('jobs');
    const { token } = await admin.putSource({ id: 'other', format: 'jobs', to: 'ops' });
    const same = job();
    await Promise.all([
      post(same),
      post(same, { id: 'other', authorization: `Bearer ${token}` }),
      dispatcher.dispatch(same),
    ]);
    await queueEmptied(admin);
    expect(receiver.requests.map(({ json }) => json.eventId).sort()).toEqual([
      'e1',
      'source/other/e1',
      'source/s/e1',
    ]);
  });

  it('delivers the usable alerts of a group, and shows the rest and a truncation in status', async () => {
    const { admin, post, receiver } = await start('alertmanager');
    const payload = group([alert(), { status: 'pending' }], { truncatedAlerts: 7 });
    expect(await post(`\ufeff${JSON.stringify(payload)}`)).toEqual({
      status: 202,
      accepted: 1,
      refused: 1,
      problems: [expect.stringMatching(/^Item 2: .*status/)],
    });
    await queueEmptied(admin);
    expect(receiver.requests).toHaveLength(1);
    expect((await admin.status()).sources).toMatchObject([
      {
        id: 's',
        lastHeardAt: expect.any(Date),
        truncated: { count: 7 },
        refused: { count: 1, lastReason: expect.stringContaining('status') },
      },
    ]);
  });

  it('refuses what is past a limit or not of its format, with the cause, and queues nothing', async () => {
    const { admin, post, receiver } = await start('alertmanager');
    for (const [payload, status, words] of [
      ['alerts', 400, 'expected JSON'],
      [{ status: 'firing' }, 400, 'alerts: is required'],
      [group([{}]), 400, 'Item 1'],
      ['['.repeat(1e6), 400, 'nested more than 32'],
      [`"${'x'.repeat(7e6)}"`, 413, '6000000 bytes'],
      [group(Array(10_001).fill({})), 413, '10000 alerts'],
      [group(Array(201).fill(alert())), 413, '200 states of one event'],
    ])
      expect(await post(payload)).toMatchObject({ status, error: expect.stringContaining(words) });
    expect((await post(group([alert()]), { method: 'PUT' })).status).toBe(405);
    expect(await post(group([], { note: '[\\"'.repeat(99) }))).toEqual({ status: 202, accepted: 0 });
    await queueEmptied(admin);
    expect(receiver.requests).toEqual([]);
  });
});

story(
  'a token is stored as a hash, and an old one ends at once or after the time that is asked for',
  {},
  async (stack) => {
    const { admin, world, pass } = stack;
    const { open, invoke } = intakeOf(stack);
    const { token: first } = await open({ id: 's', format: 'jobs' });
    const statuses = (...tokens) =>
      Promise.all(tokens.map(async (token) => (await invoke(httpEvent('s', token, []))).statusCode));
    const { token: second } = await admin.rotateSourceToken('s');
    const { token: third } = await admin.rotateSourceToken('s', { keepOldForSeconds: 60 });
    expect(await statuses(first, second, third)).toEqual([401, 202, 202]);
    await pass(61);
    expect(await statuses(second, third)).toEqual([401, 202]);
    expect(JSON.stringify(world.tables.items('health'))).not.toContain(third.slice(4));
    await admin.deleteSource('s');
    expect(await statuses(third)).toEqual([401]);
  },
);

story(
  "a declared source's token is in its secret, which wrong tokens do not have read again and again",
  {},
  async (stack) => {
    const { declare, invoke } = intakeOf(stack);
    let [secret, reads] = ['old\n', 0];
    stack.world.readSecret = async () => ++reads && secret;
    await declare({ definition: { id: 's', format: 'jobs', to: 'ops' }, token: { secretId: 'x' } });
    const statusOf = async (token) => (await invoke(httpEvent('s', token, []))).statusCode;
    for (let tries = 0; tries < 20; tries++) expect(await statusOf('wrong')).toBe(401);
    expect([await statusOf('old'), reads]).toEqual([202, 1]);
    const [first, second] = ['1'.repeat(16), '2'.repeat(16)];
    for (const [text, statuses] of [
      [`${first} ${second}`, [202, 202, 401]],
      [`Bearer ${first}`, [401, 401, 401]],
    ]) {
      secret = text;
      await stack.pass(400);
      expect([await statusOf(first), await statusOf(second), await statusOf('Bearer')]).toEqual(statuses);
    }
    for (const change of ['deleteSource', 'rotateSourceToken'])
      await expect(stack.admin[change]('s')).rejects.toThrow('declared in CDK');
  },
);

story('a valid token on a path that does not exist is told its own', {}, async (stack) => {
  const { open, declare, invoke } = intakeOf(stack);
  const { token } = await open({ id: 's', format: 'jobs' });
  stack.world.readSecret = async () => 'secret';
  await declare({ definition: { id: 'd', format: 'jobs', to: 'ops' }, token: { secretId: 'x' } });
  const post = (rawPath, bearer) => invoke({ ...httpEvent('', bearer, []), rawPath });
  for (const [id, bearer] of Object.entries({ s: token, d: 'secret' }))
    for (const path of [`/v1/sources/${id}/api/v2/alerts`, '/v1/sources/typo', '/v1/sources/', '/'])
      expect(await post(path, bearer)).toMatchObject({
        statusCode: 404,
        body: expect.stringContaining(`/v1/sources/${id}"`),
      });
  expect((await post('/v1/sources/s/', token)).statusCode).toBe(202);

  const calls = [];
  stack.world.refuses = (name) => void calls.push(name);
  for (let tries = 0; tries < 20; tries++) expect((await post('/', 'wrong')).statusCode).toBe(404);
  expect(calls).toEqual([]);
});

story('a flood of wrong tokens costs one write a minute, and shows as a problem', {}, async (stack) => {
  const { open, invoke } = intakeOf(stack);
  await open({ id: 's', format: 'jobs' });
  for (let tries = 0; tries < 18; tries++) {
    const answers = await Promise.all(
      ['s', 's', 's', 'typo'].map((id) => invoke(httpEvent(id, 'wrong', []))),
    );
    expect(answers[0]).toEqual(answers[3]);
    await stack.pass(5);
  }
  const writes = [...stack.world.tables.writes].filter(([name]) => name.includes('status#'));
  expect(writes).toEqual([[expect.stringMatching(/status#s$/), 2]]);
  const { status, problems } = await diagnose(stack.admin);
  expect(status.sources[0].lastHeardAt).toBeUndefined();
  expect(problems).toEqual([expect.stringMatching(/^s .*wrong token \(401\)/)]);
});

story('a wrong token neither replaces the reason of a refusal nor is hidden by one', {}, async (stack) => {
  const { open, invoke } = intakeOf(stack);
  const post = await open({ id: 's', format: 'jobs' });
  await post('no JSON').then(() => stack.pass(90));
  const [{ refused }] = (await stack.admin.status()).sources;
  await invoke(httpEvent('s', 'wrong', []));
  expect((await stack.admin.status()).sources).toMatchObject([{ refused, wrongTokenAt: expect.any(Date) }]);
});

story('a wrong token is a problem only once the right one has stopped coming', {}, async (stack) => {
  const { open, declare, invoke } = intakeOf(stack);
  await declare({ definition: { id: 'alarms', format: 'cloudwatch', to: 'ops' } });
  const post = await open({ id: 's', format: 'jobs' });
  const beat = await open({ id: 'hourly', format: 'heartbeat', everySeconds: 3600 });
  const problemsAfter = async (seconds) => {
    await stack.pass(seconds);
    for (const id of ['s', 'hourly', 'alarms']) await invoke(httpEvent(id, 'wrong', []));
    return (await diagnose(stack.admin)).problems;
  };
  await Promise.all([post(job()), beat('')]);
  expect(await problemsAfter(300)).toEqual([]);
  expect(await problemsAfter(600)).toEqual([expect.stringMatching(/^s .*wrong token/)]);
  await stack.pass(5).then(() => post(job()));
  await stack.pass(900);
  expect((await diagnose(stack.admin)).problems).toEqual([]);
});

story('strangers cause no stream of reads of a secret that cannot be read', {}, async (stack) => {
  const { declare, invoke } = intakeOf(stack);
  let reads = 0;
  stack.world.readSecret = () => Promise.reject(new Error(`denied ${++reads} times`));
  await declare({ definition: { id: 'd', format: 'jobs', to: 'ops' }, token: { secretId: 'x' } });
  for (let tries = 0; tries < 20; tries++)
    expect((await invoke(httpEvent('typo', 'wrong', []))).statusCode).toBe(401);
  expect(reads).toBe(1);
});

story(
  'the answer is 503 while SQS or DynamoDB fails, but not for a status that cannot be written',
  {},
  async (stack) => {
    const post = await intakeOf(stack).open({ id: 's', format: 'jobs' });
    for (const [command, statusCode] of [
      ['SendMessageBatch', 503],
      ['GetItem', 503],
      ['PutItem', 202],
    ]) {
      stack.world.refuses = (name) => name === `${command}Command`;
      expect(await post(job())).toMatchObject({ statusCode });
    }
  },
);

test('a group of 5,000 is taken within seconds, with calls in proportion', async () => {
  const take = (count) =>
    inStack(1, {}, async (stack) => {
      const post = await intakeOf(stack).open({ id: 's', format: 'alertmanager' });
      stack.world.deliver.isEnabled = false;
      const calls = [];
      stack.world.refuses = (name) => void calls.push(name);
      const startedAt = Date.now();
      const { body } = await post(
        group(Array.from({ length: count }, (_, n) => alert({ host: `web-${n}` }))),
      );
      return { ...JSON.parse(body), calls: calls.length, isInTime: Date.now() - startedAt < 5000 };
    });
  expect([await take(500), await take(5000)]).toEqual([
    { accepted: 500, calls: 53, isInTime: true },
    { accepted: 5000, calls: 503, isInTime: true },
  ]);
});

describe('a mutated payload', () => {
  const pathsIn = (value, path = []) =>
    typeof value === 'object' && value !== null
      ? [path, ...Object.keys(value).flatMap((key) => pathsIn(value[key], [...path, key]))]
      : [path];
  const replaced = (value, [key, ...rest], other) =>
    key === undefined
      ? other
      : Object.assign(Array.isArray(value) ? [...value] : { ...value }, {
          [key]: replaced(value?.[key], rest, other),
        });
  const odd = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    fc.constantFrom(
      undefined,
      '',
      '\ud800',
      '\uffff',
      'x'.repeat(400_000),
      -1,
      1e308,
      8.64e15,
      '9999-12-31T23:59:59Z',
      JSON.parse('{"__proto__":{"a":1},"toString":1}'),
    ),
  );
  const mutated = (payload) =>
    fc
      .array(fc.tuple(fc.constantFrom(...pathsIn(payload)), odd), { minLength: 1, maxLength: 3 })
      .map((changes) => changes.reduce((value, [path, other]) => replaced(value, path, other), payload));
  const runs = {
    seed: Number(process.env.SEED ?? 1),
    numRuns: Number(process.env.RUNS ?? 400),
    endOnFailure: true,
  };
  const extras = { values: { A: 1 }, valueString: '', panelURL: '/d/1', dashboardURL: '', silenceURL: '' };

  for (const [format, payload] of [
    ['jobs', [job('e1', 'ALERT', { message: { labels: { a: 'b' }, link: 'l', severity: 'warn' } })]],
    ['alertmanager', group([alert(), alert({ host: 'b', end: 1.8e12 })])],
    ['grafana', group([alert(extras)])],
    ['prometheus', [alert(), alert({ host: 'b', end: 1.7e12, start: 1.6e12 })]],
  ])
    story(`of ${format} gives no 5xx, and nothing that deliver cannot take`, {}, async (stack) => {
      const { request } = await intakeOf(stack).open({ id: 's', format });
      const [below, taken] = format === 'prometheus' ? ['/api/v2/alerts', 200] : ['', 202];
      const post = (text) => request('POST', below, text);
      const seen = new Set();
      const property = fc.asyncProperty(mutated(payload), fc.nat(3000), async (input, cut) => {
        const text = JSON.stringify(input) ?? '';
        seen.add((await post(cut < 300 ? text.slice(0, cut) : text)).statusCode);
      });
      await fc.assert(property, runs);
      await stack.pass(60);
      // A long text that is spread into an object makes a flood of values.
      seen.delete(413);
      expect(seen).toEqual(new Set([taken, 400]));
      expect(stack.world.logs.filter(({ message }) => /internal|unreadable/.test(message))).toEqual([]);
    });

  it('of CloudWatch is a job, nothing, or an error that names the cause', () => {
    const message = JSON.parse(snsEvent('ALARM').Records[0].Sns.Message);
    const events = fc.oneof(
      mutated(bridgeEvent('ALARM')),
      mutated(message).map((one) => snsEvent('ALARM', undefined, one)),
    );
    const property = fc.property(events, (event) => {
      try {
        updateOf(changesIn(Object(JSON.parse(JSON.stringify(event ?? {}))))[0], { id: 's', to: 'ops' }, 0);
      } catch (error) {
        expect(error.name).toBe('AlertpostError');
      }
    });
    fc.assert(property, runs);
  });
});
