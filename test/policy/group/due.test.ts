import { expect, it } from 'vitest';
import {
  lookAt,
  needsHolds,
  newsDueAt,
  optionsOfAll,
  reminderDueAt,
} from '../../../functions/policy/group/due.js';
import { MINUTE, SECOND } from '../event/values.js';
import { BOT, CHAT, WEBHOOK } from './values.js';

/** It pinged at 0, and its news came after a minute. */
const group = (news = {}, { firing = 2, ...rest } = {}) => ({
  state: 'told',
  told: { severity: 'warning', at: 0, pingedAt: 0 },
  incident: { firing, changedAt: MINUTE, news: { joined: 0, since: MINUTE, lastAt: MINUTE, ...news } },
  ...rest,
});
const chat = (options) => ({ ...CHAT, options });
const [JOINED, RESOLVED, REPEATED] = [{ joined: 1 }, { hasResolves: true }, { repeated: 'job' }].map((news) =>
  group(news),
);
const NEW = group({ joined: 1 }, { state: 'gathering' });
const HELD = { holds: [{ cause: 'mute/m', until: Infinity }] };

it.each([
  ['a new group gathers for two seconds', 62, NEW, CHAT],
  ['a new group gathers for groupWaitSeconds', 90, NEW, chat({ groupWaitSeconds: 30 })],
  ['another member waits until five minutes after the ping', 300, JOINED, CHAT],
  ['another member waits for groupIntervalSeconds', 120, JOINED, chat({ groupIntervalSeconds: 120 })],
  ["a sender's own group has no interval of ours", 62, { ...JOINED, isSenders: true }, CHAT],
  ['people get no message for one resolve', Infinity, RESOLVED, CHAT],
  ['a webhook hears of a resolve at the next interval', 300, RESOLVED, WEBHOOK],
  [
    'a webhook without resolves does not',
    Infinity,
    RESOLVED,
    { ...WEBHOOK, options: { sendResolved: false } },
  ],
  ["an evaluator's repeat goes at the next interval", 300, REPEATED, CHAT],
  ['with reminders, a repeat is no message', Infinity, REPEATED, chat({ remindSeconds: 3600 })],
  ['a repeat waits while all members are held', Infinity, { ...REPEATED, ...HELD }, CHAT],
])('%s: due at %d s', (_, seconds, one, setting) => {
  expect(newsDueAt(one, setting)).toBe(seconds * SECOND);
});

it.each([
  ['a higher severity is due at once', 0, group({ joined: 1, worseAt: MINUTE }), CHAT],
  ['the last resolve is due at once', 0, group({ hasResolves: true }, { firing: 0 }), CHAT],
  ['an edit is due within ten seconds', 10, RESOLVED, BOT],
  [
    'a first page waits at most eight seconds for the rest of a payload',
    8,
    group({ lastAt: 2 * MINUTE }, { state: 'gathering', isSenders: true }),
    CHAT,
  ],
  [
    'so does a higher severity',
    8,
    group({ lastAt: 2 * MINUTE, joined: 1, worseAt: MINUTE }, { isSenders: true }),
    CHAT,
  ],
])('%s', (_, seconds, one, setting) => {
  expect((setting.canEdit ? lookAt : newsDueAt)(one, setting)).toBeLessThanOrEqual(MINUTE + seconds * SECOND);
});

it.each([
  ['comes remindSeconds after the last ping', 3600, 3600, {}],
  ['never comes by default', Infinity, undefined, {}],
  ['never comes with 0', Infinity, 0, {}],
  ['does not come while all members are held', Infinity, 3600, HELD],
])('a reminder %s', (_, seconds, remindSeconds, rest) => {
  expect(reminderDueAt(group({}, rest), chat({ remindSeconds }))).toBe(seconds * SECOND);
});

it('holds can stop a reminder, but not the ping for a new member', () => {
  const setting = chat({ remindSeconds: 600 });
  expect([group(), JOINED].map((one) => needsHolds(one, setting, 10 * MINUTE))).toEqual([true, false]);
});

it.each([
  ["the first one's wait", 'groupWaitSeconds', [30, 1], 30],
  ["the first one's interval", 'groupIntervalSeconds', [600, 60], 600],
  ['the shortest reminders that are asked for', 'remindSeconds', [0, 7200, undefined, 3600], 3600],
  ['a resolve if any wants one', 'sendResolved', [false, undefined], true],
  ['no resolve if none wants one', 'sendResolved', [false, false], false],
])('a group of several rules has %s', (_, name, values, expected) => {
  expect(optionsOfAll(values.map((value) => ({ [name]: value })))[name]).toBe(expected);
});
