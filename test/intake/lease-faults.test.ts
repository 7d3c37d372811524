import { expect } from 'vitest';
import { story } from '../simulation/story.js';
import { openPrometheus, posted } from './leases.js';

// Leases through crashes, outages, edits and clocks that differ.

const SILENT = 'OK:Its sender fell silent';
const bodies = ({ posts }) => posts.map(({ payload }) => `${payload.state}:${payload.body.slice(0, 22)}`);
/** One worker dies just after the first write to the state table that fits. */
function dieAfter(world, fits) {
  let state = 'waiting';
  world.onOutput = (where, text) => {
    if (state === 'waiting' && where === 'the state table' && fits(text)) state = 'now';
  };
  world.kills = () => {
    if (state !== 'now') return false;
    state = 'done';
    return true;
  };
  return () => state === 'done';
}

story('a replayed batch [renewal, resolve by hand] leaves no incident open for ever', {}, async (stack) => {
  const { world, admin, pass } = stack;
  const { post, told } = await openPrometheus(stack);
  const start = Date.now();
  await post(posted({ start })).then(() => pass(120));
  for (let i = 0; i < 3; i++) await post(posted({ start })).then(() => pass(120));
  const alerts = await admin.alerts();
  world.deliver.isEnabled = false;
  await pass(25);
  await post(posted({ start }));
  await pass(1);
  void admin.resolve(alerts[0].id, { reason: 'fixed' }).catch(() => {});
  await pass(1);
  const died = dieAfter(world, (text) => text.includes('"state":"ended"'));
  world.deliver.isEnabled = true;
  await pass(30);
  const end = Date.now();
  for (let i = 0; i < 8; i++) await post(posted({ start, end })).then(() => pass(120));
  await pass(86_400);
  const after = await admin.alerts();
  expect([died(), told(), after.length]).toEqual([true, 'ALERT,OK', 0]);
});

story(
  'a replayed batch [renewal, resolve] of one replica does not bring its lease back',
  {},
  async (stack) => {
    const { world, pass } = stack;
    const { post, told } = await openPrometheus(stack, { ignoreLabels: ['replica'] });
    const start = Date.now();
    const both = (rest) => post(['a', 'b'].map((replica) => posted({ replica, start, ...rest })));
    for (let i = 0; i < 4; i++) await both().then(() => pass(120));
    world.deliver.isEnabled = false;
    await pass(25);
    await post(posted({ replica: 'a', start })).then(() => pass(15));
    const end = Date.now();
    await post(posted({ replica: 'a', start, end }));
    const died = dieAfter(world, (text) => /"resolves":\{"/.test(text));
    world.deliver.isEnabled = true;
    await pass(10);
    await both({ end });
    const waiting = stack.secondsUntil(() => told() === 'ALERT,OK', 2000);
    for (let i = 0; i < 7; i++) await pass(120).then(() => both({ end }));
    expect([died(), (await waiting) < 60, bodies(stack)]).toEqual([
      true,
      true,
      ['ALERT:97% is used', 'OK:97% is used'],
    ]);
  },
);

story('a replayed batch [firing, resolve] from one request pages once', {}, async (stack) => {
  const { world, pass } = stack;
  const { post, told } = await openPrometheus(stack);
  const [start, end] = [Date.now() - 20_000, Date.now() - 5000];
  world.deliver.isEnabled = false;
  await pass(25);
  await post(posted({ start }), posted({ start, end }));
  const died = dieAfter(world, (text) => /"resolves":\{"/.test(text));
  world.deliver.isEnabled = true;
  for (let i = 0; i < 8; i++) await pass(120).then(() => post(posted({ start, end })));
  await pass(600);
  expect([died(), told()]).toEqual([true, 'ALERT,OK']);
});

for (const aheadMs of [300, 2000, 10_000])
  story(`a resolve from a clock ${aheadMs} ms ahead ends the alert`, {}, async (stack) => {
    const { post } = await openPrometheus(stack);
    const start = Date.now() + aheadMs;
    for (let i = 0; i < 3; i++) await post(posted({ start })).then(() => stack.pass(75));
    const end = Date.now() + aheadMs;
    for (let i = 0; i < 3; i++) await post(posted({ start, end })).then(() => stack.pass(75));
    expect(bodies(stack)).toEqual(['ALERT:97% is used', aheadMs < 1000 ? 'OK:97% is used' : SILENT]);
  });

story('a resolve from a clock that is ahead does not page after a resolve by hand', {}, async (stack) => {
  const { post, told } = await openPrometheus(stack);
  const start = Date.now();
  await post(posted({ start })).then(() => stack.pass(30));
  const alerts = await stack.admin.alerts();
  await stack.admin.resolve(alerts[0].id, { reason: 'fixed' }).then(() => stack.pass(20));
  await post(posted({ start, end: Date.now() + 500 })).then(() => stack.pass(60));
  expect(told()).toBe('ALERT,OK');
});

story(
  'a resolve from a clock that is ahead does not page from the second of two replicas that share a lease',
  {},
  async (stack) => {
    const { post, told } = await openPrometheus(stack);
    const start = Date.now();
    await post(posted({ start })).then(() => stack.pass(120));
    const endA = Date.now();
    await post(posted({ start, end: endA })).then(() => stack.pass(5));
    const endB = Date.now() + 500;
    await post(posted({ start, end: endB })).then(() => stack.pass(115));
    await post(posted({ start, end: endA })).then(() => stack.pass(6));
    await post(posted({ start, end: endB })).then(() => stack.pass(600));
    expect(told()).toBe('ALERT,OK');
  },
);

story('beats that got a 503 because SQS failed are not held against Prometheus', {}, async (stack) => {
  const { world, pass, accepted } = stack;
  const { post } = await openPrometheus(stack, { everySeconds: 300 });
  const start = Date.now();
  const codes = [];
  world.refuses = (name) =>
    name === 'SendMessageBatchCommand' && Date.now() > start + 110_000 && Date.now() < start + 250_000;
  for (let i = 0; i < 6; i++) {
    void post(posted({ start, alertname: 'Watchdog' })).then(({ statusCode }) => codes.push(statusCode));
    await pass(120);
  }
  expect([codes.join(), accepted()]).toEqual(['200,503,503,200,200,200', ['Watchdog: Disk full']]);
});

story('an outage with a short break in it resolves nothing that still fires', {}, async (stack) => {
  const { world, pass } = stack;
  const { post } = await openPrometheus(stack);
  const start = Date.now();
  const within = (from, to) => Date.now() > start + from * 1000 && Date.now() < start + to * 1000;
  // DynamoDB is away, back for 110 s between two resends, and away again.
  world.refuses = () => within(100, 845) || within(955, 1445);
  for (let i = 0; i < 20; i++) await Promise.all([void post(posted({ start })), pass(120)]);
  expect(bodies(stack)).toEqual(['ALERT:97% is used']);
});

story('201 states of one alert cost no other its page', {}, async (stack) => {
  const { post } = await openPrometheus(stack, { ignoreLabels: ['pod'] });
  const pods = Array.from({ length: 201 }, (_, at) => posted({ pod: `p${at}` }));
  const { statusCode } = await post(pods, posted({ alertname: 'Other' }));
  await stack.pass(10);
  expect([statusCode, stack.accepted()]).toEqual([400, expect.arrayContaining(['Other: Disk full'])]);
});

story('a resolve ends an alert without startsAt, if it ends after the incident began', {}, async (stack) => {
  const { post, told } = await openPrometheus(stack);
  const labels = { alertname: 'Script' };
  for (let i = 0; i < 10; i++) await post({ labels }).then(() => stack.pass(30));
  await post({ labels, endsAt: new Date(Date.now() - 60_000).toISOString() }).then(() => stack.pass(60));
  expect(told()).toBe('ALERT,OK');
});

story("a source's new destination hears of what is firing", {}, async (stack) => {
  const { admin, pass, put, accepted } = stack;
  await put('new', { remindSeconds: 0 });
  await admin.putDestination({ id: 'nobody', service: 'none' });
  const { post } = await openPrometheus(stack, { to: 'nobody' });
  const start = Date.now();
  await post(posted({ start })).then(() => pass(60));
  await admin.putSource({ id: 'prom', format: 'prometheus', to: 'new' });
  for (let i = 0; i < 120; i++) await post(posted({ start })).then(() => pass(120));
  expect(accepted('new')).toHaveLength(1);
});

story("one replica's resolve waits for the lease of one that has died", {}, async (stack) => {
  const { post } = await openPrometheus(stack, { ignoreLabels: ['replica'] });
  const start = Date.now();
  await post(['a', 'b'].map((replica) => posted({ replica, start }))).then(() => stack.pass(60));
  const end = Date.now();
  for (let i = 0; i < 8; i++) await post(posted({ replica: 'b', start, end })).then(() => stack.pass(120));
  expect(bodies(stack)).toEqual(['ALERT:97% is used', SILENT]);
});

story('large alerts page, fall silent, and cost no other its page', {}, async (stack) => {
  const { post, told } = await openPrometheus(stack, { manage: true });
  const answers = [];
  for (const size of [290_000, 306_000, 306_500, 306_700, 306_800, 307_000])
    answers.push(
      (await post(posted({ big: 'x'.repeat(size), annotations: { note: 'y'.repeat(15_000) } }))).statusCode,
    );
  answers.push(
    (await post(posted({ big: 'é'.repeat(150_000), annotations: { note: 'é'.repeat(7000) } }))).statusCode,
  );
  answers.push((await post(posted({ annotations: { description: 'z'.repeat(900_000) } }))).statusCode);
  await stack.pass(2000);
  const taken = answers.filter((code) => code === 200).length;
  expect([answers, told(), stack.world.queues.dead.messages.length]).toEqual([
    answers,
    [...Array(taken).fill('ALERT'), ...Array(taken).fill('OK')].join(),
    0,
  ]);
});

story('a firing that is stored after a long outage gets a whole lease', {}, async (stack) => {
  const { world, pass } = stack;
  const { post, told } = await openPrometheus(stack);
  world.refuses = (name) => /Put|BatchWrite/.test(name);
  await post(posted({ start: Date.now() })).then(() => pass(580));
  world.refuses = () => false;
  await pass(235);
  expect(told()).toBe('ALERT');
  await pass(600);
  expect(told()).toBe('ALERT,OK');
});

story('a silence that is resolved by hand and goes on pages again', {}, async (stack) => {
  const { admin, pass } = stack;
  const { told } = await openPrometheus(stack, { everySeconds: 300 });
  await pass(310);
  await admin.resolve((await admin.alerts())[0].id).then(() => pass(290));
  expect(told()).toBe('ALERT,OK');
  await pass(30);
  expect(told()).toBe('ALERT,OK,ALERT');
});

story("a resolve behind late firings, as Prometheus's own queue drains, is heard", {}, async (stack) => {
  const { post, told } = await openPrometheus(stack);
  const start = Date.now();
  await post(posted({ start })).then(() => stack.pass(310));
  for (const lease of [50, 170]) await post(posted({ start, lease }));
  await post(posted({ start, end: start + 300_000 })).then(() => stack.pass(180));
  await post(posted({ start: Date.now() })).then(() => stack.pass(5));
  expect(told()).toBe('ALERT,OK,ALERT');
});
