import { describe, expect } from 'vitest';
import { openPrometheus, posted } from '../intake/leases.js';
import { job } from '../support/jobs.js';
import { DAY, numbered } from '../support/scene.js';
import { NODE_DOWN, scene } from './inhibitions.js';

const HELD = [{ kind: 'inhibition', id: 'node-down' }];

/** Never early, and at most five seconds late. */
function expectAfter(seconds, due) {
  expect(seconds).toBeGreaterThan(due - 0.5);
  expect(seconds).toBeLessThan(due + 5);
}

describe('a symptom', () => {
  for (const gap of [-600, -1, 0, 1, 28])
    scene(`is held if its cause comes ${gap} s after it, and goes 30 s after that ends`, async (stack) => {
      const { inhibit, cause, symptom, pass, heard, heldBy, until } = stack;
      await inhibit();
      await Promise.all([
        pass(Math.max(0, gap)).then(() => cause('down')),
        pass(Math.max(0, -gap)).then(() => symptom('slow')),
      ]);
      await pass(7000);
      expect([heard(), await heldBy('slow'), await heldBy('NodeDown')]).toEqual([['down'], HELD, []]);
      await cause('R up');
      expectAfter(await until('slow'), 30);
      expect([heard(), await heldBy('slow')]).toEqual([['down', 'R up', 'slow'], []]);
    });

  for (const gap of [-600, -1, 0, 1, 28])
    scene(`is never heard of if it ends ${gap} s after its cause`, async (stack) => {
      const { inhibit, cause, symptom, pass, heard } = stack;
      await inhibit().then(() => Promise.all([cause('down'), symptom('slow')]));
      await pass(300);
      await Promise.all([
        pass(Math.max(0, -gap)).then(() => cause('R up')),
        pass(Math.max(0, gap)).then(() => symptom('R')),
      ]);
      await pass(600);
      expect(heard()).toEqual(['down', 'R up']);
    });

  for (const waitSeconds of [0, 30, 1200])
    scene(`without a cause goes after a wait of ${waitSeconds} s`, async (stack) => {
      const { inhibit, symptom, secondsUntil, heard } = stack;
      await inhibit({ waitSeconds }).then(() => symptom('slow'));
      expectAfter(await secondsUntil(() => heard().length > 0), waitSeconds);
    });

  scene('is listed as held while it waits, and no repeat prolongs that', async (stack) => {
    const { inhibit, symptom, pass, secondsUntil, heard, heldBy } = stack;
    await inhibit();
    const waiting = secondsUntil(() => heard().length > 0);
    for (let count = 0; count < 40; count++) {
      await symptom('slow', { severity: count % 2 ? 'info' : 'warning' }).then(() => pass(2));
      if (count === 5) expect(await heldBy('slow')).toEqual(HELD);
    }
    expectAfter(await waiting, 30);
  });

  scene(
    'does not wait to escalate or to resolve once it was told, but its next incident does',
    async (stack) => {
      const { inhibit, symptom, until } = stack;
      await inhibit().then(() => symptom('slow', { severity: 'info' }));
      await until('slow').then(() => symptom('slower'));
      expectAfter(await until('slower'), 0);
      await symptom('R');
      expectAfter(await until('R'), 0);
      await symptom('again');
      expectAfter(await until('again'), 30);
    },
  );

  scene('that was told before its cause repeats no more, and is resolved at once', async (stack) => {
    const { inhibit, cause, symptom, pass, until, heard } = stack;
    await inhibit().then(() => symptom('slow'));
    await until('slow').then(() => cause('down'));
    await pass(5).then(() => symptom('repeat'));
    await pass(300).then(() => symptom('R'));
    expectAfter(await until('R'), 0);
    expect(heard()).toEqual(['slow', 'down', 'R']);
  });

  scene('that has had its wait is not dropped for that of its next incident', async (stack) => {
    const { inhibit, symptom, moods, pass, heard } = stack;
    await inhibit().then(() => moods.set('ops', 429));
    await symptom('slow').then(() => pass(40));
    await symptom('R').then(() => pass(1));
    await symptom('again').then(() => pass(5));
    moods.delete('ops');
    await symptom('R again').then(() => pass(900));
    expect(heard()[0]).toBe('slow');
  });

  scene('pages at once when it grows worse than what is held', async (stack) => {
    const { inhibit, cause, symptom, pass, until } = stack;
    await inhibit().then(() => Promise.all([cause('down'), symptom('slow')]));
    await pass(10).then(() => symptom('dead', { severity: 'critical' }));
    expectAfter(await until('dead'), 0);
  });

  scene('waits once on its way through a route, at the start and after its cause', async (stack) => {
    const { inhibit, route, cause, symptom, pass, until } = stack;
    await route('r', 'ops').then(() => inhibit());
    await symptom('alone', { to: 'r', event: 'other' });
    expectAfter(await until('alone'), 30);
    await Promise.all([cause('down', { to: 'r' }), symptom('slow', { to: 'r' })]);
    await pass(300).then(() => cause('R up', { to: 'r' }));
    expectAfter(await until('slow'), 30);
  });

  scene("is held at each destination, wherever its cause went, and is no fallback's", async (stack) => {
    const { inhibit, edit, cause, symptom, pass, until, heard } = stack;
    await edit('backup').then(() => edit('chat', { fallbackId: 'backup' }));
    await edit('pager').then(() => inhibit());
    await Promise.all([cause('down', { to: 'pager' }), symptom('slow'), symptom('slow', { to: 'chat' })]);
    await pass(3600);
    expect([heard(), heard('chat'), heard('backup')]).toEqual([[], [], []]);
    await cause('R up', { to: 'pager' });
    for (const seconds of await Promise.all([until('slow'), until('slow', 'chat')])) expectAfter(seconds, 30);
  });

  scene('stays held while any cause fires, or one comes back within the wait', async (stack) => {
    const { inhibit, cause, symptom, pass, until, heard } = stack;
    await inhibit();
    await Promise.all([cause('down', { event: 'a' }), cause('down', { event: 'b' }), symptom('slow')]);
    for (const event of ['a', 'b']) await pass(100).then(() => cause('R', { event }));
    await pass(20).then(() => cause('down', { event: 'a' }));
    await pass(600);
    expect(heard()).not.toContain('slow');
    await cause('R', { event: 'a' });
    expectAfter(await until('slow'), 30);
  });

  scene('that a mute holds too goes when the last of the two ends', async (stack) => {
    const { inhibit, mute, cause, symptom, pass, until, heard } = stack;
    await inhibit().then(() => mute(305, { match: { alertId: 'Slow' } }));
    await Promise.all([
      cause('down'),
      symptom('slow'),
      cause('down', { node: 'n2' }),
      symptom('other', { node: 'n2', event: 't' }),
    ]);
    await pass(100).then(() => cause('R'));
    expectAfter(await until('slow'), 200);
    await pass(100);
    expect(heard()).not.toContain('other');
    await cause('R', { node: 'n2' });
    expectAfter(await until('other'), 30);
  });

  scene(
    'that waits in the backlog of a chat is held by a later cause, and is in no digest',
    async (stack) => {
      const { inhibit, vendor, edit, cause, symptom, pass, taken } = stack;
      await vendor('chat', 'slack', { rateLimit: { count: 1, perSeconds: 60 } });
      await edit('pager').then(() => inhibit({ waitSeconds: 0 }));
      await Promise.all(numbered('s', 30).map((event) => symptom('slow', { event, to: 'chat' })));
      await pass(5).then(() => cause('down', { to: 'pager' }));
      await pass(5);
      const before = taken('chat').length;
      await pass(600);
      expect(taken('chat')).toHaveLength(before);
      await cause('R', { to: 'pager' }).then(() => pass(600));
      expect(taken('chat').length).toBeGreaterThan(before);
    },
  );
});

describe('a cause', () => {
  scene('holds nothing of another node, team or source', async (stack) => {
    const { inhibit, cause, symptom, dispatcher, pass, heard } = stack;
    const { post } = await openPrometheus(stack);
    await inhibit().then(() => cause('down'));
    await pass(1).then(() => symptom('held'));
    await symptom('node', { event: 'a', node: 'n2' });
    const message = { title: 'team', severity: 'warning', labels: { node: 'n1' } };
    await dispatcher.dispatch(job('b', 'ALERT', { teamId: 'db', message }));
    await post(posted({ node: 'n1', severity: 'warning' })).then(() => pass(60));
    expect(heard().sort()).toEqual([expect.stringContaining('Disk'), 'down', 'node', 'team']);
  });

  scene('holds those of every source if `when` names its own', async (stack) => {
    const { inhibit, symptom, pass, heard, heldBy } = stack;
    const { post } = await openPrometheus(stack);
    await inhibit({ when: { sourceId: 'prom', alertId: 'NodeDown' } });
    await Promise.all([symptom('slow'), post(posted({ alertname: 'NodeDown', node: 'n1' }))]);
    await pass(120);
    expect([heard().length, await heldBy('slow')]).toEqual([1, HELD]);
  });

  scene('inhibits while it is muted', async ({ inhibit, mute, cause, symptom, pass, heard }) => {
    await inhibit().then(() => mute(3600, { match: { alertId: 'NodeDown' } }));
    await Promise.all([cause('down'), symptom('slow')]).then(() => pass(600));
    expect(heard()).toEqual([]);
  });

  scene('that fits both sides is inhibited neither by itself nor by its like', async (stack) => {
    const { inhibit, cause, symptom, pass, heard } = stack;
    await inhibit({ hold: {} });
    await Promise.all([cause('a', { event: 'a' }), cause('b', { event: 'b' }), symptom('slow')]);
    await pass(600);
    expect(heard().sort()).toEqual(['a', 'b']);
  });

  scene('does not hold its own lesser firing at another destination', async (stack) => {
    const { inhibit, edit, symptom, pass, until } = stack;
    await edit('pager').then(() => inhibit({ when: { severity: 'critical' } }));
    await symptom('dead', { severity: 'critical', to: 'pager' }).then(() => pass(60));
    await symptom('slow');
    expectAfter(await until('slow'), 0);
  });

  for (const [how, change] of Object.entries({
    severity: { severity: 'error' },
    node: { labels: { node: 'n2' } },
  }))
    scene(`ends when its ${how} changes`, async ({ inhibit, cause, symptom, pass, until }) => {
      await inhibit({ when: { severity: 'critical' } });
      await Promise.all([cause('down'), symptom('slow')]).then(() => pass(300));
      await cause('changed', change);
      expectAfter(await until('slow'), 30);
    });

  scene('ends when it is resolved by hand', async ({ admin, inhibit, cause, symptom, pass, until }) => {
    await inhibit().then(() => Promise.all([cause('down'), symptom('slow')]));
    await pass(300);
    const [{ id }] = await admin.alerts({ text: 'NodeDown' });
    expectAfter((await Promise.all([until('slow'), admin.resolve(id)]))[0], 30);
  });

  scene('inhibits for a day after it was last heard of, and again once it is', async (stack) => {
    const { inhibit, cause, symptom, pass, until, heard, heldBy } = stack;
    await inhibit().then(() => Promise.all([cause('down'), symptom('slow')]));
    for (let count = 0; count < 4; count++) await pass(0.7 * DAY).then(() => cause('down'));
    await pass(DAY - 60);
    expect(heard()).not.toContain('slow');
    expectAfter(await until('slow'), 60);
    expect(await heldBy('slow')).toEqual([]);
    await cause('down').then(() => pass(5));
    await symptom('later', { event: 't' }).then(() => pass(600));
    expect(heard()).not.toContain('later');
  });

  scene('is found behind many that are out of date', async ({ inhibit, cause, symptom, pass, heard }) => {
    await inhibit();
    await Promise.all(numbered('old', 50).map((event) => cause('down', { event })));
    await pass(2 * DAY).then(() => Promise.all([cause('down'), symptom('slow')]));
    await pass(600);
    expect(heard()).not.toContain('slow');
  });

  for (const [hold, pages] of [
    [{}, 1],
    [{ alertId: '*' }, 1],
    [{ alertId: 'tick' }, 0],
  ])
    scene(`leaves ${pages} page of a heartbeat with the hold ${JSON.stringify(hold)}`, async (stack) => {
      const { admin, inhibit, pass, heard } = stack;
      const { post } = await openPrometheus(stack);
      await inhibit({ when: { sourceId: 'prom' }, hold, equal: [] });
      await post(posted()).then(() =>
        admin.putSource({ id: 'tick', format: 'heartbeat', to: 'ops', everySeconds: 60 }),
      );
      await pass(pages ? 66 : 200);
      expect(heard().filter((title) => title.includes('heartbeat'))).toHaveLength(pages);
    });
});

describe('an inhibition', () => {
  for (const gap of [-600, -0.5, 0, 0.2, 1, 2, 4])
    scene(`counts a cause that fires ${gap} s after it is saved`, async (stack) => {
      const { inhibit, cause, symptom, say, pass, heard, until } = stack;
      // So that the workers have the rules from before.
      const busy = async () => {
        for (const event of numbered('busy', 20)) await say('busy', { event }).then(() => pass(0.2));
      };
      const start = 700;
      await Promise.all([
        pass(start - 1).then(busy),
        pass(start + gap).then(() => cause('down')),
        pass(start).then(() => inhibit()),
      ]);
      await symptom('slow').then(() => pass(600));
      expect(heard()).not.toContain('slow');
      await cause('R');
      expectAfter(await until('slow'), 30);
    });

  for (const isCaused of [true, false])
    scene(
      `that is deleted lets go at once of what ${isCaused ? 'a cause holds' : 'waits'}`,
      async (stack) => {
        const { admin, world, inhibit, cause, symptom, pass, until } = stack;
        await inhibit().then(() => Promise.all([isCaused && cause('down'), symptom('slow')]));
        await pass(10);
        const [seconds] = await Promise.all([until('slow'), admin.deleteInhibition('node-down')]);
        expectAfter(seconds, 0);
        expect(await admin.listInhibitions()).toEqual([]);
        expect(world.logs.filter(({ error }) => error)).toEqual([]);
      },
    );

  scene(
    'that is edited in an incident goes on holding what it fits, and lets go of the rest',
    async (stack) => {
      const { inhibit, cause, symptom, pass, until, heard } = stack;
      await inhibit();
      await Promise.all([cause('down'), symptom('slow'), symptom('note', { event: 't', severity: 'info' })]);
      await pass(300);
      const [seconds] = await Promise.all([
        until('slow'),
        inhibit({ hold: { severity: 'info' }, equal: [], waitSeconds: 90 }),
      ]);
      expectAfter(seconds, 0);
      await pass(600);
      expect(heard()).toEqual(['down', 'slow']);
      await cause('R');
      expectAfter(await until('note'), 90);
    },
  );

  scene('holds on when another that held the same is deleted', async (stack) => {
    const { admin, inhibit, cause, symptom, pass, heard, heldBy } = stack;
    await inhibit({ id: 'a' }).then(() => inhibit());
    await Promise.all([cause('down'), symptom('slow')]).then(() => pass(60));
    expect(await heldBy('slow')).toEqual([{ kind: 'inhibition', id: 'a' }, ...HELD]);
    await admin.deleteInhibition('a').then(() => pass(600));
    expect([heard(), await heldBy('slow')]).toEqual([['down'], HELD]);
  });

  scene('is listed with its defaults, and on record', async ({ admin, inhibit, pass }) => {
    await inhibit({ equal: undefined }).then(() => pass(1));
    expect(await admin.listInhibitions()).toEqual([
      { ...NODE_DOWN, equal: [], waitSeconds: 30, declared: false },
    ]);
    await admin.deleteInhibition('node-down');
    await expect(admin.deleteInhibition('node-down')).rejects.toMatchObject({ code: 'not_found' });
    expect((await admin.actions({ limit: 2 })).map(({ action }) => action)).toEqual([
      'deleteInhibition',
      'putInhibition',
    ]);
  });

  scene('is refused for a bad value by its name, or as one too many', async ({ admin, inhibit }) => {
    for (const [changes, problem] of [
      [{ id: 'a/b' }, 'id: expected'],
      [{ when: { matchers: [] } }, 'when: expected a condition'],
      [{ when: { matchers: ['a=~"("'] } }, 'when.matchers.0'],
      [{ hold: undefined }, 'hold: is required'],
      [{ hold: { severity: 'warn' } }, 'hold.severity'],
      [{ equal: 'node' }, 'equal: expected a list'],
      [{ equal: ['node,env'] }, "equal.0: expected one label's name"],
      [{ equal: numbered('l', 21) }, 'equal: expected at most 20'],
      [{ waitSeconds: -1 }, 'waitSeconds: expected a whole number'],
      [{ waitSeconds: 3601 }, 'waitSeconds: expected a whole number'],
      [{ hold: { alertId: numbered('alert', 300) } }, '2048 bytes'],
      [{ wait: 5 }, '"wait"'],
    ])
      await expect(inhibit(changes)).rejects.toMatchObject({
        code: 'invalid_input',
        message: expect.stringContaining(problem),
      });
    for (const id of numbered('i', 100)) await inhibit({ id });
    await expect(inhibit()).rejects.toThrow('100 inhibitions at most');
    await inhibit({ id: 'i0', waitSeconds: 1 });
    expect(await admin.listInhibitions()).toHaveLength(100);
  });

  scene('costs a job that fits neither side nothing', async ({ world, inhibit, say, pass }) => {
    const cost = async (event) => {
      const requests = [];
      world.refuses = (name, input) => !requests.push(JSON.stringify([name, input]));
      for (const title of ['F', 'F', 'R']) await say(title, { event }).then(() => pass(10));
      return requests.length;
    };
    await cost('warm');
    const without = await cost('a');
    await inhibit().then(() => pass(60));
    expect(await cost('b')).toBe(without);
  });
});

describe('a dead node in Prometheus', () => {
  const alerts = (fields) => [
    ...numbered('pod', 40).map((instance) =>
      posted({ instance, node: 'n1', severity: 'warning', ...fields }),
    ),
    posted({ alertname: 'NodeDown', node: 'n1', severity: 'critical', ...fields }),
  ];

  scene('pages once for its 40 symptoms, without a wait, and for two days', async (stack) => {
    const { admin, inhibit, pass, secondsUntil, posts } = stack;
    const { post, told } = await openPrometheus(stack);
    await inhibit();
    const fields = { start: Date.now(), lease: 4 * 3600 };
    await post(alerts(fields).slice(0, 40)).then(() => pass(15));
    await post(alerts(fields));
    expectAfter(await secondsUntil(() => posts.length > 0), 0);
    for (let hours = 0; hours < 48; hours++) await pass(3600).then(() => post(alerts(fields)));
    expect((await admin.alerts()).flatMap(({ heldBy }) => heldBy)).toHaveLength(40);
    const ended = alerts({ ...fields, end: Date.now() });
    await post(ended.slice(40)).then(() => pass(15));
    await post(ended).then(() => pass(600));
    expect(new Set(posts.map(({ payload }) => payload.eventId)).size).toBe(1);
    expect(told()).toMatch(/^(ALERT,)+OK$/);
  });

  scene('lets its symptoms go when its lease runs out', async (stack) => {
    const { inhibit, pass, secondsUntil, posts } = stack;
    const { post } = await openPrometheus(stack);
    await inhibit();
    await post([...alerts({ lease: 3600 }).slice(0, 40), alerts({ lease: 60 })[40]]).then(() => pass(5));
    await secondsUntil(() => posts.length === 2);
    expect(posts[1].payload.state).toBe('OK');
    expectAfter(await secondsUntil(() => posts.length === 42), 30);
  });
});
