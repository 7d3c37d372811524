import { expect, it } from 'vitest';
import { NO_GROUP, onChange, onLook } from '../../../functions/policy/group/group.js';
import { SECOND } from '../event/values.js';
import { BOT, CHAT, member } from './values.js';

const fire = (seconds, id, severity = 'warning') => [seconds, member(id, { severity })];
const end = (seconds, id) => [seconds, member(id, { state: 'OK' })];
const look = (seconds) => [seconds];
const arrival = (one, position) => ({
  change: { kind: 'notification', member: one, position, incident: 1 },
  sequence: String(position),
  sentAt: 0,
});

/** What each look says: the message's kind and severity, and how many fire. The most severe member must come last. */
function said(setting, steps) {
  let group = NO_GROUP;
  const all = {};
  const part = (state) => ({
    listed: Object.values(all)
      .filter((one) => one.state === state)
      .map((one) => one.listed)
      .reverse(),
  });
  return steps.flatMap(([seconds, one], index) => {
    if (one) {
      const step = onChange(group, all[one.eventId], arrival(one, index + 1), seconds * SECOND);
      [group, all[one.eventId]] = [step.group, step.membership];
      return [];
    }
    const members = { firing: part('firing'), resolved: part('resolved') };
    const { unsent, ...rest } = onLook(group, members, undefined, setting, seconds * SECOND);
    group = rest;
    return unsent ? `${unsent.kind} ${unsent.severity} ${unsent.incident.firing}` : '-';
  });
}

it.each([
  [
    'members that come together share one ping',
    [fire(1, 'b'), look(1), look(2), look(900)],
    ['-', 'ping warning 2', '-'],
  ],
  ['a group has the severity of its worst member', [fire(1, 'b', 'critical'), look(2)], ['ping critical 2']],
  [
    'a member that ends before the first message is still announced',
    [end(1, 'a'), look(2), look(2)],
    ['late warning 0', 'resolve warning 0'],
  ],
])('%s', (_, steps, expected) => {
  expect(said(CHAT, [fire(0, 'a'), ...steps])).toEqual(expected);
});

it.each([
  [
    'another member pings at the next interval',
    CHAT,
    [fire(10, 'c'), look(301), look(302)],
    ['-', 'ping warning 3'],
  ],
  [
    'a bot shows it sooner by an edit, and still pings',
    BOT,
    [fire(10, 'c'), look(20), look(302)],
    ['edit warning 3', 'ping warning 3'],
  ],
  ['a higher severity pings at once', CHAT, [fire(10, 'b', 'critical'), look(10)], ['ping critical 2']],
  [
    'it does so even if that member has resolved since',
    CHAT,
    [fire(10, 'c', 'critical'), end(10, 'c'), look(10)],
    ['ping warning 2'],
  ],
  ['one resolve only edits', BOT, [end(10, 'a'), look(20), look(900)], ['edit warning 1', '-']],
  [
    'the last resolve ends the group at once',
    CHAT,
    [end(10, 'a'), end(10, 'b'), look(10), look(900)],
    ['resolve warning 0', '-'],
  ],
  [
    'without resolves, an unheard member pings as the group ends',
    { ...CHAT, options: { sendResolved: false } },
    [fire(9, 'c', 'info'), end(10, 'a'), end(10, 'b'), end(10, 'c'), look(10)],
    ['late info 0'],
  ],
  [
    'a reminder pings',
    { ...CHAT, options: { remindSeconds: 600 } },
    [look(601), look(602), look(603)],
    ['-', 'ping warning 2', '-'],
  ],
])('after the first message, %s', (_, setting, steps, expected) => {
  expect(said(setting, [fire(0, 'a'), fire(0, 'b'), look(2), ...steps]).slice(1)).toEqual(expected);
});

it('a change that comes again after a crash reaches its member, and is counted once', () => {
  const arrived = arrival(member('a'), 1);
  const first = onChange(NO_GROUP, undefined, arrived, 0);
  expect(onChange(first.group, undefined, arrived, SECOND)).toEqual(first);
});

it('a group shares only the labels in which all its members agree', () => {
  const { incident } = ['a', 'b'].reduce(
    (group, pod, n) =>
      onChange(group, undefined, arrival(member(pod, { labels: { pod, env: 'prod' } }), n + 1), 0).group,
    NO_GROUP,
  );
  expect(incident.shared.labels).toEqual({ env: 'prod' });
});
