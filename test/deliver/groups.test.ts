import { describe, expect } from 'vitest';
import { openPrometheus, posted } from '../intake/leases.js';
import { DAY, numbered } from '../support/scene.js';
import { chatScene, namesIn } from './groups.js';

const ALL = { groupBy: [] };
const WARNING = { severity: 'warning' };
const isFiring = ({ text }) => text.startsWith('[FIRING]');
const actions = ({ taken }, to = 'pager') => taken(to).map(({ payload }) => payload.event_action);
const pings = (kinds) => kinds.filter((kind) => kind !== 'edit');

describe('an alert group', () => {
  chatScene('is one message, from its first member to its last', ALL, async (stack) => {
    const { say, tell, pass, requests, named, chat, secondsUntil } = stack;
    await Promise.all(['F a', 'F b', 'F c'].map((title) => say(title)));
    expect(await secondsUntil(() => requests().length > 0)).toBeLessThan(4);
    expect(named().sort()).toEqual(['a', 'b', 'c']);
    await tell('R a').then(() => tell('R b'));
    expect(requests()).toEqual(['post', 'edit', 'edit']);
    expect(isFiring(chat.messages[0])).toBe(true);
    await tell('R c', {}, 1).then(() => pass(DAY));
    expect(requests().slice(3)).toEqual(['edit', 'reply']);
    expect(chat.messages[0].text).toMatch(/^\[RESOLVED\]/);
  });

  chatScene('shows a new member within 10 s, and announces it at the interval', ALL, async (stack) => {
    const { tell, pass, requests, named } = stack;
    await tell('F a').then(() => tell('F b'));
    expect(requests()).toEqual(['post', 'edit']);
    expect(named()).toEqual(['b', 'a']);
    await pass(280);
    expect(requests()).toHaveLength(2);
    await pass(8);
    expect(requests().slice(2)).toEqual(['edit', 'ping']);
    await pass(DAY);
    expect(requests()).toHaveLength(4);
  });

  chatScene('pings at once for a higher severity, and names the worst first', ALL, async (stack) => {
    const { tell, requests, named } = stack;
    await tell('F a', WARNING).then(() => tell('F b', {}, 2));
    expect(requests()).toEqual(['post', 'edit', 'ping']);
    await tell('F c', WARNING);
    expect(named()).toEqual(['b', 'c', 'a']);
  });

  chatScene('names a member that came and went between two messages', {}, async (stack) => {
    const { vendor, tell, pass, taken } = stack;
    await vendor('hook', 'slack', ALL);
    for (const title of ['F a', 'F b', 'R b']) await tell(title, { to: 'hook' });
    expect(taken('hook')).toHaveLength(1);
    await pass(300);
    expect(taken('hook').map(({ payload }) => namesIn(payload))).toEqual([['a'], ['a', 'b']]);
  });

  chatScene('that is over before its first message still fires, and then resolves', ALL, async (stack) => {
    const { vendor, say, tell, taken } = stack;
    await vendor('pager', 'pagerduty', ALL);
    await say('F a', { to: 'pager' }).then(() => tell('R a', { to: 'pager' }));
    expect(actions(stack)).toEqual(['trigger', 'resolve']);
    expect(taken('pager')[0].payload.payload.summary).toMatch(/^F a/);
  });

  chatScene('without resolves names those that nobody has heard of before it ends', {}, async (stack) => {
    const { vendor, tell, pass, taken } = stack;
    await vendor('hook', 'slack', { ...ALL, sendResolved: false });
    for (const title of ['F a', 'F b', 'R b', 'R a']) await tell(title, { to: 'hook' });
    await pass(600);
    expect(taken('hook').map(({ payload }) => [isFiring(payload), namesIn(payload)])).toEqual([
      [true, ['a']],
      [true, ['b']],
    ]);
  });

  chatScene('is one incident at a pager, and a new one after its end', {}, async (stack) => {
    const { vendor, tell, taken } = stack;
    await vendor('pager', 'pagerduty', ALL);
    for (const title of ['F a', 'F b', 'R a', 'R b', 'F c']) await tell(title, { to: 'pager' });
    expect(actions(stack)).toEqual(['trigger', 'resolve', 'trigger']);
    expect(new Set(taken('pager').map(({ payload }) => payload.dedup_key)).size).toBe(1);
    expect(namesIn(taken('pager')[2].payload)).toEqual(['c']);
  });

  chatScene('is one for each value of its labels, each team and each rule', {}, async (stack) => {
    const { route, say, pass, chat, named, dispatcher } = stack;
    const rules = [
      { match: WARNING, to: 'chat', groupBy: ['zone'] },
      { to: 'chat', groupBy: ['zone'] },
    ];
    await route('by', 'chat', rules);
    const zoned = (name, zone, more) =>
      say(`F ${name}`, { to: 'by', labels: { pod: `pod-${name}.`, zone }, ...more });
    await Promise.all([zoned('a', '1'), zoned('b', '1'), zoned('c', '2'), zoned('d', '1', WARNING)]);
    const message = {
      title: 'F',
      state: 'ALERT',
      startTime: Date.now(),
      endTime: Date.now(),
      labels: { pod: 'pod-e.', zone: '1' },
    };
    await dispatcher.dispatch({
      eventId: 'e',
      teamId: 't',
      channel: { type: 'webhook', webhookId: 'by' },
      message,
    });
    await pass(10);
    expect(chat.messages.map((one) => named(one).sort().join('')).sort()).toEqual(['ab', 'c', 'd', 'e']);
  });

  chatScene('keeps its members when the grouping is changed', ALL, async ({ chat, tell, named }) => {
    await tell('F a').then(() => chat.edit({ groupBy: ['...'] }));
    for (const title of ['F b', 'F a']) await tell(title);
    await chat.edit(ALL);
    for (const title of ['F b', 'R a']) await tell(title);
    const posts = () => chat.messages.filter(({ thread_ts }) => !thread_ts);
    expect(posts().map((one) => [named(one), isFiring(one)])).toEqual([
      [['a'], false],
      [['b'], true],
    ]);
    await tell('R b');
    expect(posts().map(isFiring)).toEqual([false, false]);
  });

  chatScene('takes no second resolve for news', ALL, async ({ tell, requests }) => {
    for (const title of ['F a', 'R a', 'R a']) await tell(title);
    expect(requests()).toEqual(['post', 'edit', 'reply']);
  });

  chatScene('goes by an edit of its interval at once', ALL, async ({ chat, tell, requests }) => {
    await tell('F a').then(() => tell('F b'));
    await chat.edit({ groupIntervalSeconds: 15 });
    expect(pings(requests())).toEqual(['post', 'ping']);
  });

  chatScene(
    "lets an evaluator's repeats edit, and go at the interval where nothing can be edited",
    ALL,
    async (stack) => {
      const { vendor, say, tell, requests } = stack;
      await vendor('hook', 'slack', ALL);
      for (let minute = 0; minute < 8; minute++) await say('F a').then(() => tell('F a', { to: 'hook' }, 60));
      expect(pings(requests())).toEqual(['post']);
      expect(requests('hook')).toHaveLength(2);
    },
  );
});

describe("a member's severity", () => {
  const FOUR_HOURLY = { ...ALL, remindSeconds: 14_400 };

  chatScene('is told if it rises after the worst has gone, where nothing is edited', {}, async (stack) => {
    const { vendor, say, tell, taken } = stack;
    await vendor('hook', 'slack', FOUR_HOURLY);
    await say('F a', { to: 'hook', ...WARNING }).then(() => tell('F b', { to: 'hook' }));
    await tell('R b', { to: 'hook' }, 300).then(() => tell('F a', { to: 'hook' }, 3));
    expect(taken('hook')).toHaveLength(2);
  });

  chatScene("is told at the interval if it rises to the group's", FOUR_HOURLY, async (stack) => {
    const { say, tell, pass, requests, named, chat } = stack;
    await say('F a', WARNING).then(() => tell('F b'));
    await tell('F a');
    expect(pings(requests())).toEqual(['post']);
    await pass(300);
    expect(named(chat.messages[1])).toEqual(['a']);
  });
});

chatScene('a group at a destination that becomes a route goes where its members would', {}, async (stack) => {
  const { vendor, route, say, tell } = stack;
  await vendor('hook', 'slack', ALL).then(() => vendor('pager', 'pagerduty'));
  const of = (team, more) => ({ to: 'hook', labels: { team }, ...WARNING, ...more });
  await say('F a', of('db')).then(() => tell('F b', of('web')));
  await route('hook', '', [{ match: { matchers: ['team="db"'] }, to: 'pager' }]);
  await tell('F a', of('db', { severity: 'critical' }));
  await tell('R a', of('db')).then(() => tell('R b', of('web')));
  expect([actions(stack)[0], actions(stack).at(-1)]).toEqual(['trigger', 'resolve']);
});

chatScene("a group that a job has opened reminds of Prometheus's member", ALL, async (stack) => {
  const { post } = await openPrometheus(stack, { to: 'chat' });
  await stack.tell('F a');
  await post(posted({ lease: DAY })).then(() => stack.pass(400));
  await stack.tell('R a', {}, 5 * 3600);
  expect(pings(stack.requests())).toEqual(['post', 'ping', 'ping']);
});

chatScene('a member whose sender fell silent does not read as well again', {}, async (stack) => {
  const { post } = await openPrometheus(stack, { to: 'chat' });
  await post(posted({ instance: 'a', lease: DAY }), posted({ instance: 'b', lease: 60 }));
  await stack.pass(200);
  expect(JSON.stringify(stack.chat.messages[0])).toContain('its sender fell silent');
});

describe('a hold', () => {
  chatScene(
    "on one of a member's two ways stops no reminder",
    { ...ALL, remindSeconds: 600 },
    async (stack) => {
      const { route, tell, pass, requests } = stack;
      await route('by', 'chat');
      await tell('F a').then(() => tell('F a', { to: 'by' }));
      await route('by', '', [{ to: 'chat', muteDuring: [{ times: ['00:00-24:00'] }] }]).then(() => pass(600));
      expect(pings(requests())).toEqual(['post', 'ping']);
    },
  );

  chatScene('keeps a firing from joining, and lets a member stay', ALL, async (stack) => {
    const { admin, tell, pass, named, chat } = stack;
    await tell('F a');
    const { id } = await admin.mute({ until: Date.now() + DAY * 1000 });
    await pass(5)
      .then(() => tell('F b'))
      .then(() => tell('F a'));
    expect([named(), isFiring(chat.messages[0])]).toEqual([['a'], true]);
    await admin.unmute(id).then(() => pass(15));
    expect(named()).toEqual(['b', 'a']);
  });

  chatScene('on all members stops reminders until its end', { ...ALL, remindSeconds: 600 }, async (stack) => {
    const { admin, tell, pass, requests } = stack;
    await tell('F a', { alertId: 'one' }).then(() => tell('F b', { alertId: 'two' }, 300));
    const mute = (alertId) => admin.mute({ match: { alertId }, until: Date.now() + DAY * 1000 });
    await mute('one').then(() => pass(600));
    expect(pings(requests())).toEqual(['post', 'ping', 'ping']);
    const { id } = await mute('two');
    await pass(7200);
    expect(pings(requests())).toHaveLength(3);
    await admin.unmute(id).then(() => pass(5));
    expect(pings(requests())).toHaveLength(4);
  });

  chatScene(
    "on a member's resolve keeps a flap from the group",
    { ...ALL, holdResolveSeconds: 60 },
    async (stack) => {
      const { tell, pass, requests } = stack;
      for (const title of ['F a', 'R a', 'F a', 'R a']) await tell(title);
      expect(requests()).toEqual(['post']);
      await pass(55);
      expect(requests()).toEqual(['post', 'edit', 'reply']);
    },
  );

  chatScene('that is discarded still ends its member', { ...ALL, holdResolveSeconds: 600 }, async (stack) => {
    const { admin, tell, pass, chat } = stack;
    await tell('F a').then(() => tell('R a'));
    await admin.discard('chat').then(() => pass(5));
    expect(isFiring(chat.messages[0])).toBe(false);
  });
});

describe("a group's failure", () => {
  chatScene('to edit pages no fallback', ALL, async (stack) => {
    const { vendor, chat, moods, say, tell } = stack;
    await vendor('pager', 'pagerduty').then(() => chat.edit({ fallbackId: 'pager' }));
    await say('F a').then(() => tell('F b'));
    moods.set('chat', 503);
    await tell('R b', {}, 120);
    expect(actions(stack)).toEqual([]);
    await tell('F c', {}, 300);
    expect(actions(stack)).toEqual(['trigger']);
  });

  chatScene("shows in its members' feedback, history and alerts, until it is over", ALL, async (stack) => {
    const { admin, moods, say, pass, codes } = stack;
    const told = async () =>
      (await admin.alerts()).map((alert) => alert.told.map(({ outcome }) => outcome).join());
    moods.set('chat', 503);
    await Promise.all([say('F a', { alertId: 'one' }), say('F b', { alertId: 'two' })]).then(() => pass(1));
    expect(await admin.history('one')).toMatchObject([{ notifications: [{ waitingFor: 'group' }] }]);
    await pass(10);
    expect([await codes('one'), await codes('two')]).toEqual([['http_status'], ['http_status']]);
    expect(await admin.history('two')).toMatchObject([
      {
        notifications: [
          { outcome: 'waiting', takenBy: 'group', lastErrorMessage: expect.stringContaining('503') },
        ],
      },
    ]);
    // More than its record has rows for.
    for (let count = 0; count < 10; count++) await say('F a', { alertId: 'one' }).then(() => pass(5));
    expect(await told()).toEqual(['waiting', 'waiting']);
    moods.delete('chat');
    const mendedAt = Date.now();
    await pass(60).then(() => Promise.all([codes('one'), codes('two')]));
    expect([await codes('one'), await codes('two')]).toEqual([[], []]);
    expect(await told()).toEqual(['delivered', 'delivered']);
    for (const alert of await admin.alerts()) expect(+alert.told[0].at).toBeGreaterThan(mendedAt);
  });

  chatScene('sends the group to the fallback, which does not group it again', {}, async (stack) => {
    const { admin, vendor, chat, moods, say, tell, pass, taken } = stack;
    await vendor('pager', 'pagerduty', { groupBy: ['pod'] });
    await chat.edit({ ...ALL, fallbackId: 'pager' });
    moods.set('chat', 503);
    await Promise.all([say('F a'), say('F b')]).then(() => pass(70));
    expect(taken('pager').map(({ payload }) => namesIn(payload).sort())).toEqual([['a', 'b']]);
    const alerts = await admin.alerts();
    expect(alerts).toHaveLength(2);
    expect(alerts[0].told).toMatchObject([
      { destinationId: 'pager', outcome: 'delivered' },
      { destinationId: 'chat', outcome: 'waiting' },
    ]);
    await tell('R a').then(() => tell('R b'));
    expect(actions(stack)).toEqual(['trigger', 'resolve']);
  });

  chatScene(
    'does not lose a ping that an edit has superseded',
    { ...ALL, groupIntervalSeconds: 20 },
    async (stack) => {
      const { moods, tell, pass, requests } = stack;
      await tell('F a');
      moods.set('chat', { status: 429, retryAfter: 60 });
      await tell('F b', {}, 30).then(() => tell('R a'));
      moods.delete('chat');
      await pass(120);
      expect(stack.chat.messages[1].text).toContain('1 new');
      expect(requests()).toEqual(['post', 'edit', 'ping']);
    },
  );
});

describe('a large group', () => {
  chatScene('pings before all have joined, and a change costs as in a small one', {}, async (stack) => {
    const { vendor, world, say, tell, pass, taken, secondsUntil } = stack;
    await vendor('hook', 'slack', { groupBy: ['zone'] });
    const member = (zone) => ({ to: 'hook', labels: { zone } });
    void Promise.all(numbered('F m', 3000).map((title) => say(title, member('large'))));
    expect(await secondsUntil(() => taken('hook').length > 0)).toBeLessThan(8);
    await pass(310);
    expect(taken('hook').map(({ payload }) => payload.text.replaceAll(',', ''))).toEqual([
      expect.not.stringContaining('3000'),
      expect.stringContaining('3000'),
    ]);
    await Promise.all(numbered('F s', 10).map((title) => say(title, member('small')))).then(() => pass(30));
    const writesOf = async (title, zone) => {
      const before = world.tables.used.writeUnits;
      await tell(title, member(zone));
      return world.tables.used.writeUnits - before;
    };
    // The least of several, since the scheduler has runs of its own.
    const least = async (name, zone) => {
      const costs = [];
      for (const title of numbered(`R ${name}`, 5)) costs.push(await writesOf(title, zone));
      return Math.min(...costs);
    };
    expect(await least('m', 'large')).toBe(await least('s', 'small'));
  });
});

describe('by default', () => {
  chatScene(
    "Prometheus's alerts are grouped by name for people, and not for a program",
    {},
    async (stack) => {
      const { route, pass, chat, named, taken } = stack;
      await route('by', ['chat', 'ops']);
      const { post } = await openPrometheus(stack, { to: 'by' });
      const alerts = [
        ['Disk', 'a'],
        ['Disk', 'b'],
        ['Cpu', 'c'],
      ];
      await post(alerts.map(([alertname, pod]) => posted({ alertname, pod: `pod-${pod}.` }))).then(() =>
        pass(5),
      );
      expect(chat.messages.map((one) => named(one).sort().join('')).sort()).toEqual(['ab', 'c']);
      expect(taken('ops')).toHaveLength(3);
    },
  );

  chatScene('jobs are not grouped', {}, async ({ say, pass, requests }) => {
    await Promise.all([say('F a'), say('F b')]).then(() => pass(1.5));
    expect(requests()).toEqual(['post', 'post']);
  });
});
