import { expect } from 'vitest';
import { DestinationItems } from '../../functions/store/destination/destinations.js';
import { Table } from '../../functions/store/dynamo/table.js';
import { MuteItems } from '../../functions/store/hold/mutes.js';
import { intakeOf } from '../simulation/intake.js';
import { story } from '../simulation/story.js';
import { alert, group } from '../sources/payloads.js';

async function start({ admin, put, send, pass, posts }, rules) {
  for (const id of ['pager', 'db']) await put(id);
  const route = (next, id = 'r') =>
    admin.putDestination({ id, service: 'route', rules: next }).then(() => pass(5));
  await route(rules);
  return {
    route,
    /** Sends through the route, and gives those who got it. */
    async through(options, title = 'disk') {
      const count = posts.length;
      await send(title, { to: 'r', ...options }).then(() => pass(5));
      return posts
        .slice(count)
        .map(({ to }) => to)
        .sort();
    },
  };
}

const RULES = [
  { match: { severity: 'Critical' }, to: 'pager', continue: true },
  { match: { labels: { team: 'db*' } }, to: ['db', 'pager'] },
  { to: 'ops' },
];

story('the first rule that matches wins unless it says continue, as the preview says', {}, async (stack) => {
  const { through } = await start(stack, RULES);
  for (const [index, [traits, targets]] of [
    [{ severity: 'info' }, ['ops']],
    [{}, ['pager', 'ops']],
    [{ labels: { team: 'dba' } }, ['pager', 'db']],
  ].entries()) {
    expect(await stack.admin.previewRoute('r', traits)).toEqual({ targets });
    expect(await through(traits, `e${index}`)).toEqual(targets.toSorted());
  }
  expect(stack.world.metrics.filter(({ name }) => name === 'Delivered')).toHaveLength(5);
});

story(
  'targets add up until the resolve, which goes to them all whatever the rules and labels say by then',
  {},
  async (stack) => {
    const { through, route } = await start(stack, RULES);
    expect(await through({ severity: 'info' })).toEqual(['ops']);
    expect(await through({ severity: 'info', labels: { team: 'db' } })).toEqual(['db', 'pager']);
    await stack.put('new');
    await route([{ to: 'new' }]);
    expect(await through({ state: 'OK' })).toEqual(['db', 'ops', 'pager']);
    expect([await through({}), await through({ state: 'OK' })]).toEqual([['new'], ['new']]);
  },
);

story(
  'a resolve finds its targets after months, and at what is no longer a route',
  { recoverEverySeconds: 86_400 },
  async (stack) => {
    const { through } = await start(stack, [{ to: ['pager', 'db'] }]);
    await through({});
    await stack.pass(90 * 86_400);
    await stack.put('r').then(() => stack.pass(5));
    expect(await through({ state: 'OK' })).toEqual(['db', 'pager', 'r']);
  },
);

story('the preview names a target that would park a job for its team', {}, async (stack) => {
  await stack.put('theirs', { teamId: 't' });
  await start(stack, [{ to: ['theirs', 'ops'] }]);
  const targets = ['theirs', 'ops'];
  expect(await stack.admin.previewRoute('r')).toEqual({ targets, wrongTeam: ['theirs'] });
  expect(await stack.admin.previewRoute('r', { teamId: 't' })).toEqual({ targets });
});

story(
  'a target that got a firing just before a crash gets the resolve, although the rules have changed',
  {},
  async (stack) => {
    const { through, route } = await start(stack, [{ to: 'pager' }]);
    let isCopyQueued = false;
    stack.world.onOutput = (where, text) => {
      if (where !== 'a queue' || !text.includes('routedBy')) return;
      isCopyQueued = true;
      stack.world.onOutput = () => {};
    };
    stack.world.kills = () => {
      const dies = isCopyQueued;
      isCopyQueued = false;
      return dies;
    };
    expect(await through({})).toEqual(['pager']);
    await route([{ to: 'db' }]).then(() => stack.pass(60));
    expect(await through({ state: 'OK' })).toEqual(['db', 'pager']);
  },
);

story('a target that hangs holds up no other', {}, async (stack) => {
  const { through } = await start(stack, [{ to: ['pager', 'ops'] }]);
  stack.moods.set('pager', 'hang');
  await through({});
  expect(await through({ state: 'OK' })).toEqual(['ops']);
});

story(
  "a job that matches nothing is parked, shows on its alert, harms no route's health, and goes once a rule takes it",
  {},
  async (stack) => {
    const { admin, dispatcher, accepted } = stack;
    const { through, route } = await start(stack, [{ match: { severity: 'info' }, to: 'ops' }]);
    expect(await through({})).toEqual([]);
    expect(await dispatcher.drainDeliveryFailures('a1')).toMatchObject([
      { code: 'unknown_destination', message: expect.stringContaining('no rule') },
    ]);
    expect([await admin.parked('r'), await admin.health('r')]).toMatchObject([
      [{ reason: 'rejected' }],
      { status: 'healthy' },
    ]);
    await route([{ to: 'ops' }]);
    expect([accepted(), await admin.parked('r')]).toEqual([['disk'], []]);
  },
);

story("two routes' copies of one event share a record, and its fallback", {}, async (stack) => {
  const { admin, put, moods, accepted, pass } = stack;
  const { through, route } = await start(stack, [{ to: 'ops' }]);
  await route([{ to: 'ops' }], 'r2');
  await put('ops', { fallbackId: 'pager', fallbackAfterSeconds: 1 });
  moods.set('ops', 503);
  await through({ event: 'e' }, 'one');
  await through({ event: 'e', to: 'r2' }, 'two');
  moods.clear();
  await pass(30);
  expect([accepted().sort(), accepted('pager')]).toEqual(Array(2).fill(['one', 'two']));
  const shown = (await admin.history('a1')).map(
    ({ destinationId, routedBy = '-', fallbackFor = '-' }) => `${destinationId} ${routedBy} ${fallbackFor}`,
  );
  expect(shown.sort()).toEqual(['ops r2 -', 'pager r ops', 'r - -', 'r2 - -']);
});

story("a source's alert goes through a route, in its team", {}, async (stack) => {
  const { admin, put, posts, pass } = stack;
  await put('db', { teamId: 't' });
  await admin.putDestination({
    id: 'r',
    service: 'route',
    teamId: 't',
    rules: [{ match: { alertId: 'Disk*' }, to: 'db' }],
  });
  const post = await intakeOf(stack).open({ id: 's', format: 'alertmanager', to: 'r' });
  await pass(2);
  await post(group([alert()])).then(() => pass(5));
  expect(posts).toMatchObject([{ to: 'db' }]);
});

story(
  'what a route, a source or a fallback names must exist, is no route, and cannot be deleted',
  {},
  async (stack) => {
    const { admin, put } = stack;
    const { route } = await start(stack, RULES);
    await put('db', { fallbackId: 'pager' });
    await admin.putSource({ id: 's', format: 'jobs', to: 'pager' });
    await admin.putSource({ id: 'am', format: 'alertmanager', to: 'db' });
    await put('theirs', { teamId: 't2' });
    for (const [change, words] of [
      [() => route([{ to: 'none' }]), 'rules: there is no destination "none"'],
      [() => route([{ to: 'r' }]), 'cannot name itself'],
      [() => route([{ to: 'r' }], 'r2'), '"r" is a route'],
      [() => route([{ to: 'pager' }], 'ops'), 'a target of the route "r", and so cannot be a route'],
      [() => route([]), 'rules: '],
      [() => put('db', { teamId: 't' }), 'teamId: it is the destination of the source "am"'],
      [() => route([{ match: { severity: 'warn' }, to: 'ops' }]), 'match.severity: expected critical'],
      [() => put('ops', { fallbackId: 'r' }), 'cannot be a fallback'],
      [
        () => admin.putDestination({ id: 'r', service: 'route', rules: RULES, fallbackId: 'ops' }),
        'does not apply to a route',
      ],
      [() => admin.putSource({ id: 's', format: 'jobs', to: 'none' }), 'to: there is no destination "none"'],
      [() => admin.putSource({ id: 's', format: 'jobs', to: 'theirs', teamId: 't1' }), 'another team'],
      [() => admin.putSource({ id: 's', format: 'heartbeat', to: 'ops', everySeconds: 9 }), 'everySeconds'],
      [() => admin.putSource({ id: 's', format: 'cloudwatch', to: 'ops' }), 'addCloudWatchAlarms'],
      [() => admin.testDestination('r'), 'is a route'],
      [
        () => admin.deleteDestination('pager'),
        'the fallback of "db" and a target of the route "r" and the destination of the source "s"',
      ],
    ])
      await expect(change()).rejects.toThrow(words);
  },
);

story('one that is refused while its destination becomes a route follows the rules', {}, async (stack) => {
  const { admin, moods, put, send, pass, accepted } = stack;
  await put('pager');
  moods.set('ops', { status: 404, tookMs: 5000 });
  await send('page').then(() => pass(1));
  await admin.putDestination({ id: 'ops', service: 'route', rules: [{ to: ['pager'] }] });
  await pass(30);
  expect(accepted('pager')).toEqual(['page']);
});

story('a rule takes matchers, and a source', {}, async (stack) => {
  const { through } = await start(stack, [
    { match: { sourceId: 'prom' }, to: 'pager' },
    { match: { matchers: ['team=~"db|infra"', 'env!="dev"'] }, to: 'db' },
    { to: 'ops' },
  ]);
  expect(await through({ labels: { team: 'infra' } }, 'one')).toEqual(['db']);
  expect(await through({ labels: { team: 'infra', env: 'dev' } }, 'two')).toEqual(['ops']);
  const post = await intakeOf(stack).open({ id: 'prom', format: 'alertmanager', to: 'r' });
  await post(group([alert()])).then(() => stack.pass(5));
  expect(stack.accepted('pager')).toHaveLength(1);
});

story(
  'a rule or a mute with a matcher for a label is refused, but one that is stored works as it did',
  {},
  async (stack) => {
    const { admin, config, pass } = stack;
    const { through, route } = await start(stack, RULES);
    const match = { labels: { team: 'db|infra' } };
    const rules = [{ match, to: 'db' }, { to: 'ops' }];
    await expect(route(rules)).rejects.toThrow(
      'rules.0.match.labels.team: in a pattern, | does not mean "or"',
    );
    await expect(admin.mute({ match, until: Date.now() + 60_000 })).rejects.toThrow('team=~"db|infra"');

    const items = new DestinationItems(new Table(config.dynamodb, config.destinationsTable));
    await items.put({ definition: { id: 'r', service: 'route', rules } }, await items.get('r'));
    await pass(5);
    expect(await through({ labels: { team: 'db|infra' } }, 'one')).toEqual(['db']);
    expect(await through({ labels: { team: 'db' } }, 'two')).toEqual(['ops']);
    expect((await admin.getDestination('r')).rules).toEqual(rules);

    const mutes = [{ id: 'old', match, until: Date.now() + 600_000, createdAt: Date.now() }];
    await new MuteItems(new Table(config.dynamodb, config.healthTable)).first.set({ mutes });
    await route(RULES);
    expect(await admin.mutes()).toMatchObject([{ id: 'old', match }]);
    expect(await through({ labels: { team: 'db|infra' } }, 'three')).toEqual([]);
  },
);
