import { describe, expect } from 'vitest';
import { encodeListUpdate } from '../../functions/contract/messages/control.js';
import { Sender } from '../../functions/messaging/sender.js';
import { intakeOf } from '../simulation/intake.js';
import { story } from '../simulation/story.js';
import { alert, group } from '../sources/payloads.js';
import { job } from '../support/jobs.js';
import { DAY, numbered, sceneOf } from '../support/scene.js';

const scene = (name, tell, settings = {}) =>
  story(name, settings, (plain) => {
    const stack = sceneOf(plain);
    const titles = async (options) => (await stack.admin.alerts(options)).map(({ title }) => title);
    const only = async (options) => {
      const all = await stack.admin.alerts(options);
      expect(all).toHaveLength(1);
      return stack.admin.alert(all[0].id);
    };
    /** What a piece of work costs in DynamoDB. */
    const cost = async (work) => {
      const before = { ...stack.world.tables.used };
      await work();
      const { used } = stack.world.tables;
      return Object.fromEntries(Object.keys(used).map((key) => [key, used[key] - before[key]]));
    };
    return tell({ ...stack, titles, only, cost });
  });

const NO_RECOVER = { recoverEverySeconds: 86_400 };
const outcomes = ({ told }) => told.map(({ destinationId, outcome }) => `${destinationId} ${outcome}`).sort();

describe('the list', () => {
  scene('has an alert from its firing to its resolve', async ({ admin, tell, only, posts, titles }) => {
    const since = new Date(Date.now());
    const fields = { labels: { host: 'db-1' }, link: 'https://example.com/a', severity: 'warning' };
    await tell('F disk', { ...fields, body: '97%' });
    const firing = await only();
    expect(firing).toMatchObject({ ...fields, eventId: 'e', alertId: 'a1', title: 'F disk', body: '97%' });
    expect(firing).toMatchObject({ state: 'firing', since, sourceId: undefined, heldBy: [] });
    expect(outcomes(firing)).toEqual(['ops delivered']);
    expect(firing.told[0].at - posts[0].at).toBeLessThan(1000);
    expect((await admin.status()).alerts).toEqual({ critical: 0, error: 0, warning: 1, info: 0 });

    await tell('R fine');
    expect(await titles()).toEqual([]);
    const resolved = await only({ state: 'resolved', text: 'FINE db-1' });
    expect(resolved).toMatchObject({ id: firing.id, state: 'resolved', title: 'F disk', told: firing.told });
    expect(resolved.timeline.map(({ kind, state }) => state ?? kind)).toEqual([
      'firing',
      'ALERT',
      'resolved',
      'OK',
    ]);

    await tell('F again');
    expect([await titles(), await titles({ state: 'resolved' })]).toEqual([['F again'], []]);
  });

  scene('has what is muted, parked, unmatched or hanging within five seconds', async (stack) => {
    const { admin, edit, route, moods, mute, say, pass } = stack;
    await Promise.all([edit('quiet'), edit('refusing'), edit('hanging')]);
    await route('r', 'ops', [{ match: { severity: 'info' }, to: 'ops' }]);
    await mute(600, { destinationId: 'quiet' });
    moods.set('refusing', 400).set('hanging', 'hang');
    for (const to of ['quiet', 'refusing', 'hanging', 'r', 'unknown'])
      await say(`F ${to}`, { event: to, to });
    await pass(2);
    const all = Object.fromEntries((await admin.alerts()).map((alert) => [alert.eventId, alert]));
    expect(Object.keys(all).sort()).toEqual(['hanging', 'quiet', 'r', 'refusing', 'unknown']);
    const [{ id }] = await admin.mutes();
    expect(all.quiet.heldBy).toEqual([{ kind: 'mute', id }]);
    expect(all.refusing.heldBy).toEqual([]);
    expect(['quiet', 'refusing', 'r'].map((to) => outcomes(all[to]))).toEqual([
      ['quiet waiting'],
      ['refusing parked'],
      [],
    ]);
    expect((await admin.alert(all.r.id)).timeline.at(-1)).toMatchObject({
      outcome: 'parked',
      lastErrorMessage: 'no rule of the route matches it',
    });
  });

  scene(
    'is in the order of severity and then of age, in pages and filtered',
    async ({ admin, tell, titles }) => {
      await tell('old', { event: 'a', severity: 'warning', labels: { team: 'db' } });
      const middle = Date.now();
      await tell('worst', { event: 'b', labels: { team: 'web' } });
      await tell('new Disk', { event: 'c', severity: 'warning', labels: { team: 'infra', host: 'db-1' } });
      expect(await titles()).toEqual(['worst', 'new Disk', 'old']);
      const first = await admin.alerts({ limit: 2 });
      expect(await titles({ limit: 2, after: first[1].cursor })).toEqual(['old']);
      expect(await titles({ since: middle })).toEqual(['worst', 'new Disk']);
      expect(await titles({ match: { matchers: ['team=~"db|infra"'] } })).toEqual(['new Disk', 'old']);
      expect(await titles({ text: ' DB-1  disk' })).toEqual(['new Disk']);

      await tell('old', { event: 'a', labels: { team: 'db' } });
      expect(await titles()).toEqual(['worst', 'old', 'new Disk']);
      expect((await admin.status()).alerts).toMatchObject({ critical: 2, warning: 1 });
    },
  );

  scene(
    'has one alert for an event that was sent to two destinations, until both are resolved',
    async (stack) => {
      const { edit, tell, only, titles } = stack;
      await edit('pager');
      await tell('F', { severity: 'warning' }).then(() => tell('F', { to: 'pager' }));
      expect(outcomes(await only())).toEqual(['ops delivered', 'pager delivered']);
      await tell('R', { to: 'pager' });
      expect(await only()).toMatchObject({ severity: 'warning' });
      await tell('R');
      expect(await titles()).toEqual([]);
    },
  );

  scene(
    'has no test message, no resolve without a firing, and no firing that came again late',
    async (stack) => {
      const { tell, titles, pass } = stack;
      const times = { startTime: Date.now(), endTime: Date.now() };
      await tell('T', { event: 't' }).then(() => tell('R', { event: 'r' }));
      await tell('F', times).then(() => tell('R'));
      await pass(600).then(() => tell('F', times));
      expect([await titles(), await titles({ state: 'resolved' })]).toEqual([[], ['F']]);
    },
  );

  scene(
    'keeps an alert that goes on firing, and a resolved one for 30 days',
    async ({ world, tell, titles }) => {
      await tell('F', { event: 'over' }).then(() => tell('R', { event: 'over' }));
      const startTime = Date.now();
      for (let days = 0; days < 500; days += 100) {
        await tell('F long', { startTime });
        await world.keepQuiet(100 * DAY * 1000);
      }
      expect([await titles(), await titles({ state: 'resolved' })]).toEqual([['F long'], []]);
    },
  );

  scene("shows a repeat's figures, and finds its new words", async ({ admin, tell, only, titles }) => {
    await tell('CPU 91%', { body: 'one' }).then(() => tell('CPU 99.5%', { body: 'two' }));
    expect(await only()).toMatchObject({
      title: 'CPU 99.5%',
      body: 'two',
      lastHeardAt: new Date(Date.now() - 5000),
    });
    expect(await admin.history(undefined, { title: 'cpu 99' })).toHaveLength(1);
    await tell('CPU melted');
    expect(await titles({ text: 'melted' })).toEqual(['CPU melted']);
  });

  scene('takes the largest job', async ({ dispatcher, pass, only }) => {
    const labels = Object.fromEntries(numbered('label', 5000).map((name) => [name, 'ü']));
    const message = { title: 'ü'.repeat(20_000), body: 'x'.repeat(400_000), labels };
    await dispatcher.dispatch(job('ü'.repeat(50_000), 'ALERT', { message }));
    await pass(5);
    expect(outcomes(await only())).toEqual(['ops delivered']);
  });

  scene('refuses bad options by name', async ({ admin }) => {
    await expect(admin.alerts({ state: 'open' })).rejects.toThrow(/state/);
    await expect(admin.alerts({ since: 'yesterday' })).rejects.toThrow(/since/);
    await expect(admin.alerts({ after: 'junk' })).rejects.toThrow(/after/);
    await expect(admin.alerts({ limit: 0 })).rejects.toThrow(/limit/);
    await expect(admin.alerts({ match: { labels: { team: 'db|infra' } } })).rejects.toThrow(
      'team=~"db|infra"',
    );
    await expect(admin.alert('cpu')).rejects.toMatchObject({ code: 'not_found' });
    await expect(admin.resolve('0'.repeat(16))).rejects.toMatchObject({ code: 'not_found' });
  });

  for (const refused of ['firing#', 'alert#', 'ended#'])
    scene(`holds up no page while ${refused} cannot be written, and catches up`, async (stack) => {
      const { world, tell, heard, titles, pass } = stack;
      const outage = async (title) => {
        world.refuses = (name, input) =>
          /Put|BatchWrite/.test(name) && JSON.stringify(input).includes(refused);
        await tell(title, {}, 1);
        expect(heard().at(-1)).toBe(title);
        world.refuses = () => false;
        await pass(60);
      };
      await outage('F');
      expect(await titles()).toEqual(['F']);
      await outage('R');
      expect([await titles(), await titles({ state: 'resolved' }), heard()]).toEqual([[], ['F'], ['F', 'R']]);
    });
});

scene(
  'no page of an event waits while its list cannot be written, and late words reopen nothing',
  async (stack) => {
    const { world, edit, tell, heard, titles, pass } = stack;
    await edit('pager');
    world.refuses = (name, input) => /Put|BatchWrite/.test(name) && JSON.stringify(input).includes('firing#');
    await tell('F1', { severity: 'warning' }, 2).then(() => tell('F2', {}, 2));
    await tell('F3', { to: 'pager' }, 2).then(() => tell('F4', { event: 'stays' }, 600));
    expect([heard(), heard('pager')]).toEqual([['F1', 'F2', 'F4'], ['F3']]);
    await tell('R1', {}, 1).then(() => tell('R2', { to: 'pager' }, 1));
    world.refuses = () => false;
    await pass(600);
    expect(await titles()).toEqual(['F4']);
  },
);

scene('a firing that overtakes a resolve which the list could not take is a new incident', async (stack) => {
  const { world, admin, tell, only, pass } = stack;
  await tell('F one');
  world.refuses = (name, input) => /Put|BatchWrite/.test(name) && JSON.stringify(input).includes('ended#');
  await tell('R', {}, 100);
  world.refuses = () => false;
  const since = new Date(Date.now());
  await tell('F two').then(() => pass(60));
  expect([(await only()).since, await admin.noise()]).toMatchObject([since, [{ incidents: 2 }]]);
});

scene('a firing that was half listed, and then resolved, is not counted', async (stack) => {
  const { world, admin, tell, pass } = stack;
  world.refuses = (name, input) => /Put|BatchWrite/.test(name) && JSON.stringify(input).includes('alert#');
  await tell('F', {}, 100);
  world.refuses = () => false;
  await tell('R').then(() => pass(60));
  expect((await admin.status()).alerts.critical).toBe(0);
});

scene('an update that changes nothing still puts its alert back into the list', async (stack) => {
  const { world, config, tell, titles, pass } = stack;
  await tell('F');
  const { pk, sk } = world.tables.items('state').find((item) => item.pk.S.startsWith('firing#'));
  world.tables.answer('DeleteItemCommand', { TableName: 'state', Key: { pk, sk } });
  const update = { job: job('e', 'OK'), sequence: '0', sentAt: 0, dispatchedAt: 0, number: 0 };
  await new Sender(config.sqs, config.queueUrl).send(encodeListUpdate(update)).then(() => pass(5));
  expect(await titles()).toEqual(['F']);
});

describe('who was told', () => {
  scene('stays true when a destination becomes none, or ceases to be it or a route', async (stack) => {
    const { admin, edit, route, tell, only } = stack;
    await admin.putDestination({ id: 'void', service: 'none' });
    await route('r', 'ops');
    await tell('F', { to: 'void' }).then(() => tell('F', { to: 'r' }));
    await edit('void').then(() => edit('r'));
    await admin.putDestination({ id: 'ops', service: 'none' });
    expect(outcomes(await only())).toEqual(['ops delivered']);
    expect(await admin.noise()).toMatchObject([{ pings: 1 }]);
  });

  scene('is not one that has taken a warning, while its escalation is parked', async (stack) => {
    const { moods, tell, only } = stack;
    await tell('F', { severity: 'warning' });
    moods.set('ops', 400);
    await tell('F', { severity: 'warning' });
    expect(outcomes(await only())).toEqual(['ops delivered']);
    await tell('F');
    expect(outcomes(await only())).toEqual(['ops parked']);
  });

  scene(
    'includes a fallback that has been removed since, whose mute holds no later incident',
    async (stack) => {
      const { edit, moods, mute, tell, only } = stack;
      await edit('backup').then(() => edit('ops', { fallbackId: 'backup' }));
      moods.set('ops', 404);
      await tell('F').then(() => tell('R'));
      moods.clear();
      await edit('ops');
      expect(outcomes(await only({ state: 'resolved' }))).toContain('backup delivered');
      await mute(600, { destinationId: 'backup' }).then(() => tell('F'));
      expect(await only()).toMatchObject({ heldBy: [], told: [{ destinationId: 'ops' }] });
    },
  );

  scene('has the time at which a late page was taken, also after many repeats', async (stack) => {
    const { moods, tell, pass, only, taken } = stack;
    moods.set('ops', 503);
    await tell('F', {}, 107);
    expect(outcomes(await only())).toEqual(['ops waiting']);
    moods.clear();
    await pass(60);
    for (let repeat = 0; repeat < 20; repeat++) await tell('F');
    const { told, timeline, since } = await only();
    expect(told[0].at - since).toBeGreaterThan(107_000);
    expect(Math.abs(told[0].at - taken('ops')[0].at)).toBeLessThan(1000);
    expect(timeline[1]).toMatchObject({ outcome: 'delivered', dispatchedAt: since, at: told[0].at });
  });

  scene("is neither a route nor none, but a route's target and its fallback", async (stack) => {
    const { admin, edit, route, moods, tell, only } = stack;
    await admin.putDestination({ id: 'void', service: 'none' });
    await edit('backup').then(() => edit('ops', { fallbackId: 'backup' }));
    await route('r', ['ops', 'void']);
    moods.set('ops', 404);
    await tell('F', { to: 'r' });
    const { timeline, ...alert } = await only();
    expect(outcomes(alert)).toEqual(['backup delivered', 'ops parked']);
    expect(
      timeline
        .slice(1)
        .map((one) => `${one.destinationId} ${one.outcome}`)
        .sort(),
    ).toEqual(['backup delivered', 'ops parked', 'void dropped']);
    expect(await admin.noise()).toMatchObject([{ pings: 1 }]);
    await tell('R', { to: 'r' });
    expect(outcomes(await only({ state: 'resolved' }))).toContain('backup delivered');
  });

  scene('is nobody for a new incident whose page is held', async ({ tell, mute, only }) => {
    await tell('F').then(() => tell('R'));
    await mute(600).then(() => tell('F'));
    expect(outcomes(await only())).toEqual(['ops waiting']);
  });
});

describe('a resolve by hand', () => {
  scene('tells all who were told, once, and the next firing opens it again', async (stack) => {
    const { admin, edit, route, vendor, tell, only, heard, titles, pass } = stack;
    await vendor('pager', 'pagerduty');
    await edit('chat').then(() => route('r', ['pager', 'chat']));
    await tell('F', { to: 'r' });
    await route('r', 'ops');
    const { id } = await only();
    await admin.resolve(id, { reason: 'disk replaced' });
    expect(await titles()).toEqual([]);
    await admin.resolve(id).then(() => pass(5));
    expect(stack.taken('chat').map(({ payload }) => payload.state)).toEqual(['ALERT', 'OK']);
    expect(stack.taken('pager').map(({ payload }) => payload.event_action)).toEqual(['trigger', 'resolve']);
    expect(heard('ops')).toEqual([]);
    const { timeline } = await admin.alert(id);
    expect(timeline.find(({ kind }) => kind === 'resolved').reason).toMatch(/by hand.*disk replaced$/);
    expect(await admin.actions()).toMatchObject([
      { action: 'resolve' },
      ...Array(4).fill({ action: 'putDestination' }),
      {},
    ]);

    await tell('F', { to: 'r' });
    expect([await titles(), heard('ops')]).toEqual([['F'], ['F']]);
  });

  scene('leaves an incident open that began after the operator had looked', async (stack) => {
    const { world, admin, tell, only, heard, pass } = stack;
    await tell('F one');
    const { id } = await only();
    world.deliver.isEnabled = false;
    await tell('R').then(() => tell('F two'));
    const resolving = admin.resolve(id);
    await pass(5);
    world.deliver.isEnabled = true;
    await tell('F other', { event: 'other' }).then(() => resolving);
    expect(heard().filter((title) => title !== 'F other')).toEqual(['F one', 'R', 'F two']);
    expect(await admin.alert(id)).toMatchObject({ state: 'firing', title: 'F two' });
  });

  scene('is delivered after a fault that follows its first failed attempt', async (stack) => {
    const { world, admin, moods, tell, only, taken, pass } = stack;
    await tell('F');
    moods.set('ops', 500);
    world.refuses = (name, input) => /Put|BatchWrite/.test(name) && JSON.stringify(input).includes('line#');
    await admin.resolve((await only()).id).then(() => pass(1));
    world.refuses = () => false;
    moods.clear();
    await pass(120);
    expect(taken('ops').map(({ payload }) => payload.state)).toEqual(['ALERT', 'OK']);
  });

  scene("ends a source's alert, which opens again with its next repeat", async (stack) => {
    const { admin, pass, only, posts, titles } = stack;
    const post = await intakeOf(stack).open({ id: 'am', format: 'alertmanager' });
    const payload = group([alert({ start: Date.now() })]);
    await post(payload).then(() => pass(5));
    const { id, sourceId } = await only();
    expect(sourceId).toBe('am');
    await admin.resolve(id).then(() => pass(60));
    expect(await titles()).toEqual([]);
    await post(payload).then(() => pass(5));
    expect(outcomes(await only())).toEqual(['ops delivered']);
    expect(posts.map(({ payload }) => payload.state)).toEqual(['ALERT', 'OK', 'ALERT']);
  });

  scene("reaches a team's destination, and drops a muted firing", async (stack) => {
    const { admin, dispatcher, edit, mute, pass, heard, titles } = stack;
    await edit('ops', { teamId: 'db' });
    const fire = (event) =>
      dispatcher.dispatch(job(event, 'ALERT', { teamId: 'db', message: { title: event } }));
    await fire('told').then(() => pass(5));
    await mute(60)
      .then(() => fire('muted'))
      .then(() => pass(5));
    for (const { id } of await admin.alerts()) await admin.resolve(id);
    await pass(120);
    expect([await titles(), heard()]).toEqual([[], ['told', 'told']]);
  });
});

scene('an incident whose resolve was lost ends when the next begins', async (stack) => {
  const { admin, pass, only } = stack;
  const post = await intakeOf(stack).open({ id: 'am', format: 'alertmanager' });
  await post(group([alert({ start: Date.now() })])).then(() => pass(3600));
  const start = Date.now();
  await post(group([alert({ start })])).then(() => pass(5));
  expect(await only()).toMatchObject({ since: new Date(start) });
  expect(await admin.alerts({ state: 'resolved' })).toEqual([]);
  expect(await admin.noise()).toMatchObject([{ incidents: 2, pings: 2, firingSeconds: 3605 }]);
});

scene('noise counts the incidents, pings and time of each alert in a period', async ({ admin, tell }) => {
  await tell('F', { event: 'long', alertId: 'slow' }, 1000);
  await tell('R', { event: 'long', alertId: 'slow' });
  const since = Date.now();
  for (let flap = 0; flap < 3; flap++) {
    await tell('F', { severity: 'warning' }, 20).then(() => tell('F', { severity: 'warning' }, 20));
    await tell('F', {}, 20).then(() => tell('R'));
  }
  await tell('F', { event: 'open', alertId: 'slow' }, 30);
  const flapping = { alertId: 'a1', incidents: 3, pings: 6, firingSeconds: 180, shortIncidents: 3 };
  expect(await admin.noise()).toEqual([
    flapping,
    { alertId: 'slow', incidents: 2, pings: 2, firingSeconds: 1030, shortIncidents: 0 },
  ]);
  expect(await admin.noise({ since })).toEqual([
    flapping,
    { alertId: 'slow', incidents: 1, pings: 1, firingSeconds: 30, shortIncidents: 0 },
  ]);
});

describe('the cost', () => {
  scene(
    'of an incident is six write units more than that of two repeats, which cost one read and one write each',
    async ({ tell, cost }) => {
      const message = {
        body: '97% of the disk is used',
        labels: { host: 'db-1', team: 'db' },
        link: 'https://example.com/d',
      };
      for (let incident = 0; incident < 12; incident++) {
        const opening = await cost(() => tell('F disk 91%', message));
        expect(await cost(() => tell('F disk 97%', message))).toMatchObject({ writeUnits: 1 });
        const closing = await cost(() => tell('R disk', message));
        expect(opening.writeUnits + closing.writeUnits).toBeLessThanOrEqual(2 + 6);
      }
    },
    NO_RECOVER,
  );

  scene(
    'of a page does not grow with the alerts on record, and nothing scans',
    async ({ world, admin, sendMany, pass, cost }) => {
      const page = () => cost(async () => expect(await admin.alerts({ limit: 50 })).toHaveLength(50));
      await sendMany(100, 'few').then(() => pass(60));
      const few = await page();
      await sendMany(2000, 'many').then(() => pass(60));
      expect((await page()).readUnits).toBeLessThanOrEqual(few.readUnits * 1.1);

      const scanned = [];
      const { answer } = world.tables;
      world.tables.answer = (name, input, ...rest) => {
        if (name === 'ScanCommand' && input.TableName === 'state') scanned.push(input);
        return answer.call(world.tables, name, input, ...rest);
      };
      expect(await admin.alerts({ text: 'few99' })).toHaveLength(1);
      const first = await admin.history(undefined, { title: 'FEW', limit: 60 });
      const rest = await admin.history(undefined, { title: 'FEW', limit: 60, after: first.at(-1).cursor });
      expect(new Set([...first, ...rest].map(({ eventId }) => eventId)).size).toBe(100);
      expect([first.length, rest.length, scanned]).toEqual([60, 40, []]);
    },
    NO_RECOVER,
  );
});
