import { expect } from 'vitest';
import { diagnose } from '../../functions/admin/problems.js';
import { SEVERITIES } from '../../functions/contract/api/severity.js';
import { CALLS } from '../../infra/ui/calls.js';
import { story } from '../simulation/story.js';
import { sceneOf } from '../support/scene.js';

const scene = (name, tell) => story(name, { recoverEverySeconds: 86_400 }, (plain) => tell(sceneOf(plain)));
const titlesOf = (events) => events.map(({ notifications }) => notifications.at(-1).title);

scene('a refresh of the page reads no more for twice the alerts and backlogs', async (stack) => {
  const { admin, world, edit, moods, mute, sendMany, pass } = stack;
  await Promise.all([edit('off'), edit('quiet')]);
  await Promise.all([admin.disable('off'), mute(86_400, { destinationId: 'quiet' })]);
  moods.set('ops', { status: 429, headers: { 'retry-after': '3000' } });
  const costs = [];
  for (const round of ['a', 'b']) {
    for (const to of ['ops', 'off', 'quiet']) await sendMany(to === 'off' ? 510 : 210, round + to, { to });
    await pass(60);
    const before = world.tables.used.readUnits;
    await Promise.all([
      CALLS.status(admin, {}),
      CALLS.alerts(admin, { limit: 50 }),
      CALLS.backlog(admin, { id: 'off', limit: 25 }),
    ]);
    costs.push(world.tables.used.readUnits - before);
  }
  expect(costs[1] / costs[0]).toBeLessThan(1.1);

  const all = [];
  do all.push(...(await admin.backlog('off', { limit: 200, after: all.at(-1)?.cursor })));
  while (all.length % 200 === 0);
  expect([all.length, new Set(titlesOf(all)).size]).toEqual([1020, 1020]);
});

scene(
  'status reads no more for a longer journal, and misses nothing that is stored beyond it',
  async (stack) => {
    const { admin, world, send, pass } = stack;
    for (const to of ['!before', 'beyond']) await send(to, { to });
    await pass(10);
    const costs = [];
    for (const _ of [1, 2]) {
      for (let count = 0; count < 400; count++) await admin.enable('ops');
      await pass(60);
      const before = world.tables.used.readUnits;
      const { destinations } = await admin.status();
      costs.push(world.tables.used.readUnits - before);
      expect(destinations.map(({ id }) => id)).toEqual(['ops', '!before', 'beyond']);
    }
    expect(costs[1]).toBeLessThanOrEqual(costs[0]);
  },
);

scene('status stops each count at countUpTo, and a large one hides no small one', async (stack) => {
  const { admin, edit, mute, send, sendMany, pass } = stack;
  await edit('off').then(() => admin.disable('off'));
  for (const alertId of ['a', 'b', 'c']) await mute(600, { match: { alertId } });
  await sendMany(5, 'off', { to: 'off', severity: 'critical' });
  for (const alertId of ['a', 'b']) await sendMany(40, alertId, { alertId, severity: 'critical' });
  await send('lone', { alertId: 'c', severity: 'info' }).then(() => pass(10));
  const { status, problems } = await diagnose(admin, { countUpTo: 3 });
  expect(status.alerts).toEqual({ critical: 3, error: 0, warning: 0, info: 1 });
  expect(status.destinations).toMatchObject([
    { parked: 3 },
    { heldBy: [{ count: 3 }, { count: 3 }, { count: 1 }] },
  ]);
  expect(problems).toEqual(['off is disabled: manual.']);
  await expect(admin.status({ countUpTo: 0 })).rejects.toThrow('countUpTo');
});

scene(
  'a backlog has the most severe and then the oldest first, each with its alert',
  async ({ admin, send, pass }) => {
    await admin.disable('ops').then(() => pass(5));
    for (const age of ['old', 'new'])
      for (const severity of SEVERITIES.toReversed())
        await send(`${severity} ${age}`, { severity, labels: { age } }).then(() => pass(1));
    const backlog = await admin.backlog('ops');
    expect(titlesOf(backlog)).toEqual(
      SEVERITIES.flatMap((severity) => [`${severity} old`, `${severity} new`]),
    );
    const [{ id }] = await admin.alerts({ text: 'critical old' });
    expect(backlog[0]).toMatchObject({
      severity: 'critical',
      alert: { id, alertId: 'a1', labels: { age: 'old' } },
    });
  },
);

scene(
  "a discard of what was shown spares the same event's later page",
  async ({ admin, tell, pass, heard }) => {
    await admin.disable('ops').then(() => pass(5));
    await tell('F shown', { severity: 'warning' });
    const notificationIds = (await admin.parked('ops')).map(({ notificationId }) => notificationId);
    await tell('F worse', { severity: 'critical' });
    await tell('F other', { event: 'other' });
    await expect(admin.discard('ops', { notificationId: notificationIds[0] })).rejects.toThrow(
      'notificationId',
    );
    expect(await admin.discard('ops', { notificationIds: [] })).toEqual({ discarded: 0 });
    expect(await admin.discard('ops', { notificationIds })).toEqual({ discarded: 1 });
    expect(await admin.replay('ops')).toEqual({ replayed: 2, isDisabled: true });
    await pass(5);
    await admin.enable('ops').then(() => pass(30));
    expect(heard().sort()).toEqual(['F other', 'F worse']);
  },
);

scene('noise has each incident and ping in its step', async ({ admin, tell, pass }) => {
  await tell('F before', { event: 'before' });
  const since = Date.now();
  await tell('F one').then(() => tell('R one'));
  await pass(120);
  await tell('F two').then(() => tell('F worse', { event: 'other' }));
  const step = (count) => ({ incidents: count, pings: count });
  expect(await admin.noise({ since, stepSeconds: 60 })).toMatchObject([
    { incidents: 4, steps: [1, 0, 2].map(step) },
  ]);
  await expect(admin.noise({ stepSeconds: 60 })).rejects.toThrow('at most 200 steps');
});
