import { describe, expect } from 'vitest';
import { sleep } from '../../functions/util/timers.js';
import { chatScene } from '../deliver/groups.js';
import { intakeOf } from '../simulation/intake.js';
import { numbered } from '../support/scene.js';
import { payloads } from './group-payloads.js';

const ALL = { groupBy: [] };
const WARNING = { severity: 'warning' };
const pings = (kinds) => kinds.filter((kind) => kind !== 'edit');
const actions = ({ taken }) => taken('pager').map(({ payload }) => payload.event_action);

async function open(stack, to = 'chat', mild = '') {
  const post = await intakeOf(stack).open({ id: 'am', format: 'alertmanager', to });
  const payloadOf = payloads(mild);
  return (names, fields, seconds = 10) => post(payloadOf(names, fields)).then(() => stack.pass(seconds));
}
const atPager = (stack, options, mild) =>
  stack.vendor('pager', 'pagerduty', options).then(() => open(stack, 'pager', mild));

describe('a group', () => {
  const [zero, one] = [{ externalURL: 'http://am-0:9093' }, { externalURL: 'http://am-1:9093' }];
  const CUT = { truncatedAlerts: 1 };

  for (const [name, first, then] of [
    ['the same sender', zero, zero],
    ['the other replica', zero, one],
    ['a truncated payload', {}, CUT],
  ]) {
    chatScene(`${name} brings back a member that was left out`, {}, async (stack) => {
      const post = await atPager(stack);
      await post('ab', first, 300).then(() => post('B', first, 300));
      await post('a', then, 1800);
      expect(actions(stack)).toEqual(['trigger', 'resolve', 'trigger']);
    });
    chatScene(`${name} keeps the group open for a member that is back`, {}, async (stack) => {
      const post = await atPager(stack);
      await post('ab', first, 300).then(() => post('b', first, 300));
      await post('ab', then, 300).then(() => post('aB', then, 300));
      expect(actions(stack)).not.toContain('resolve');
    });
  }

  chatScene(
    'a member that came in a truncated payload leaves when a whole one lacks it',
    {},
    async (stack) => {
      const post = await atPager(stack);
      await post('ab', CUT, 300).then(() => post('b', {}, 300));
      await post('B', {}, 86_400);
      expect(actions(stack).at(-1)).toBe('resolve');
    },
  );

  chatScene("a higher severity in a sender's group does not wait for groupWaitSeconds", {}, async (stack) => {
    const post = await atPager(stack, { groupWaitSeconds: 120 }, 'a');
    await post('a', {}, 300).then(() => post('ab', {}, 0));
    expect(await stack.secondsUntil(() => actions(stack).length > 1)).toBeLessThan(10);
  });

  chatScene('a new member long after the last ping does not wait behind a repeat', ALL, async (stack) => {
    for (let minute = 0; minute < 16; minute++) await stack.tell('F a', {}, 60);
    expect(pings(stack.requests())).toEqual(['post']);
    await stack.say('F b');
    expect(await stack.secondsUntil(() => pings(stack.requests()).length > 1)).toBeLessThan(10);
  });

  const withFallback = (stack) =>
    stack.vendor('pager', 'pagerduty').then(() => stack.chat.edit({ fallbackId: 'pager' }));

  chatScene("a failed edit for a sender's resolved member pages no fallback", {}, async (stack) => {
    const post = await withFallback(stack).then(() => open(stack));
    await post('ab');
    stack.moods.set('chat', 503);
    await post('Ab', {}, 120);
    expect(actions(stack)).toEqual([]);
  });

  chatScene('a failed edit that lowers the severity pages no fallback', ALL, async (stack) => {
    await withFallback(stack);
    await stack.say('F a', WARNING).then(() => stack.tell('F b'));
    stack.moods.set('chat', 503);
    await stack.tell('R b', {}, 120);
    expect(actions(stack)).toEqual([]);
  });

  chatScene('the resolve of the worst member only edits', ALL, async (stack) => {
    await stack.say('F a', WARNING).then(() => stack.tell('F b'));
    await stack.tell('R b', {}, 120);
    expect(stack.requests()).toEqual(['post', 'edit']);
  });

  for (const [name, options] of [
    ['a lone alert', {}],
    ['a group', ALL],
  ])
    chatScene(`${name} gets its resolve if either of an alert's two rules wants it`, {}, async (stack) => {
      await stack.vendor('pager', 'pagerduty', options);
      await stack.route('by', '', [{ to: 'pager', sendResolved: false }]);
      const times = { startTime: Date.now(), endTime: Date.now() };
      await stack
        .tell('F a', { to: 'by', ...times })
        .then(() => stack.tell('F a', { to: 'pager', ...times }));
      await stack.tell('R a', { to: 'pager' }).then(() => stack.tell('R a', { to: 'by' }));
      expect(actions(stack).at(-1)).toBe('resolve');
    });

  for (const [name, options] of [
    ['a group', ALL],
    ['a lone alert', {}],
  ])
    chatScene(
      `${name} reminds again when its destination is back`,
      { ...options, remindSeconds: 600 },
      async (stack) => {
        await stack.tell('F a').then(() => stack.admin.deleteDestination('chat'));
        await stack.pass(60).then(() => stack.chat.edit());
        await stack.pass(7200);
        expect(pings(stack.requests()).length).toBeGreaterThan(1);
      },
    );

  chatScene('a payload is one message, also after a repeat was held', {}, async (stack) => {
    const post = await atPager(stack);
    await post('ab').then(() => stack.mute(3000, { match: { labels: { pod: 'pod-b.' } } }));
    await post('Ab', {}, 300);
    await post(['b', ...numbered('m', 41)], {}, 300);
    expect(actions(stack)).toEqual(['trigger', 'trigger']);
  });

  chatScene(
    'a reminder that its route cannot pass on does not spin',
    { remindSeconds: 60 },
    async (stack) => {
      await stack.tell('F a').then(() => stack.route('chat', '', [{ match: { alertId: 'no' }, to: 'ops' }]));
      const before = stack.world.tables.used.writeUnits;
      await stack.pass(600);
      expect(stack.world.tables.used.writeUnits - before).toBeLessThan(1000);
    },
  );
});

chatScene(
  'reminders that come faster than the table answers keep no worker until its time-out',
  { ...ALL, remindSeconds: 1 },
  async (stack) => {
    const { world, tell } = stack;
    const plain = world.process.bind(world);
    const processes = [];
    world.process = (options) => {
      const self = plain(options);
      const { send } = self.config.dynamodb;
      self.config.dynamodb.send = (command) => sleep(400).then(() => send(command));
      processes.push(self);
      return self;
    };
    world.deliver.coolDown();
    let faults = 0;
    world.onFault = () => faults++;
    await tell('F a', {}, 120);
    expect({ faults, dead: processes.filter(({ isDead }) => isDead).length }).toEqual({ faults: 0, dead: 0 });
  },
);

chatScene(
  'a payload that replaces the last member closes no group, while an earlier one waits',
  {},
  async (stack) => {
    const post = await atPager(stack, { groupWaitSeconds: 120 });
    await post('ab', {}, 300).then(() => post('Ab', {}, 70));
    await post('c', {}, 600);
    expect(actions(stack)).toEqual(['trigger', 'trigger']);
  },
);

chatScene('a repeat posts again a message that someone has deleted', ALL, async ({ tell, chat }) => {
  await tell('F a', {}, 60);
  chat.messages.length = 0;
  for (let minute = 0; minute < 6; minute++) await tell('F a', {}, 60);
  expect(chat.messages).toHaveLength(1);
});
