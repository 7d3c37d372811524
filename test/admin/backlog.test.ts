import { expect } from 'vitest';
import { story } from '../simulation/story.js';

const notifications = async (admin, eventId) =>
  (await admin.history('a1')).find((event) => event.eventId === eventId).notifications;

story(
  'history shows each one that is held, and what it waits for',
  {},
  async ({ admin, receivers, put, send, pass }) => {
    receivers.answer = ({ title }) =>
      ({ down: 503, refused: 400, paused: { status: 429, retryAfter: 100 } })[title];
    await put('busy');
    await send('down');
    await send('resolve', { event: 'down', state: 'OK' });
    await send('refused');
    await send('paused', { to: 'busy' }).then(() => pass(30));

    const [head, follower] = await notifications(admin, 'down');
    expect(head).toMatchObject({
      outcome: 'waiting',
      waitingFor: 'destination',
      lastErrorMessage: expect.stringContaining('503'),
    });
    expect(follower).toMatchObject({ state: 'OK', outcome: 'waiting', waitingFor: 'earlier', attempts: 0 });
    expect(await notifications(admin, 'refused')).toMatchObject([
      { outcome: 'parked', reason: 'rejected', waitingFor: 'edit' },
    ]);
    const [paused] = await notifications(admin, 'paused');
    expect(paused.waitingFor).toBe('pace');
    expect(Math.round((paused.nextAttemptAt - paused.updatedAt) / 1000)).toBe(100);
    expect(await admin.queueDepth()).toEqual({ ready: 0, inFlight: 3, deadLetters: 0 });

    await pass((head.nextAttemptAt - Date.now()) / 1000 + 2);
    expect((await notifications(admin, 'down'))[0].attempts).toBe(head.attempts + 1);
  },
);

story(
  'discard drops what waits and what is parked, with its feedback, and leaves what comes later',
  {},
  async ({ admin, moods, send, pass, accepted, codes }) => {
    moods.set('ops', 400);
    for (const state of ['ALERT', 'OK']) await send('parked', { state });
    await pass(5);
    moods.set('ops', 503);
    for (const state of ['ALERT', 'OK']) await send('waiting', { state });
    await send('other', { alertId: 'a2' }).then(() => pass(5));

    expect(await admin.discard('ops', { eventId: 'nothing' })).toEqual({ discarded: 0 });
    expect(await admin.discard('ops', { eventId: 'other' })).toEqual({ discarded: 1 });
    expect(await codes('a2')).toEqual([]);
    expect(await admin.discard('ops')).toEqual({ discarded: 4 });
    expect([await codes(), await admin.parked('ops')]).toEqual([[], []]);
    for (const eventId of ['parked', 'waiting'])
      expect(await notifications(admin, eventId)).toMatchObject(
        Array(2).fill({ outcome: 'superseded', discarded: true }),
      );

    moods.clear();
    await send('later', { event: 'waiting' }).then(() => pass(4000));
    expect(accepted()).toEqual(['later']);
    expect(await admin.discard('ops')).toEqual({ discarded: 0 });
  },
);

story('discard says so when no worker confirms it', {}, async ({ world, admin, send, pass }) => {
  await send('page', { to: 'nobody' }).then(() => pass(5));
  world.deliver.isEnabled = false;
  await expect(admin.discard('nobody')).rejects.toMatchObject({
    code: 'unavailable',
    message: expect.stringContaining('did not confirm'),
  });
});

for (const gap of [0, 600])
  story(
    `a destination that is made again ${gap} s after its deletion gets nothing old unasked`,
    {},
    async ({ admin, moods, put, send, pass, accepted, codes }) => {
      moods.set('ops', 404);
      await send('parked').then(() => pass(1));
      moods.set('ops', 503);
      for (const title of ['waiting', 'wanted']) await send(title);
      await pass(30);
      await admin.deleteDestination('ops').then(() => pass(gap));
      moods.clear();
      await put('ops').then(() => pass(5));
      await send('new').then(() => pass(4000));
      expect(accepted()).toEqual(['new']);
      expect(await notifications(admin, 'waiting')).toMatchObject([
        { outcome: 'parked', waitingFor: 'operator' },
      ]);

      for (const eventId of ['parked', 'waiting']) await admin.discard('ops', { eventId });
      await admin.replay('ops').then(() => pass(5));
      expect(accepted()).toEqual(['new', 'wanted']);
      expect(await codes().then(() => codes())).toEqual([]);
    },
  );

story(
  'what was sent to an id before it existed goes out once it is saved',
  {},
  async ({ put, send, pass, accepted }) => {
    await send('early', { to: 'late' }).then(() => pass(600));
    await put('late').then(() => pass(3));
    expect(accepted('late')).toEqual(['early']);
  },
);
