import { expect, it } from 'vitest';
import { causeOfOptions, optionsFor, scheduleHolds } from '../../../functions/policy/hold/options.js';
import { HOUR } from '../event/values.js';

const JOB = { eventId: 'e', message: { severity: 'warning' } };
const PROMETHEUS = { ...JOB, eventId: `source/prod/prometheus-${'0'.repeat(24)}` };
const sources = (own, ...rules) => ({
  destination: { id: 'ops', definition: { service: 'slack', ...own } },
  routes: [
    { id: 'r', definition: { service: 'route', rules: rules.map((rule) => ({ to: 'ops', ...rule })) } },
  ],
});

it.each([
  ["an evaluator's alert has no groups or reminders", {}, JOB, {}],
  [
    "Prometheus's are grouped by name, with a reminder every four hours",
    { groupBy: ['alertname'], remindSeconds: 14_400 },
    PROMETHEUS,
    {},
  ],
  ['a webhook gets them one by one', { remindSeconds: 14_400 }, PROMETHEUS, { service: 'generic' }],
  [
    "a destination's options win over those defaults",
    { groupBy: [], remindSeconds: 0 },
    PROMETHEUS,
    { groupBy: [], remindSeconds: 0 },
  ],
])('%s', (_, expected, job, own) => {
  expect(optionsFor(job, '', sources(own))[0].values).toEqual(expected);
});

it.each([
  ["a rule's options win over its destination's, one by one", 60, 'route:r', {}],
  ['a direct job goes by the destination', 600, '', {}],
  ['a fallback goes by its own options', 600, 'fallback:r', {}],
  ['so does a destination that the route no longer sends to', 600, 'route:r', { to: 'other' }],
])('%s', (_, remindSeconds, way, rule) => {
  const given = sources({ remindSeconds: 600, sendResolved: false }, { remindSeconds: 60, ...rule });
  expect(optionsFor(JOB, way, given).map(({ values }) => values)).toEqual([
    { remindSeconds, sendResolved: false },
  ]);
});

const until = (time) => ({ muteDuring: [{ times: [`00:00-${time}`] }] });

it.each([
  ["by its destination's schedule", [['ops', 6]], [''], sources(until('06:00'))],
  ["by its rule's schedule", [['r', 6]], ['route:r'], sources({}, until('06:00'))],
  ['not if another way is free', [], ['route:r', ''], sources({}, until('06:00'))],
  ['not if another rule is free', [], ['route:r'], sources({}, { ...until('06:00'), continue: true }, {})],
  [
    'until the first of its ways is free',
    [['r', 4]],
    ['route:r', ''],
    sources(until('06:00'), until('04:00')),
  ],
])('a firing is held at midnight: %s', (_, expected, ways, given) => {
  expect(scheduleHolds(JOB, ways, given, 0).map((hold) => [hold.id, hold.until / HOUR])).toEqual(expected);
});

it('saving the destination or a route ends the cause of what its options hold', () => {
  const cause = (own, route) =>
    causeOfOptions({ destination: { id: 'ops', revision: own }, routes: [{ id: 'r', revision: route }] });
  expect(new Set([cause('1', '1'), cause('1', '1'), cause('2', '1'), cause('1', '2')]).size).toBe(3);
});
