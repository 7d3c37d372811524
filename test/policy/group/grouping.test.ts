import { expect, it } from 'vitest';
import { groupingOf, memberChangeOf } from '../../../functions/policy/group/grouping.js';
import { member } from './values.js';

const SENDER = { key: 'k', labels: { job: 'node' } };
const grouping = ({ groupBy, labels, sender, service = 'slack', rule = '', ...ids }) =>
  groupingOf(
    { ...member('e', { labels }), ...ids },
    sender,
    { values: { groupBy }, rule },
    { id: 'ops', definition: { service } },
  );

it.each([
  ['an alert is not grouped unless that is asked for', undefined, {}],
  ["a sender's own group is kept", { job: 'node' }, { sender: SENDER }],
  ["a sender's group without labels is no group", undefined, { sender: { ...SENDER, labels: {} } }],
  ["a webhook gets a sender's alerts one by one", undefined, { sender: SENDER, service: 'generic' }],
  ['a webhook gets groups with groupBy', {}, { groupBy: [], service: 'generic' }],
  [
    "groupBy wins over the sender's group",
    { env: 'prod' },
    { sender: SENDER, groupBy: ['env'], labels: { env: 'prod' } },
  ],
  ["['...'] is no grouping", undefined, { sender: SENDER, groupBy: ['...'] }],
  [
    'alertId and severity stand in for missing labels',
    { alertname: 'PodDown', severity: 'warning' },
    { groupBy: ['alertname', 'severity'] },
  ],
])('%s', (_, expected, given) => {
  expect(grouping(given)?.groupLabels).toEqual(expected);
});

it.each([
  [
    'alerts that agree in the labels of groupBy',
    true,
    { labels: { env: 'prod' } },
    { labels: { env: 'prod', pod: 'b' } },
  ],
  ['alerts that differ in one', false, { labels: { env: 'prod' } }, { labels: { env: 'dev' } }],
  ['alerts with a missing and an empty label', true, {}, { labels: { env: '' } }],
  ['any alerts under []', true, { groupBy: [], alertId: 'Other' }, { groupBy: [], labels: { env: 'dev' } }],
  ['two teams', false, { teamId: 'db' }, { teamId: 'web' }],
  ['two rules', false, { rule: 'first' }, { rule: 'second' }],
])('%s share a group: %s', (_, expected, ...both) => {
  const [one, other] = both.map((given) => grouping({ groupBy: ['env'], ...given }).groupKey);
  expect(one === other).toBe(expected);
});

it.each([
  ['a lease that ran out', true, 'Its sender fell silent.'],
  ['a resolve by hand', false, 'Resolved by hand: host retired'],
  ["the sender's own resolve", false, undefined],
])("after %s, a member's title says that its sender fell silent: %s", (_, expected, endedBecause) => {
  const change = memberChangeOf(
    {},
    { entry: {} },
    { job: member('e', { state: 'OK' }), envelope: { endedBecause } },
  );
  expect(change.member.message.title.includes('fell silent')).toBe(expected);
});
