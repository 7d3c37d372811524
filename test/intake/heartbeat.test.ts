import { expect, test } from 'vitest';
import { httpEvent, intakeOf } from '../simulation/intake.js';
import { inStack } from '../simulation/stack.js';
import { story } from '../simulation/story.js';
import { alert, group } from '../sources/payloads.js';

const SOURCE = { id: 'tick', format: 'heartbeat', to: 'ops' };
const told = ({ posts }) => posts.map(({ payload }) => payload.state);

for (const everySeconds of [10, 60, 7200])
  story(
    `a silence of ${everySeconds} s fires once and within 5 s, from creation too, and a beat resolves it`,
    {},
    async (stack) => {
      const { admin, dispatcher, posts, pass, secondsUntil } = stack;
      const firesOnTime = async () => {
        const count = posts.length;
        const seconds = await secondsUntil(() => posts.length > count, 8000);
        expect(seconds).toBeGreaterThanOrEqual(everySeconds);
        expect(seconds).toBeLessThan(everySeconds + 5);
      };
      const { token } = await admin.putSource({ ...SOURCE, everySeconds });
      await firesOnTime();
      await pass(3 * everySeconds + 600);
      expect(posts).toMatchObject([
        { payload: { title: 'No heartbeat from tick', state: 'ALERT', alertId: 'tick' } },
      ]);
      expect((await admin.status()).sources).toMatchObject([{ silentSince: expect.any(Date) }]);

      expect((await intakeOf(stack).invoke(httpEvent('tick', token, 'anything', 'GET'))).statusCode).toBe(
        202,
      );
      for (let beat = 0; beat < 10; beat++)
        await pass(everySeconds - 1).then(() => dispatcher.heartbeat('tick'));
      expect(told(stack)).toEqual(['ALERT', 'OK']);
      await firesOnTime();
    },
  );

for (const [what, payload] of Object.entries({
  'a resolve': group([alert({ end: 1.8e12 })]),
  "Grafana's test": group([alert({ labels: { alertname: 'TestAlert', instance: 'Grafana' } })]),
  'such a test with other labels': group([alert()], { groupKey: 'ops-0123456789abcdef-1800000000' }),
  'a failed query': group([alert({ labels: { alertname: 'DatasourceError' } })]),
  'missing data': group([alert({ labels: { alertname: 'DatasourceNoData' } })]),
}))
  story(`${what} is no beat, and a firing is`, {}, async (stack) => {
    const post = await intakeOf(stack).open({ ...SOURCE, everySeconds: 60 });
    await stack.pass(50);
    expect(await post(payload)).toMatchObject({ statusCode: 202, body: '{"accepted":0}' });
    await stack.pass(20);
    expect(told(stack)).toEqual(['ALERT']);
    await post(group([...payload.alerts, alert()])).then(() => stack.pass(5));
    expect(told(stack)).toEqual(['ALERT', 'OK']);
  });

story('beats that wait in the queue are no silence', {}, async (stack) => {
  const { admin, dispatcher, world, pass } = stack;
  await admin.putSource({ ...SOURCE, everySeconds: 30 }).then(() => pass(1));
  for (let beat = 0; beat < 40; beat++) {
    world.deliver.isEnabled = beat > 20;
    await dispatcher.heartbeat('tick').then(() => pass(20));
  }
  expect(told(stack)).toEqual([]);
});

story('a lost timer is replaced, and duplicated ones do not add up', {}, async (stack) => {
  const { admin, dispatcher, world, pass } = stack;
  const { timers } = world.queues;
  timers.duplicateRate = 0.5;
  await admin.putSource({ ...SOURCE, everySeconds: 30 });
  for (let beat = 0; beat < 100; beat++) await dispatcher.heartbeat('tick').then(() => pass(10));
  expect(timers.messages.length).toBeLessThan(4);
  for (const timer of timers.messages) timers.drop(timer);
  await pass(400);
  expect(told(stack)).toEqual(['ALERT']);
});

story(
  'a shorter period counts at once, and deleting a silent heartbeat resolves it and ends its timers',
  {},
  async (stack) => {
    const { admin, world, pass } = stack;
    await admin.putSource({ ...SOURCE, everySeconds: 800 }).then(() => pass(5));
    await admin.putSource({ ...SOURCE, everySeconds: 20 }).then(() => pass(20));
    expect(told(stack)).toEqual(['ALERT']);
    await admin.deleteSource('tick').then(() => pass(1000));
    expect([told(stack), world.queues.timers.messages]).toEqual([['ALERT', 'OK'], []]);
  },
);

test('through crashes and throttles, each silence has one firing and one resolve, in order', async () => {
  for (let seed = 0; seed < 30; seed++)
    await inStack(seed, {}, async ({ admin, dispatcher, world, posts, pass }) => {
      await admin.putSource({ ...SOURCE, everySeconds: 60 });
      world.faultRate = 0.05;
      for (let round = 0; round < 3; round++) await pass(900).then(() => dispatcher.heartbeat('tick'));
      await pass(900);
      const firsts = posts.filter((post, index) => post.key !== posts[index - 1]?.key);
      expect([seed, told({ posts: firsts }).join()]).toEqual([seed, 'ALERT,OK,ALERT,OK,ALERT,OK,ALERT']);
    });
});

const isDynamoDb = (_, input) => Boolean(input.TableName ?? input.RequestItems);
const OUTAGES = {
  DynamoDB: isDynamoDb,
  // Of the two functions that read a source, only `intake` does so while `deliver` is idle.
  "the intake's use of DynamoDB": (name, input, world) =>
    isDynamoDb(name, input) && world.deliver.busy.size === 0,
};

for (const [what, isAway] of Object.entries(OUTAGES))
  for (const way of ['the dispatcher', 'HTTP'])
    story(`beats by ${way} give no page when ${what} is away, and their end does`, {}, async (stack) => {
      const { dispatcher, world, posts, pass, secondsUntil } = stack;
      const post = await intakeOf(stack).open({ ...SOURCE, everySeconds: 60 });
      for (let beat = 0; beat < 24; beat++) {
        await pass(25);
        world.refuses = (name, input) => beat >= 4 && beat < 16 && isAway(name, input, world);
        await (way === 'HTTP' ? post('') : dispatcher.heartbeat('tick'));
      }
      expect(told(stack)).toEqual([]);
      expect(await secondsUntil(() => posts.length > 0)).toBeCloseTo(61, -0.7);
    });

story('a silence through an outage of DynamoDB pages a whole period after it', {}, async (stack) => {
  const { admin, world, posts, pass, secondsUntil } = stack;
  await admin.putSource({ ...SOURCE, everySeconds: 60 }).then(() => pass(5));
  world.refuses = isDynamoDb;
  await pass(300);
  world.refuses = () => false;
  const seconds = await secondsUntil(() => posts.length > 0);
  expect(seconds).toBeGreaterThanOrEqual(60);
  expect(seconds).toBeLessThan(95);
});
