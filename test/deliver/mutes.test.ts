import { expect } from 'vitest';
import { story } from '../simulation/story.js';
import { DAY } from '../support/harness.js';

const inSeconds = (seconds) => Date.now() + seconds * 1000;
const outcomes = async ({ admin }) =>
  (await admin.history('a1'))[0].notifications.map(({ outcome }) => outcome);

const muting = (name, tell) =>
  story(name, {}, async (stack) => {
    const { admin, put, send, pass } = stack;
    await put('backup');
    await put('ops', { fallbackId: 'backup' });
    await tell({
      ...stack,
      mute: (seconds, rest) =>
        admin.mute({ destinationId: 'ops', until: inSeconds(seconds), ...rest }).finally(() => pass(5)),
      fire: (title = 'firing', rest = {}) => send(title, { event: 'e1', ...rest }).then(() => pass(1)),
      resolve: () => send('resolve', { event: 'e1', state: 'OK' }).then(() => pass(1)),
    });
  });

muting(
  'a muted firing has no feedback, fallback or exhaustion, and goes out when the mute ends',
  async (stack) => {
    const { admin, mute, fire, pass, posts, codes, accepted } = stack;
    const until = inSeconds(7 * DAY);
    await mute(7 * DAY);
    await fire();
    await fire('repeat');
    await pass((until - Date.now()) / 1000 - 1);
    expect([posts, await codes(), await admin.parked('ops')]).toEqual([[], [], []]);
    expect((await admin.history('a1'))[0].notifications[1]).toMatchObject({
      waitingFor: 'mute',
      nextAttemptAt: new Date(until),
    });
    await pass(6);
    expect([accepted(), accepted('backup'), await admin.mutes()]).toEqual([['repeat'], [], []]);
  },
);

muting(
  'unmute sends what is still firing, unless another mute covers it',
  async ({ admin, mute, fire, pass, accepted }) => {
    const [short, long] = [await mute(600), await mute(3600, { match: { alertId: 'a*' } })];
    await fire();
    await admin.unmute(long.id).then(() => pass(60));
    expect(accepted()).toEqual([]);
    await admin.unmute(short.id).then(() => pass(5));
    expect(accepted()).toEqual(['firing']);
  },
);

for (const [what, mutedEvent] of [
  ['a new firing', 'e2'],
  ['a repeat', 'e1'],
])
  muting(`${what} just after an unmute is sent, though the worker last saw the mute`, async (stack) => {
    const { admin, mute, send, pass, accepted } = stack;
    const { id } = await mute(600);
    await send('muted', { event: mutedEvent }).then(() => pass(0.5));
    await admin.unmute(id);
    await send('firing', { event: 'e1' }).then(() => pass(0.3));
    await send('resolve', { event: 'e1', state: 'OK' }).then(() => pass(10));
    expect(accepted().filter((title) => title !== 'muted')).toEqual(['firing', 'resolve']);
  });

muting('incidents that begin and end in a mute are never heard of, however many', async (stack) => {
  const { mute, fire, resolve, pass, posts, accepted } = stack;
  await mute(600);
  for (let round = 0; round < 40; round++) await fire().then(resolve);
  await pass(1000);
  expect(posts).toEqual([]);
  expect(new Set(await outcomes(stack))).toEqual(new Set(['superseded']));
  await fire().then(resolve);
  expect(accepted()).toEqual(['firing', 'resolve']);
});

muting(
  'the resolve of an incident that was heard of is sent, after any number of muted repeats',
  async ({ mute, fire, resolve, accepted }) => {
    await fire();
    await mute(600);
    for (let round = 0; round < 40; round++)
      await fire('repeat', { severity: round % 2 ? 'warning' : 'error' });
    await resolve();
    expect(accepted()).toEqual(['firing', 'resolve']);
  },
);

muting(
  'a mute stops retries, and the resolve still reaches all who may have heard',
  async ({ moods, mute, fire, resolve, pass, posts, accepted }) => {
    moods.set('ops', 503);
    await fire().then(() => pass(70));
    await mute(600);
    const before = posts.length;
    await pass(300);
    expect(posts).toHaveLength(before);
    moods.clear();
    await resolve();
    expect([accepted(), accepted('backup')]).toEqual([['resolve'], ['firing', 'resolve']]);
  },
);

muting(
  'a firing whose attempt left no record counts as heard of',
  async ({ receivers, mute, fire, resolve, pass, posts, accepted }) => {
    receivers.answer = () => (posts.length === 0 ? 'kill' : 200);
    await fire();
    await mute(600).then(() => pass(60));
    await resolve();
    expect(accepted()).toEqual(['resolve']);
  },
);

muting(
  'a firing that was first tried while it was parked counts as heard of',
  async ({ admin, moods, put, mute, send, pass, accepted }) => {
    const to = { to: 'late', event: 'e1' };
    moods.set('late', 'silent');
    await send('firing', to).then(() => pass(5));
    await put('late').then(() => pass(20));
    moods.set('late', 503);
    await send('resolve', { ...to, state: 'OK' }).then(() => pass(5));
    await mute(600, { destinationId: 'late' });
    await send('muted', to).then(() => pass(5));
    moods.clear();
    await pass(20);
    expect(accepted('late').at(-1)).toBe('resolve');
    expect(await admin.parked('late')).toEqual([]);
  },
);

muting('a parked firing is not probed while it is muted', async ({ moods, mute, fire, pass, accepted }) => {
  moods.set('ops', 404);
  await fire();
  await mute(300);
  moods.clear();
  await pass(290);
  expect(accepted()).toEqual([]);
  await pass(10);
  expect(accepted()).toEqual(['firing']);
});

muting(
  'what a mute does not match goes out, and stands for the muted firing before it',
  async ({ mute, fire, send, pass, accepted }) => {
    await mute(60, { match: { severity: 'Warning' } });
    await fire('warning', { severity: 'warning' });
    await fire('info', { severity: 'info' });
    await send('other').then(() => pass(100));
    expect(accepted()).toEqual(['info', 'other']);
  },
);

muting(
  'a mute of every destination covers one that is saved later',
  async ({ mute, put, send, pass, accepted }) => {
    await mute(60, { destinationId: undefined });
    await put('new');
    await send('page', { to: 'new' }).then(() => pass(45));
    expect(accepted('new')).toEqual([]);
    await pass(15);
    expect(accepted('new')).toEqual(['page']);
  },
);

muting(
  'a firing that escalates out of a long mute is as new as any',
  async ({ admin, moods, mute, fire, pass, accepted }) => {
    await mute(4 * 3600, { match: { severity: 'warning' } });
    await fire('warning', { severity: 'warning' }).then(() => pass(7200));
    moods.set('ops', 503);
    await fire('critical').then(() => pass(30));
    expect([accepted('backup'), await admin.parked('ops')]).toEqual([[], []]);
  },
);

muting(
  'when a large mute ends, the critical pages go first',
  async ({ admin, mute, sendMany, pass, accepted }) => {
    const { id } = await mute(600);
    await sendMany(800, 'warning', { severity: 'warning' });
    await sendMany(4, 'critical').then(() => pass(10));
    await admin.unmute(id).then(() => pass(15));
    expect(accepted()).toHaveLength(804);
    expect(accepted().findLastIndex((title) => title.startsWith('critical'))).toBeLessThan(250);
  },
);

story('a bad mute is refused with its cause', {}, async ({ admin }) => {
  const until = inSeconds(60);
  for (const [options, message] of [
    [{ until: inSeconds(-1) }, 'in the past'],
    [{ until: inSeconds(366 * DAY + 1) }, 'within 366 days'],
    [{ from: until, until }, 'until: expected a time after from'],
    [{ from: 'soon', until }, 'from: expected epoch milliseconds'],
    [{ until: 'tomorrow' }, 'until: expected epoch milliseconds'],
    [{ until, match: { host: 'web' } }, 'host'],
    [{ until, match: { alertId: [] } }, 'match.alertId'],
    [{ until, match: { labels: { host: 1 } } }, 'match.labels.host: expected a pattern'],
    [{ until, match: { severity: 'high' } }, 'match.severity: expected critical'],
    [{ until, reason: 'x'.repeat(3000) }, 'the limit is 2048'],
    [{ until, destinationId: 'typo' }, 'no destination "typo"'],
  ])
    await expect(admin.mute(options)).rejects.toThrow(message);
  expect(await admin.mutes()).toEqual([]);
  for (let count = 0; count < 1000; count++) await admin.mute({ until });
  await expect(admin.mute({ until })).rejects.toThrow('1000 mutes already');
});

story('a muted firing of a deleted destination stays discarded', {}, async ({ admin, put, send, pass }) => {
  await admin.mute({ until: Date.now() + 600_000 }).then(() => pass(5));
  await send('page').then(() => pass(5));
  await admin.deleteDestination('ops').then(() => put('ops'));
  await admin.discard('ops').then(() => pass(5));
  expect(await admin.parked('ops')).toEqual([]);
});
