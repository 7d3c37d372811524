import { expect, test } from 'vitest';
import { inStack } from '../simulation/stack.js';
import { story } from '../simulation/story.js';

/** What the tables were asked for while `work` ran. */
async function metered({ world: { tables } }, work) {
  const before = { ...tables.used };
  tables.writes.clear();
  await work();
  const used = Object.fromEntries(
    Object.entries(tables.used).map(([name, value]) => [name, value - before[name]]),
  );
  return { ...used, hottest: Math.max(0, ...tables.writes.values()) };
}

const costsWith = (held) =>
  inStack(1, {}, async (stack) => {
    const { moods, send, sendMany, pass, codes } = stack;
    moods.set('ops', 404);
    const storm = await metered(stack, () => sendMany(held, 'page').then(() => pass(120)));
    return {
      storm,
      probes: await metered(stack, () => pass(290)),
      failure: await metered(stack, () => send('one more').then(() => pass(0.6))),
      drain: await metered(stack, async () => expect(await codes()).toHaveLength(5)),
    };
  });

test('a probe, a failure and a drain cost the same with 200 or 4,000 held, and no item is written for each', {
  tags: 'slow',
}, async () => {
  const [few, many] = [await costsWith(200), await costsWith(4000)];
  expect(many.probes.readUnits).toBeLessThanOrEqual(few.probes.readUnits * 1.2);
  expect(many.probes.writeUnits).toBeLessThanOrEqual(few.probes.writeUnits * 1.2);
  expect(many.failure.writeUnits).toBeLessThanOrEqual(few.failure.writeUnits + 3);
  expect(many.drain.readUnits).toBeLessThanOrEqual(12);
  expect(many.storm.hottest).toBeLessThan(4000 / 2);
});

// Commit 7b66bf8's figures: for each batch one read of the records and the health, a read of the
// destination unless it is cached, and one write for each notification. The first page of mutes shares that read,
// as do the inhibitions unless they are cached.
story(
  'a healthy repeat costs three requests alone, and little more than its write in a batch',
  {},
  async (stack) => {
    const { send, sendMany, pass } = stack;
    for (let index = 0; index < 12; index++)
      await send('repeat', { event: 'e'.repeat(36), severity: 'warning' }).then(() => pass(10));
    const alone = await metered(stack, () =>
      send('repeat', { event: 'e'.repeat(36), severity: 'warning' }).then(() => pass(10)),
    );
    expect(alone).toMatchObject({ requests: 3, readUnits: 3.5, writeUnits: 1 });
    await sendMany(10, 'page').then(() => pass(10));
    const batch = await metered(stack, () => sendMany(10, 'page').then(() => pass(1)));
    expect(batch).toMatchObject({ requests: 12, readUnits: 12.5, writeUnits: 10 });
    const next = await metered(stack, () => sendMany(10, 'page').then(() => pass(1)));
    expect(next).toMatchObject({ requests: 11, readUnits: 11, writeUnits: 10 });
    // A new incident is also listed, and its ping counted.
    const opening = await metered(stack, () => sendMany(10, 'new').then(() => pass(1)));
    expect(opening).toMatchObject({ writeUnits: 10 + 30 });
  },
);

story(
  'an incident at a plain destination pays for the list of alerts, and for no group or hold',
  {},
  async (stack) => {
    const { world, send, pass } = stack;
    let messages = 0;
    world.onOutput = (where) => {
      if (where === 'a queue') messages++;
    };
    await pass(60);
    const costs = [];
    for (const state of ['ALERT', 'ALERT', 'OK']) {
      costs.push(await metered(stack, () => send('cpu', { state }).then(() => pass(2))));
      await pass(5);
    }
    // The list is a read and three writes. The rules share the batch's read, for a unit.
    const listed = { requests: 3 + 4, readUnits: 4.5, writeUnits: 4 };
    expect(costs).toMatchObject([listed, { requests: 3, readUnits: 3.5, writeUnits: 1 }, listed]);
    expect(messages).toBe(3);
  },
);

story("an alert group's timer is not reported as waiting, which would bill a metric", {}, async (stack) => {
  const { world, put, send, pass, accepted } = stack;
  await put('ops', { groupBy: [] });
  await send('cpu').then(() => pass(900));
  expect(accepted()).toHaveLength(1);
  expect(world.metrics.map(({ name }) => name)).not.toContain('Waiting');
});

test("writes no event's record for a probe that fails as the last one did", () =>
  inStack(1, {}, async ({ world, moods, sendMany, pass }) => {
    moods.set('ops', 503);
    await sendMany(3, 'page');
    await pass(60);
    world.tables.writes.clear();
    await pass(120);
    const kinds = [...world.tables.writes.keys()].map((name) => name.split('#')[0]);
    expect(kinds).toContain('line');
    expect(kinds).not.toContain('event');
  }));
