import { expect } from 'vitest';
import { story } from '../simulation/story.js';

story(
  'probes take turns, and change neither reason nor expiry',
  { retryForSeconds: 1 },
  async ({ world, admin, posts, pass, send, recover }) => {
    world.moods.set('ops', 503);
    await send('a', 'ALERT', 'a');
    await send('b', 'ALERT', 'b');
    await pass(10);
    const held = async () => (await admin.parked('ops')).map(({ reason, expiresAt }) => [reason, expiresAt]);
    const before = await held();
    world.moods.set('ops', 404);
    posts.length = 0;
    for (let run = 0; run < 3; run++) await recover().then(() => pass(10));
    expect(posts.map(({ title }) => title)).toEqual(['a', 'b', 'a']);
    expect(await held()).toEqual(before);
  },
);

story(
  'what was rejected is recovered only once its destination is changed',
  {},
  async ({ world, put, pass, send, recover, accepted }) => {
    world.moods.set('ops', 404);
    await send('firing');
    await pass(5);
    world.moods.clear();
    await recover().then(() => pass(5));
    expect(accepted()).toEqual([]);
    await put('ops');
    await recover().then(() => pass(5));
    expect(accepted()).toEqual(['firing']);
  },
);

story(
  'recover passes no manual disable, and goes on next time from where its time ran out',
  {},
  async ({ admin, pass, send, recover, accepted }) => {
    await admin.disable('ops');
    await pass(1);
    for (let index = 0; index < 9; index++) await send(String(index), 'ALERT', `e${index}`);
    await pass(5);
    await recover().then(() => pass(5));
    expect(accepted()).toEqual([]);
    await admin.enable('ops');
    // Nothing is delivered in between, so only the cursor can keep a run from starting over.
    for (let run = 0; run < 3; run++) {
      let looks = 0;
      await recover(() => (++looks < 3 ? 50_000 : 0));
    }
    await pass(5);
    expect(accepted().sort()).toEqual([...'012345678']);
  },
);

for (const [status, name, expected] of [
  [400, 'a backlog is replayed though one alert is refused again and again', [1, 9]],
  [404, 'a backlog is only probed after a refusal that may be for the whole destination', [1, 2]],
])
  story(name, {}, async ({ world, admin, pass, send, recover, accepted }) => {
    await admin.disable('ops');
    await pass(1);
    for (let index = 0; index < 9; index++) await send('resolve', 'OK', `e${index}`);
    await pass(5);
    await admin.enable('ops');
    world.answer = ({ title }) => (title === 'refused' ? status : 200);
    const delivered = [];
    for (let run = 0; run < 2; run++) {
      await send('refused', 'ALERT', 'refused').then(() => pass(5));
      await recover().then(() => pass(295));
      delivered.push(accepted().length);
    }
    expect(delivered).toEqual(expected);
  });

story(
  'a replay that is still being tried is not queued again',
  { retryDelaysSeconds: [600] },
  async ({ world, admin, pass, send, recover }) => {
    await admin.disable('ops');
    await pass(1);
    await send('poison').then(() => pass(5));
    await admin.enable('ops');
    world.answer = ({ title }) => (title === 'poison' ? 500 : 200);
    for (let run = 0; run < 4; run++) {
      await send('page', 'ALERT', 'healthy').then(() => pass(5));
      await recover().then(() => pass(60));
    }
    expect(world.queues.queue.messages).toHaveLength(1);
  },
);
