import { describe, expect } from 'vitest';
import { chatScene, namesIn } from '../deliver/groups.js';
import { intakeOf } from '../simulation/intake.js';
import { numbered } from '../support/scene.js';

const pings = (kinds) => kinds.filter((kind) => kind !== 'edit');
const isFiring = ({ text }) => text.startsWith('[FIRING]');

/** Returns a function that posts a payload. A name in capitals has resolved. */
async function open(stack, format, to = 'chat') {
  const post = await intakeOf(stack).open({ id: 'am', format, to });
  const startsAt = new Date(Date.now()).toISOString();
  const alertOf = (name) => ({
    status: name === name.toLowerCase() ? 'firing' : 'resolved',
    labels: { alertname: 'Down', pod: `pod-${name.toLowerCase()}.` },
    startsAt,
    endsAt: name === name.toLowerCase() ? undefined : new Date(Date.now()).toISOString(),
  });
  return (names, fields, seconds = 10) =>
    post({
      groupKey: '{}:{alertname="Down"}',
      groupLabels: { alertname: 'Down' },
      alerts: [...names].map(alertOf),
      ...fields,
    }).then(() => stack.pass(seconds));
}

for (const format of ['alertmanager', 'grafana'])
  describe(`${format}'s own group`, () => {
    chatScene('is one change for each payload, with no interval', {}, async (stack) => {
      const post = await open(stack, format);
      for (const names of ['abc', 'abcde', 'ABCDEf', 'F']) await post(names);
      expect(stack.requests()).toEqual(['post', 'edit', 'ping', 'edit', 'ping', 'edit', 'reply']);
    });

    chatScene('tells a webhook of a payload that only resolves some', {}, async (stack) => {
      await stack.vendor('hook', 'slack');
      const post = await open(stack, format, 'hook');
      for (const names of ['ab', 'Ab', 'b', 'B']) await post(names);
      expect(stack.taken('hook').map(({ payload }) => isFiring(payload))).toEqual([true, true, false]);
    });

    chatScene('is seen again, once, when its sender reminds', {}, async (stack) => {
      const post = await open(stack, format);
      await post('abc', {}, 4 * 3600).then(() => post('abc', {}, 3000));
      expect(pings(stack.requests())).toEqual(['post', 'ping']);
    });

    chatScene('loses a member that a payload lacks, and so ends with the others', {}, async (stack) => {
      await stack.route('by', 'chat');
      const post = await open(stack, format, 'by');
      for (const names of ['ab', 'B']) await post(names);
      expect(isFiring(stack.chat.messages[0])).toBe(false);
      await post('a');
      expect(stack.chat.messages.filter(isFiring).map(namesIn)).toEqual([['a']]);
    });

    chatScene('loses a member that was held while a payload lacked it', {}, async (stack) => {
      const post = await open(stack, format);
      await stack.mute(60, { match: { labels: { pod: 'pod-a.' } } });
      await post('ab').then(() => post('B', {}, 120));
      expect(stack.chat.messages.filter(isFiring)).toEqual([]);
    });

    chatScene('keeps a member that a truncated payload lacks', {}, async (stack) => {
      const post = await open(stack, format);
      await post('ab').then(() => post('B', { truncatedAlerts: 1 }));
      expect(isFiring(stack.chat.messages[0])).toBe(true);
    });

    for (const [name, options, fields] of [
      ['without groupLabels', {}, { groupLabels: {} }],
      ["with groupBy: ['...']", { groupBy: ['...'] }, {}],
    ])
      chatScene(`is none ${name}, and a reminder is still seen`, options, async (stack) => {
        const post = await open(stack, format);
        await post('ab', fields, 4 * 3600).then(() => post('a', fields));
        expect(stack.requests()).toEqual(['post', 'post', 'edit', 'ping']);
      });

    chatScene('is none for a program', {}, async (stack) => {
      await (await open(stack, format, 'ops'))('ab');
      expect(stack.taken('ops')).toHaveLength(2);
    });
  });

describe("a sender's group", () => {
  const actions = ({ taken }) => taken('pager').map(({ payload }) => payload.event_action);
  const atPager = (stack) =>
    stack.vendor('pager', 'pagerduty').then(() => open(stack, 'alertmanager', 'pager'));

  chatScene("loses no member to another Alertmanager's payload", {}, async (stack) => {
    const post = await atPager(stack);
    await post('a', { externalURL: 'https://eu.test' });
    for (const names of ['b', 'B']) await post(names, { externalURL: 'https://us.test' });
    expect(actions(stack)).not.toContain('resolve');
  });

  chatScene('gets its resolve if the rule of any member wants that', {}, async (stack) => {
    await stack.vendor('pager', 'pagerduty');
    await stack.route('by', '', [
      { match: { labels: { pod: 'pod-a.' } }, to: 'pager', sendResolved: false },
      { to: 'pager' },
    ]);
    const post = await open(stack, 'alertmanager', 'by');
    for (const names of ['a', 'ab', 'AB']) await post(names);
    expect(actions(stack)).toEqual(['trigger', 'trigger', 'resolve']);
  });

  chatScene('says nothing of a resolve while the rest are muted', {}, async (stack) => {
    const post = await atPager(stack);
    await post('abc').then(() => stack.mute(600));
    await post('Abc', {}, 300);
    expect(actions(stack)).toEqual(['trigger']);
  });

  for (const [count, groupWaitSeconds] of [
    [41, 0],
    [500, 2],
  ])
    chatScene(
      `of ${count} is one message for one payload, with a wait of ${groupWaitSeconds} s`,
      {},
      async (stack) => {
        await stack.vendor('hook', 'slack', { groupWaitSeconds });
        const post = await open(stack, 'alertmanager', 'hook');
        for (const name of ['m', 'M']) await post(numbered(name, count), {}, 600);
        expect(stack.taken('hook').map(({ payload }) => isFiring(payload))).toEqual([true, false]);
      },
    );

  chatScene('with a new alert is no reminder of the others', { groupBy: ['...'] }, async (stack) => {
    const post = await intakeOf(stack).open({ id: 'am', format: 'alertmanager', to: 'chat' });
    const alertOf = (pod) => ({
      status: 'firing',
      labels: { pod },
      startsAt: new Date(Date.now()).toISOString(),
    });
    const old = [alertOf('a'), alertOf('b')];
    await post({ alerts: old }).then(() => stack.pass(3700));
    await post({ alerts: [...old, alertOf('c')] }).then(() => stack.pass(60));
    expect(pings(stack.requests())).toEqual(['post', 'post', 'post']);
  });
});
