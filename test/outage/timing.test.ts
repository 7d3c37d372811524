import { expect, test } from 'vitest';
import { sleep } from '../../functions/contract/aws-call.js';
import { parseSettings } from '../../functions/contract/settings.js';
import { AlertpostAdmin, SqsNotificationDispatcher } from '../../functions/index.js';
import { createHandler as createRecover } from '../../functions/recover/handler.js';
import { inVirtualTime } from '../simulation/clock.js';
import { Witness } from '../simulation/witness.js';
import { World } from '../simulation/world.js';
import { job } from '../support/jobs.js';

/** A story in the simulation's world, without its faults, where minutes cost nothing. */
function story(name, settings, tell) {
  test(name, () =>
    inVirtualTime(1, async () => {
      const witness = new Witness();
      const world = new World(parseSettings(settings), witness);
      const { config } = world.process({ isReliable: true });
      const [admin, dispatcher] = [new AlertpostAdmin(config), new SqsNotificationDispatcher(config)];
      const put = (id, rest) =>
        admin.putDestination({ id, service: 'generic', url: `https://${id}.test/`, ...rest });
      await put('ops');
      const posts = [];
      const startedAt = Date.now();
      witness.posted = ({ destination, payload, isAccepted }) =>
        posts.push({
          to: destination,
          title: payload.title,
          isAccepted,
          second: (Date.now() - startedAt) / 1000,
        });
      const pass = async (seconds) => {
        for (const end = Date.now() + seconds * 1000; Date.now() < end; await sleep(250)) world.poll();
      };
      const send = (title, state = 'ALERT', eventId = 'e1', message = {}) =>
        dispatcher.dispatch(job(eventId, state, { message: { title, ...message } }));
      const recover = (getRemainingTimeInMillis = () => 50_000) =>
        createRecover(config)({}, { getRemainingTimeInMillis });
      const accepted = (to = 'ops') =>
        posts.filter((post) => post.isAccepted && post.to === to).map(({ title }) => title);
      await tell({ world, admin, dispatcher, put, posts, pass, send, recover, accepted });
    }),
  );
}

story(
  'an open circuit holds every group without a request, and lets one go first',
  { retryDelaysSeconds: [60] },
  async ({ world, posts, pass, send, accepted }) => {
    world.moods.set('ops', 503);
    for (let index = 0; index < 5; index++) await send('early', 'ALERT', `early${index}`);
    await pass(3);
    for (let index = 0; index < 20; index++) await send('late', 'ALERT', `late${index}`);
    await pass(55);
    expect(posts).toHaveLength(5);
    await pass(50);
    expect(posts).toHaveLength(6);
    world.moods.clear();
    await pass(120);
    expect(accepted()).toHaveLength(25);
  },
);

story(
  'repeats behind a failing head are thinned to the newest, and changes are kept',
  {},
  async ({ world, pass, send, accepted }) => {
    world.moods.set('ops', 503);
    for (const title of ['head', 'repeat 1', 'repeat 2', 'repeat 3']) await send(title);
    for (const title of ['milder', 'milder 2', 'milder 3'])
      await send(title, 'ALERT', 'e1', { severity: 'warning' });
    await send('resolve', 'OK');
    await pass(100);
    world.moods.clear();
    await pass(400);
    expect(accepted()).toEqual(['head', 'repeat 3', 'milder', 'milder 3', 'resolve']);
  },
);

story(
  'a backlog alone thins nothing and exhausts nothing',
  { retryForSeconds: 10 },
  async ({ pass, send, accepted }) => {
    for (const title of ['1', '2', '3']) await send(title);
    await sleep(7_200_000);
    await pass(5);
    expect(accepted()).toEqual(['1', '2', '3']);
  },
);

story(
  'a first pass is delivered though its clock was set back an hour',
  {},
  async ({ pass, send, accepted }) => {
    await send('firing');
    const { now } = Date;
    Date.now = () => now() - 3_600_000;
    const sent = send('resolve', 'OK');
    Date.now = now;
    await sent;
    await pass(5);
    expect(accepted()).toEqual(['firing', 'resolve']);
  },
);

story(
  'a late firing goes to the fallback on time, and the resolve follows it from behind the failing head',
  { retryDelaysSeconds: [300] },
  async ({ world, put, posts, pass, send, accepted }) => {
    await put('backup');
    await put('ops', { fallbackId: 'backup' });
    world.moods.set('ops', 503);
    await send('firing');
    await pass(59);
    expect(accepted('backup')).toEqual([]);
    await pass(5);
    expect(accepted('backup')).toEqual(['firing']);
    await send('resolve', 'OK');
    await pass(65);
    expect(accepted('backup')).toEqual(['firing', 'resolve']);
    expect(posts.filter(({ to }) => to === 'ops')).toHaveLength(1);
  },
);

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

story(
  'a hanging receiver does not hold up the next notification of a group in its batch',
  {},
  async ({ world, dispatcher, put, pass, send, accepted }) => {
    await put('slow');
    world.moods.set('slow', 'hang');
    await dispatcher.dispatch(job('stuck', 'ALERT', { to: 'slow' }));
    await send('firing');
    await pass(0.5);
    await send('resolve', 'OK');
    await pass(4);
    expect(world.running).toBe(1);
    expect(accepted()).toEqual(['firing', 'resolve']);
  },
);
