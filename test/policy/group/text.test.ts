import { expect, it } from 'vitest';
import { textOf } from '../../../functions/policy/group/text.js';
import { member } from './values.js';

const named = (alertname, count = 1, rest = {}) =>
  Array.from({ length: count }, (_, n) => member(`${alertname} ${n}`, { labels: { alertname }, ...rest }));
const text = (members, rest = {}, shared = {}) =>
  textOf({ members, firing: members.length, resolved: 0, groupLabels: {}, ...rest }, shared).message;

it('a group of one reads like a lone alert', () => {
  expect(text([member('a')])).toEqual(member('a').message);
});

it.each([
  ['2 alerts: Pod is down', named('PodDown', 2, { title: 'Pod is down' })],
  ['3 alerts: Worst, Mild', [...named('Mild'), ...named('Worst', 2, { severity: 'critical' })]],
  [
    '41 alerts: NodeDown, HighErrorRate, TargetDown and others',
    [...named('Slow', 25), ...named('TargetDown', 10), ...named('HighErrorRate', 5), ...named('NodeDown')],
  ],
])('a title counts the members, and names the most severe and then the rarest: %s', (expected, members) => {
  expect(text(members).title).toBe(expected);
});

it('a message says how many fire and what they share, also of those that it has no room for', () => {
  const shared = { alertname: 'PodDown', env: 'prod' };
  expect(text(named('PodDown', 2), { firing: 700, resolved: 3 }, shared)).toMatchObject({
    title: '700 alerts: PodDown',
    body: '700 firing, 3 resolved',
    labels: shared,
  });
});
