import { describe, expect } from 'vitest';
import { declare, storesOf } from '../../functions/provision/declare.js';
import { Table } from '../../functions/store/dynamo/table.js';
import { MuteItems } from '../../functions/store/hold/mutes.js';
import { story } from '../simulation/story.js';
import { DAY, headlines, numbered, sceneOf } from '../support/scene.js';

const scene = (name, tell, settings = {}) => story(name, settings, (stack) => tell(sceneOf(stack)));
const secondsTo = (time) => (time - Date.now()) / 1000;
const ALWAYS = [{ times: ['00:00-24:00'] }];

/** A schedule that fits from now until the start of a minute, some minutes on. */
function windowOf(minutes) {
  const until = Date.now() - (Date.now() % 60_000) + minutes * 60_000;
  const [start, end] = [Date.now(), until].map((time) => new Date(time).toISOString().slice(11, 16));
  return { until, schedules: [{ times: [`${start}-${end}`] }] };
}

/** Makes the first write to an item of this kind fail, as when its worker dies there. */
function failOnce({ tables }, kind) {
  const set = tables.writes.set;
  tables.writes.set = function (name, count) {
    if (!name.startsWith(kind)) return set.call(this, name, count);
    tables.writes.set = set;
    throw new Error('the connection was lost');
  };
}

describe('a mute', () => {
  scene('that is planned holds nothing before its start', async ({ admin, tell, pass, heard }) => {
    const from = Date.now() + 600_000;
    const { id } = await admin.mute({ from, until: from + 600_000 });
    await pass(5).then(() => tell('F early', { event: 'early' }));
    expect(await admin.mutes()).toMatchObject([{ id, from: new Date(from) }]);
    await pass(secondsTo(from)).then(() => tell('F'));
    await pass(590);
    expect(heard()).toEqual(['F early']);
    await pass(10);
    expect(heard()).toEqual(['F early', 'F']);
  });

  scene(
    'keeps a firing for longer than a job is kept',
    async ({ mute, tell, pass, heard }) => {
      await mute(23 * DAY).then(() => tell('F'));
      await pass(23 * DAY - 15);
      expect(heard()).toEqual([]);
      await pass(10);
      expect(heard()).toEqual(['F']);
    },
    { recoverEverySeconds: 6 * 3600 },
  );

  scene('says how many firing alerts it fits, and a dry run saves nothing', async ({ admin, put, tell }) => {
    await put('other');
    await tell('F1', { event: 'e1' }).then(() => tell('F2', { event: 'e2', to: 'other' }));
    await tell('F3', { event: 'e3', alertId: 'b1' });
    const options = { match: { alertId: 'a*' }, until: Date.now() + 60_000 };
    expect(await admin.mute({ ...options, dryRun: true })).toEqual({ matching: 2 });
    expect(await admin.mutes()).toEqual([]);
    expect(await admin.mute({ ...options, destinationId: 'other' })).toEqual({
      id: expect.any(String),
      matching: 1,
    });
  });

  scene('of 1,000 that each hold something delays no other page, and ends in time', async (stack) => {
    const { admin, moods, say, tell, pass, heard, statusOf, secondsUntil } = stack;
    const [names, ids] = [numbered('a', 1000), []];
    for (const alertId of names)
      ids.push((await admin.mute({ match: { alertId }, until: Date.now() + 7_200_000 })).id);
    await pass(5);
    await Promise.all(names.map((name) => say(`F ${name}`, { event: name, alertId: name }))).then(() =>
      pass(30),
    );
    expect((await statusOf('ops')).heldBy).toHaveLength(1000);
    // Its retry is the scheduler's to give.
    moods.set('ops', 503);
    await tell('F page', { alertId: 'page' }, 0.5).then(() => moods.clear());
    expect(await secondsUntil(() => heard().length === 1)).toBeLessThan(5);
    for (const index of [0, 555, 999]) {
      await admin.unmute(ids[index]).then(() => pass(5));
      expect(heard().at(-1)).toBe(`F a${index}`);
    }
    expect(heard()).toHaveLength(4);
  });

  scene('whose end woke nobody is ended by recover', async ({ admin, config, mute, tell, pass, heard }) => {
    const [{ id }] = await mute(3600).then(() => admin.mutes());
    await tell('F');
    await new MuteItems(new Table(config.dynamodb, config.healthTable)).remove(id);
    await pass(310);
    expect(heard()).toEqual(['F']);
  });
});

describe('a schedule', () => {
  scene('holds a firing until its end, and says so', async ({ admin, edit, tell, pass, heard, statusOf }) => {
    const { until, schedules } = windowOf(30);
    await edit('backup').then(() => edit('ops', { muteDuring: schedules, fallbackId: 'backup' }));
    await tell('F');
    await tell('F brief', { event: 'brief' }).then(() => tell('R brief', { event: 'brief' }));
    const heldBy = { kind: 'schedule', id: 'ops' };
    expect(await admin.alerts()).toMatchObject([{ heldBy: [heldBy] }]);
    expect((await statusOf('ops')).heldBy).toEqual([{ ...heldBy, count: 1 }]);
    expect((await admin.backlog('ops'))[0].notifications).toMatchObject([
      { waitingFor: 'schedule', heldBy, nextAttemptAt: new Date(until) },
    ]);
    await pass(secondsTo(until) - 1);
    expect(heard()).toEqual([]);
    await pass(6);
    expect([heard(), heard('backup')]).toEqual([['F'], []]);
  });

  scene('holds no resolve of a firing that was sent', async ({ edit, tell, pass, heard }) => {
    await edit('ops', { activeDuring: windowOf(3).schedules });
    await tell('F').then(() => pass(240));
    await tell('F repeat').then(() => tell('R'));
    expect(heard()).toEqual(['F', 'R']);
  });

  const edits = {
    'is taken off the destination': [{ muteDuring: ALWAYS }, {}, ({ put }) => put('ops')],
    'is taken off the rule': [{}, { muteDuring: ALWAYS }, (_, save) => save({})],
    'is overridden by the rule': [{ muteDuring: ALWAYS }, {}, (_, save) => save({ muteDuring: [] })],
    'goes with its route': [{}, { muteDuring: ALWAYS }, ({ admin }) => admin.deleteDestination('r')],
    'goes as its route becomes a webhook': [{}, { muteDuring: ALWAYS }, ({ put }) => put('r')],
  };
  for (const [what, [own, ofRule, change]] of Object.entries(edits))
    scene(`that ${what} releases within five seconds`, async (stack) => {
      const { admin, edit, tell, pass, heard } = stack;
      const save = (options) =>
        admin.putDestination({ id: 'r', service: 'route', rules: [{ to: 'ops', ...options }] });
      await save(ofRule).then(() => edit('ops', own));
      await tell('F', { to: 'r' }, 60);
      expect(heard()).toEqual([]);
      expect((await admin.alerts())[0].heldBy).toEqual([
        { kind: 'schedule', id: ofRule.muteDuring ? 'r' : 'ops' },
      ]);
      await Promise.all([change(stack, save), pass(5)]);
      expect(heard()).toEqual(['F']);
    });

  scene(
    'that a deployment takes off a rule releases within five seconds',
    async ({ config, tell, pass, heard }) => {
      const deploy = (options) => {
        const definition = { id: 'r', service: 'route', rules: [{ to: 'ops', ...options }] };
        const destinations = [{ definition, references: [] }];
        return declare(storesOf(config), {
          destinations,
          sources: [],
          expected: [{ definition: { id: 'ops', service: 'generic' } }],
        }).then(() => pass(5));
      };
      await deploy({ muteDuring: ALWAYS }).then(() => tell('F', { to: 'r' }, 60));
      expect(heard()).toEqual([]);
      await deploy({});
      expect(heard()).toEqual(['F']);
    },
  );

  scene('holds only what every rule and every way holds', async ({ route, tell, heard }) => {
    await route('r', 'ops', [
      { to: 'ops', muteDuring: ALWAYS, continue: true },
      { match: { severity: 'critical' }, to: 'ops' },
    ]);
    await tell('F critical', { to: 'r', event: 'critical' });
    const same = { severity: 'warning', startTime: 1, endTime: 1 };
    await tell('F warning', { to: 'r', ...same });
    expect(heard()).toEqual(['F critical']);
    await tell('F warning', same);
    expect(heard()).toEqual(['F critical', 'F warning']);
  });

  scene(
    'that ends in an outage hands its firing to the retries',
    async ({ edit, moods, tell, pass, heard }) => {
      await edit('ops', { muteDuring: windowOf(3).schedules });
      moods.set('ops', 503);
      await tell('F', {}, 240).then(() => moods.clear());
      await pass(120);
      expect(heard()).toEqual(['F']);
    },
  );
});

describe('holdResolveSeconds', () => {
  const flapping = (name, tell) =>
    scene(name, (stack) => stack.edit('ops', { holdResolveSeconds: 60 }).then(() => tell(stack)));

  flapping('makes one incident of any number of flaps', async ({ admin, tell, pass, heard }) => {
    await tell('F');
    for (let round = 0; round < 40; round++) await tell('R', {}, 20).then(() => tell('F again'));
    await pass(120).then(() => tell('R last', {}, 59));
    expect(heard()).toEqual(['F']);
    expect((await admin.history('a1'))[0].notifications.at(-1).heldBy).toEqual({
      kind: 'holdResolve',
      id: 'ops',
    });
    await pass(6).then(() => tell('F new'));
    expect(heard()).toEqual(['F', 'R last', 'F new']);
  });

  flapping('lets a worse firing through at once, after the resolve', async ({ tell, heard }) => {
    await tell('F', { severity: 'warning' }).then(() => tell('R'));
    await tell('F worse');
    expect(heard()).toEqual(['F', 'R', 'F worse']);
  });

  flapping('is made no longer by resolves that are repeated', async ({ tell, heard }) => {
    await tell('F');
    for (let round = 0; round < 3; round++) await tell('R', {}, 22);
    expect(heard()).toEqual(['F', 'R']);
  });

  flapping('ends when it is taken off', async ({ edit, tell, heard }) => {
    await tell('F').then(() => tell('R'));
    await edit('ops');
    expect(heard()).toEqual(['F', 'R']);
  });

  flapping(
    "does not hold an operator's resolve, also by a route",
    async ({ admin, route, tell, pass, heard }) => {
      await route('r', 'ops').then(() => tell('F', { to: 'r' }));
      await admin.resolve((await admin.alerts())[0].id).then(() => pass(5));
      expect(heard()).toHaveLength(2);
    },
  );

  flapping(
    'hides no firing from an address that has not heard',
    async ({ admin, say, tell, pass, heard }) => {
      await tell('F').then(() => tell('R'));
      await admin.putDestination({
        id: 'ops',
        service: 'generic',
        url: 'https://new.test/',
        holdResolveSeconds: 60,
      });
      await say('F again').then(() => pass(10));
      await tell('R last', {}, 70);
      expect([heard('new').slice(-2), heard().at(-1)[0]]).toEqual([['F again', 'R last'], 'R']);
    },
  );

  flapping('closes the fallback too, once', async ({ edit, moods, tell, pass, heard }) => {
    await edit('backup').then(() => edit('ops', { holdResolveSeconds: 60, fallbackId: 'backup' }));
    moods.set('ops', 503);
    await tell('F', {}, 70).then(() => moods.clear());
    await pass(120).then(() => tell('R'));
    await tell('F again').then(() => tell('R last', {}, 70));
    expect([heard(), heard('backup')]).toEqual(Array(2).fill(['F', 'R last']));
  });

  for (const kind of ['event', 'line'])
    for (const at of [1, 2])
      flapping(`ends in one resolve if step ${at} fails to write its ${kind} item`, async (stack) => {
        const { world, tell, heard } = stack;
        for (const [index, title] of ['F', 'R', 'F again'].entries()) {
          if (index === at) failOnce(world, kind);
          await tell(title, {}, 20);
        }
        expect(world.tables.writes.set).toBe(Map.prototype.set);
        expect(heard().at(-1)[0]).toBe('F');
        await tell('R last', {}, 70);
        expect(heard().filter((title) => title === 'R last')).toEqual(heard().slice(-1));
      });

  scene("goes by the firing's rule, though the resolve is bare", async ({ route, tell, pass, heard }) => {
    await route('r', 'ops', [
      { match: { labels: { team: 'db' } }, to: 'ops', holdResolveSeconds: 60 },
      { to: 'ops' },
    ]);
    await tell('F', { to: 'r', labels: { team: 'db' } }).then(() => tell('R', { to: 'r' }, 55));
    expect(heard()).toEqual(['F']);
    await pass(10);
    expect(heard()).toEqual(['F', 'R']);
  });
});

describe('sendResolved: false', () => {
  const ALWAYS = [{ times: ['00:00-24:00'] }];
  const loudThenQuiet = (rest) => [
    { match: { severity: 'critical' }, to: 'ops' },
    { to: 'ops', sendResolved: false, ...rest },
  ];

  scene('on one rule costs no firing of another rule its resolve', async ({ route, tell, heard }) => {
    await route('r', 'ops', loudThenQuiet());
    const [critical, warning] = [{ to: 'r' }, { to: 'r', severity: 'warning' }];
    for (const [title, options] of [
      ['F1', critical],
      ['F2', warning],
      ['R1', critical],
      ['F3', warning],
      ['R2', critical],
    ])
      await tell(title, options);
    expect(heard()).toEqual(['F1', 'F2', 'R1', 'F3']);
  });

  scene('on the next incident drops no failed resolve', async ({ route, tell, heard, moods, pass }) => {
    await route('r', 'ops', loudThenQuiet({ muteDuring: ALWAYS }));
    await tell('F', { to: 'r' }).then(() => moods.set('ops', 503));
    await tell('R', { to: 'r' }).then(() => tell('F warning', { to: 'r', severity: 'warning' }));
    moods.clear();
    await pass(900);
    expect(heard()).toEqual(['F', 'R']);
  });

  for (const order of [
    ['ops', 'r'],
    ['r', 'ops'],
  ])
    scene(
      `on one way leaves the other its resolve, with ${order[0]} first`,
      async ({ route, tell, heard }) => {
        await route('r', 'ops', [{ to: 'ops', sendResolved: false }]);
        for (const to of order) await tell('F', { startTime: 1, endTime: 1, to });
        for (const to of ['ops', 'r']) await tell('R', { startTime: 1, endTime: 2, to });
        expect(heard()).toEqual(['F', 'R']);
      },
    );

  scene('sends nothing to a former thread, which cannot be edited', async ({ vendor, tell, posts }) => {
    const chat = await vendor('chat', 'googlechat', { sendResolved: false });
    await tell('F', { to: 'chat' }).then(() => chat.edit({ url: 'https://new.test/' }));
    await tell('R', { to: 'chat' }, 60);
    expect(posts.map(({ to }) => to)).toEqual(['chat']);
  });

  scene('makes no request, and closes the incident', async ({ admin, edit, tell, heard }) => {
    await edit('ops', { sendResolved: false });
    for (const title of ['F', 'R', 'F new', 'R']) await tell(title);
    expect([heard(), await admin.alerts(), await admin.backlog('ops')]).toEqual([['F', 'F new'], [], []]);
    expect((await admin.history('a1'))[0].notifications.at(-1)).toMatchObject({ takenBy: 'nobody' });
  });

  scene('edits a message, and posts no reply', async ({ vendor, tell }) => {
    const slack = await vendor('chat', 'slackBot', { sendResolved: false });
    await tell('F', { to: 'chat' }).then(() => tell('R', { to: 'chat' }));
    expect(headlines(slack.messages)).toEqual(['[RESOLVED] R']);
  });

  scene(
    'tells no former address, but a fallback by its own options',
    async ({ edit, moods, tell, heard }) => {
      const options = { sendResolved: false, fallbackId: 'backup' };
      await edit('backup').then(() => edit('ops', options));
      moods.set('ops', 503);
      await tell('F', {}, 70).then(() => moods.clear());
      await edit('ops', { ...options, url: 'https://new.test/' }).then(() => tell('R', {}, 120));
      expect([heard(), heard('new'), heard('backup')]).toEqual([[], ['F'], ['F', 'R']]);
    },
  );
});

scene('a wait is shortened from its start, however many edits came before', async ({ edit, tell, heard }) => {
  await edit('ops', { holdResolveSeconds: 3600 });
  await tell('F').then(() => tell('R', {}, 1000));
  await edit('ops', { holdResolveSeconds: 3600, name: 'Ops' });
  await edit('ops', { holdResolveSeconds: 600 });
  expect(heard()).toEqual(['F', 'R']);
});

scene('an alert that has flapped unheard still shows who was told', async ({ admin, edit, tell }) => {
  await edit('ops', { holdResolveSeconds: 600 });
  for (const title of ['F', 'R', 'F again']) await tell(title);
  expect(await admin.alerts()).toMatchObject([{ told: [{ destinationId: 'ops', outcome: 'delivered' }] }]);
});
