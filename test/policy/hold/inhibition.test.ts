import { expect, it } from 'vitest';
import {
  inhibitionHold,
  inhibits,
  isBelieved,
  placeAsCause,
  placeAsSymptom,
  placesLeft,
} from '../../../functions/policy/hold/inhibition.js';
import { DAY, HOUR, SECOND } from '../event/values.js';

const RULE = {
  id: 'node-down',
  when: { alertId: 'NodeDown' },
  hold: { severity: 'warning' },
  equal: ['node'],
  waitSeconds: 30,
};
const alert = ({ severity = 'warning', labels = { node: 'a' }, ...ids }) => ({
  eventId: 'source/prod/e',
  alertId: 'PodDown',
  ...ids,
  message: { severity, labels },
});
const ELSEWHERE = { eventId: 'source/dev/e' };

it.each([
  ['a symptom that agrees in equal', true, {}, {}],
  ['one that differs there', false, {}, { labels: { node: 'b' } }],
  ['one that alone lacks the label', false, {}, { labels: {} }],
  ['one that lacks it as the cause does', true, { labels: {} }, { labels: {} }],
  ['an alert that hold does not match', false, {}, { severity: 'critical' }],
  ["another team's alert", false, { teamId: 'db' }, { teamId: 'web' }],
  ["another source's alert", false, {}, ELSEWHERE],
  ['that too, if when names a source', true, {}, ELSEWHERE, { when: { sourceId: 'prod' } }],
  ["an evaluator's alert, if it is an evaluator's too", true, { eventId: 'one' }, { eventId: 'other' }],
  ['an alert that matches both sides', true, {}, { alertId: 'NodeDown' }],
  ['such an alert, if it matches both itself', false, { severity: 'warning' }, { alertId: 'NodeDown' }],
])('a cause holds %s: %s', (_, expected, cause, symptom, edit = {}) => {
  const rule = { ...RULE, ...edit };
  const place = placeAsSymptom(rule, alert(symptom));
  const ofCause = placeAsCause(rule, alert({ alertId: 'NodeDown', severity: 'critical', ...cause }));
  expect(place !== undefined && inhibits(ofCause, place)).toBe(expected);
});

it.each([
  [{ alertId: 'prod' }, true],
  [{ matchers: ['alertname="prod"'] }, true],
  [{ alertId: 'pro*' }, false],
  [{ severity: 'warning' }, false],
])("only its source's id in full holds a heartbeat's page: %j, %s", (hold, expected) => {
  const page = alert({ eventId: 'source/prod/heartbeat', alertId: 'prod' });
  expect(placeAsSymptom({ ...RULE, hold }, page) !== undefined).toBe(expected);
});

it.each([
  ['waits waitSeconds for a cause', 30 * SECOND, {}, 0],
  ['goes out when that wait is over', undefined, {}, 30 * SECOND],
  ['waits as long again when its cause ends', HOUR + 30 * SECOND, { endedAt: HOUR }, HOUR],
  ['does not wait with a wait of 0', undefined, {}, 0, 0],
  [
    'is held until its cause has not been heard of for a day',
    HOUR + DAY,
    { firing: { id: 'c', heardAt: HOUR } },
    2 * HOUR,
  ],
])('a symptom %s', (_, expected, causes, now, waitSeconds = 30) => {
  const symptom = {
    inhibition: { ...RULE, waitSeconds },
    place: placeAsSymptom(RULE, alert({})),
    causes,
    openedAt: 0,
  };
  expect(inhibitionHold(symptom, now)?.until).toBe(expected);
});

it('a cause is believed for a day', () => {
  expect([DAY - 1, DAY].map((now) => isBelieved(0, now))).toEqual([true, false]);
});

it.each([
  ['is repeated', 0, {}],
  ['resolves', 1, { state: 'resolved' }],
  ['moves to another node', 1, { labels: { node: 'b' } }],
  [
    'resolves at the destination that last changed it',
    1,
    { to: [{ id: 'ops' }, { id: 'pager', severity: 'critical' }] },
  ],
])('a cause that %s leaves %d place in the index', (_, expected, change) => {
  const listing = {
    state: 'firing',
    eventId: 'e',
    alertId: 'NodeDown',
    severity: 'critical',
    labels: { node: 'a' },
    from: 'ops',
    to: [{ id: 'ops', severity: 'critical' }],
  };
  expect(placesLeft(RULE, [listing], { ...listing, ...change })).toHaveLength(expected);
});
