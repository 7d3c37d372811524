import { describe, expect, test } from 'vitest';
import { inStack } from '../simulation/stack.js';
import { story } from '../simulation/story.js';
import { openPrometheus, posted } from './leases.js';

const SILENT = expect.stringContaining('fell silent');
const leaseItems = ({ tables }) => tables.items('state').filter(({ pk }) => pk.S.startsWith('leases#'));
/** Where only the leases are to tell anyone, or to set timers. */
const withoutReminders = (stack) => stack.put('ops', { remindSeconds: 0 }).then(() => openPrometheus(stack));
const many = (count, rest) =>
  Array.from({ length: count }, (_, at) => posted({ instance: `web-${at}`, ...rest }));

story('an alert fires once, is resolved once, fires again, and leaves nothing behind', {}, async (stack) => {
  const { world, posts, pass } = stack;
  const { post, told } = await openPrometheus(stack);
  for (let round = 0; round < 2; round++) {
    const start = Date.now();
    for (let resend = 0; resend < 20; resend++) await post(posted({ start })).then(() => pass(60));
    const end = Date.now();
    for (let resend = 0; resend < 15; resend++) await post(posted({ start, end })).then(() => pass(60));
  }
  expect(told()).toBe('ALERT,OK,ALERT,OK');
  expect(posts[1].payload).toMatchObject({ title: 'DiskFull: Disk full', body: '97% is used' });
  await pass(1500);
  expect([leaseItems(world), world.queues.timers.messages]).toEqual([[], []]);
});

for (const lease of [2, 8, 240, 3600, 86_400])
  for (const resends of lease > 240 ? [3] : [0, 1, 2, 3, 4])
    story(
      `a lease of ${lease} s that was resent ${resends} times ends within two more`,
      {},
      async (stack) => {
        const { posts, pass } = stack;
        const { post, told } = await withoutReminders(stack);
        const start = Date.now();
        let endsAt = 0;
        for (let sent = 0; sent <= resends; sent++) {
          endsAt = Date.now() + lease * 1000;
          await post(posted({ start, lease })).then(() => pass(lease * 0.55));
        }
        await pass((endsAt - Date.now()) / 1000);
        expect(told()).toBe('ALERT');
        await pass(2 * lease + 5);
        expect([told(), posts[1].payload.body]).toEqual(['ALERT,OK', SILENT]);
      },
    );

story('a lease is a day at most, and five minutes if none is given', {}, async (stack) => {
  const { post, told } = await withoutReminders(stack);
  await post(posted({ lease: 1e8 }), { labels: { alertname: 'Bare' } }).then(() => stack.pass(299));
  expect(told()).toBe('ALERT,ALERT');
  await stack.pass(605);
  expect(told()).toBe('ALERT,ALERT,OK');
  await stack.pass(3 * 86_400 - 900);
  expect(told()).toBe('ALERT,ALERT,OK,OK');
});

story('a shorter lease counts at once, for the same alert or another', {}, async (stack) => {
  const { post, told } = await openPrometheus(stack);
  const start = Date.now();
  await post(many(2, { start, lease: 3600 })).then(() => stack.pass(10));
  await post(posted({ start, lease: 4 }), posted({ instance: 'new', lease: 6 })).then(() => stack.pass(13));
  expect(told()).toBe('ALERT,ALERT,ALERT,OK');
  await stack.pass(10);
  expect(told()).toBe('ALERT,ALERT,ALERT,OK,OK');
});

story('a longer lease counts although the shorter one before it is not stored yet', {}, async (stack) => {
  const { post, told } = await openPrometheus(stack);
  const start = Date.now();
  await post(posted({ start })).then(() => stack.pass(10));
  await post(posted({ start, lease: 4 }), posted({ start })).then(() => stack.pass(240));
  expect(told()).toBe('ALERT');
});

test('a short lease ends in time, at whatever moment of a sweep it comes', async () => {
  for (let seed = 0; seed < 40; seed++)
    await inStack(seed, {}, async (stack) => {
      const { post, told } = await openPrometheus(stack);
      await post(posted({ instance: 'long', lease: 3600 }), posted({ instance: 'first', lease: 4 }));
      await stack.pass(10.6 + seed * 0.05);
      await post(posted({ lease: 4 })).then(() => stack.pass(17));
      expect([seed, told().split(',').sort().join()]).toEqual([seed, 'ALERT,ALERT,ALERT,OK,OK']);
    });
});

story('a resend costs half a read unit, and a message and a write one time in four', {}, async (stack) => {
  const { world, posts, pass } = stack;
  const { post } = await openPrometheus(stack, { ignoreLabels: ['replica'] });
  const start = Date.now();
  const resend = (replica) =>
    post(many(200, { start, replica, annotations: { description: `${Date.now()}` } }));
  await Promise.all(['a', 'b'].map(resend)).then(() => pass(120));
  const { used } = world.tables;
  const before = { ...used };
  let [messages, readUnits] = [0, 0];
  world.onOutput = (where, text) =>
    (messages += Number(where === 'a queue' && text.includes('"kind":"lease"')));
  for (let round = 0; round < 12; round++)
    for (const replica of ['a', 'b']) {
      const from = used.readUnits;
      await resend(replica);
      if (round === 0) readUnits = used.readUnits - from;
      await pass(60);
    }
  const resends = 12 * 2 * 200;
  expect(readUnits).toBeLessThan(200 / 2 + 3);
  expect(messages).toBe(resends / 4);
  expect((used.writeUnits - before.writeUnits) / resends).toBeLessThan(0.27);
  expect(posts).toHaveLength(200);
});

describe('at full size', { tags: 'slow' }, () => {
  story('the leases of 10,000 alerts all end, and none before its time', {}, async (stack) => {
    const { world, posts, pass } = stack;
    const { post } = await withoutReminders(stack);
    expect((await post(many(10_000))).statusCode).toBe(200);
    await pass(240);
    expect(posts).toHaveLength(10_000);
    await pass(485);
    expect(posts.filter(({ payload }) => payload.state === 'OK')).toHaveLength(10_000);
    await pass(2400);
    expect(leaseItems(world)).toHaveLength(0);
  });
});

story('two replicas make one alert without their label, which ends with the last', {}, async (stack) => {
  const { posts, pass } = stack;
  const { post, told } = await openPrometheus(stack, { ignoreLabels: ['replica'] });
  const start = Date.now() - 20_000;
  await post(posted({ replica: 'a', start }), posted({ replica: 'b', start: start + 15_000 })).then(() =>
    pass(60),
  );
  await post(posted({ replica: 'a', start, end: Date.now() })).then(() => pass(60));
  expect([told(), posts[0].payload.labels]).toEqual(['ALERT', { alertname: 'DiskFull', instance: 'web-1' }]);
  await post(posted({ replica: 'b', start: start + 15_000, end: Date.now() - 65_000 })).then(() => pass(5));
  expect(told()).toBe('ALERT,OK');
});

story("a dead replica neither ends the alert nor delays the other's resolve", {}, async (stack) => {
  const { posts, pass } = stack;
  const { post, told } = await openPrometheus(stack, { ignoreLabels: ['replica'] });
  const start = Date.now();
  await post(posted({ replica: 'a', start }));
  for (let resend = 0; resend < 20; resend++)
    await post(posted({ replica: 'b', start })).then(() => pass(60));
  expect(told()).toBe('ALERT');
  await post(posted({ replica: 'b', start, end: Date.now() })).then(() => pass(5));
  expect([told(), posts[1].payload.body]).toEqual(['ALERT,OK', '97% is used']);
});

story('a restart pages nobody, and a sender that is back after its lease does', {}, async (stack) => {
  const { post, told } = await openPrometheus(stack);
  const start = Date.now();
  await post(posted({ start })).then(() => stack.pass(200));
  await post(posted({ start: Date.now() })).then(() => stack.pass(800));
  expect(told()).toBe('ALERT,OK');
  await post(posted({ start })).then(() => stack.pass(5));
  expect(told()).toBe('ALERT,OK,ALERT');
});

story('a doubtful firing pages after two minutes, whatever old resolves are resent', {}, async (stack) => {
  const { posts, pass } = stack;
  const { post, told } = await openPrometheus(stack);
  const start = Date.now();
  await post(posted({ start })).then(() => pass(60));
  const old = posted({ start, end: Date.now() });
  // The firing comes before the resolve is stored.
  await post(old);
  await post(posted({ start })).then(() => pass(60));
  await post(old).then(() => pass(59));
  expect(told()).toBe('ALERT,OK');
  await pass(6);
  expect([told(), posts[2].payload.body]).toEqual(['ALERT,OK,ALERT', '97% is used']);
  await post(old).then(() => pass(5));
  expect(told()).toBe('ALERT,OK,ALERT');
});

const isDynamoDb = (_, input) => Boolean(input.TableName ?? input.RequestItems);
const OUTAGES = {
  DynamoDB: isDynamoDb,
  SQS: (name) => name === 'SendMessageBatchCommand',
  'all of AWS': () => true,
  "the intake's use of DynamoDB": (name, input, world) =>
    isDynamoDb(name, input) && world.deliver.busy.size === 0,
  "the intake's use of SQS": (_, input) =>
    Boolean(input.Entries?.[0].MessageBody?.includes('"kind":"lease"')),
};

for (const [what, isAway] of Object.entries(OUTAGES))
  for (const seconds of [330, 680, 3000])
    story(`when ${what} is away for ${seconds} s, only what has stopped ends`, {}, async (stack) => {
      const { world, pass, accepted } = stack;
      const { post } = await openPrometheus(stack);
      const start = Date.now();
      await post(posted({ start }), posted({ start, alertname: 'Stopped' }));
      const backAt = start + 685_000 + Math.max(0, seconds - 680) * 1000;
      const isOut = () => Date.now() > backAt - seconds * 1000 && Date.now() < backAt;
      world.refuses = (name, input) => isOut() && isAway(name, input, world);
      while (Date.now() < backAt + 600_000) await pass(120).then(() => void post(posted({ start })));
      expect(accepted().slice(2)).toEqual(['Stopped: Disk full']);
    });

story('renewals that wait in the queue come before the check of their lease', {}, async (stack) => {
  const { world, pass } = stack;
  const { post, told } = await openPrometheus(stack);
  const start = Date.now();
  for (let resend = 0; resend < 30; resend++) {
    world.deliver.isEnabled = resend < 2 || resend > 20;
    await post(posted({ start })).then(() => pass(120));
  }
  expect(told()).toBe('ALERT');
});

story('an alert pages although what is stored of it cannot be read', {}, async (stack) => {
  const { post, told } = await openPrometheus(stack);
  stack.world.refuses = (_, input) => input.RequestItems?.state?.ConsistentRead === false;
  expect((await post(posted())).statusCode).toBe(200);
  await stack.pass(5);
  expect(told()).toBe('ALERT');
});

for (const [what, change] of Object.entries({
  'stays as it is': async () => {},
  'is deleted': (admin) => admin.deleteSource('prom'),
  'gets another format': (admin) => admin.putSource({ id: 'prom', format: 'jobs', to: 'ops' }),
}))
  story(`a lease ends although its timer is lost and its source ${what}`, {}, async (stack) => {
    const { admin, world, pass } = stack;
    const { post, told } = await openPrometheus(stack);
    await post(posted()).then(() => pass(5));
    await change(admin);
    for (const timer of world.queues.timers.messages) world.queues.timers.drop(timer);
    await pass(1000);
    expect(told()).toBe('ALERT,OK');
  });

story('duplicated timers do not add up', {}, async (stack) => {
  const { timers } = stack.world.queues;
  timers.duplicateRate = 0.5;
  const { post } = await withoutReminders(stack);
  await post(posted({ lease: 7200 })).then(() => stack.pass(7000));
  expect(timers.messages.length).toBeGreaterThan(0);
  expect(timers.messages.length).toBeLessThan(4);
});

test('through crashes and throttles, each incident has one firing and one resolve, in order', {
  tags: 'slow',
}, async () => {
  for (let seed = 0; seed < 30; seed++)
    await inStack(seed, {}, async (stack) => {
      const { post, told } = await openPrometheus(stack, { ignoreLabels: ['replica'] });
      stack.world.faultRate = 0.05;
      const resend = async (times, alert) => {
        for (let time = 0; time < times; time++)
          await Promise.all(['a', 'b'].map((replica) => post(posted({ replica, ...alert })))).then(() =>
            stack.pass(60),
          );
      };
      for (const isResolved of [true, false, true]) {
        const start = Date.now();
        await resend(20, { start });
        await (isResolved ? resend(15, { start, end: Date.now() }) : stack.pass(2400));
      }
      expect([seed, told()]).toEqual([seed, 'ALERT,OK,ALERT,OK,ALERT,OK']);
    });
});

story('with everySeconds, only firings are beats, and their end pages within 5 s', {}, async (stack) => {
  const { admin, posts, pass } = stack;
  const { post } = await openPrometheus(stack, { everySeconds: 60 });
  const heartbeats = () =>
    posts.filter(({ payload }) => payload.alertId === 'prom').map(({ payload }) => payload.state);
  const watchdog = { alertname: 'Watchdog', start: Date.now() };
  for (let beat = 0; beat < 10; beat++) await pass(59).then(() => post(posted(watchdog)));
  await pass(1.5);
  const resolved = posted({ end: Date.now() });
  await post(posted(watchdog)).then(() => pass(30));
  await post(resolved).then(() => pass(29.9));
  expect(heartbeats()).toEqual([]);
  await pass(5);
  expect(heartbeats()).toEqual(['ALERT']);
  expect((await admin.status()).sources).toMatchObject([{ silentSince: expect.any(Date) }]);
  await post(posted(watchdog)).then(() => pass(5));
  expect(heartbeats()).toEqual(['ALERT', 'OK']);
});

story(
  'a source that gains everySeconds has a whole period, and one that loses it is resolved',
  {},
  async (stack) => {
    const { admin, pass } = stack;
    const { told } = await openPrometheus(stack);
    const source = { id: 'prom', format: 'prometheus', to: 'ops' };
    await pass(50).then(() => admin.putSource({ ...source, everySeconds: 60 }));
    await pass(59);
    expect(told()).toBe('');
    await pass(6).then(() => admin.putSource(source));
    await pass(5);
    expect(told()).toBe('ALERT,OK');
  },
);
