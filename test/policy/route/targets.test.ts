import { expect, it } from 'vitest';
import { rulesFor, targetsOf } from '../../../functions/policy/route/targets.js';

const JOB = { alertId: 'cpu', message: { severity: 'critical' } };
const OTHER = { match: { alertId: 'disk' }, to: 'db' };

it.each([
  [
    'the first rule that matches',
    ['pager'],
    [OTHER, { match: { severity: 'critical' }, to: 'pager' }, { to: 'ops' }],
  ],
  [
    'the next too after continue, each once',
    ['pager', 'ops'],
    [{ to: 'pager', continue: true }, OTHER, { to: ['ops', 'pager'] }, { to: 'rest' }],
  ],
  ['nothing, if none matches', [], [OTHER]],
])('a job goes by %s', (_, expected, rules) => expect(targetsOf(rules, JOB)).toEqual(expected));

const SUNDAY = [{ weekdays: ['sunday'] }];
const PARENT = {
  to: 'ops',
  holdResolveSeconds: 60,
  sendResolved: false,
  muteDuring: SUNDAY,
  activeDuring: [],
};

it('gives a nested rule the targets and options above it, but for the schedules', () => {
  const rules = [
    { continue: true, sendResolved: undefined },
    { to: 'pager', rules: [{ holdResolveSeconds: 0 }] },
  ];
  expect(rulesFor([{ ...PARENT, rules }, { to: 'rest' }], JOB)).toStrictEqual([
    { to: ['ops'], options: { holdResolveSeconds: 60, sendResolved: false }, matches: [{}, {}] },
    { to: ['pager'], options: { holdResolveSeconds: 0, sendResolved: false }, matches: [{}, {}, {}] },
  ]);
});

it('lets a rule take what none of its own rules does', () => {
  const { to, ...options } = PARENT;
  expect(rulesFor([{ ...PARENT, rules: [OTHER] }], JOB)).toStrictEqual([
    { to: [to], options, matches: [{}] },
  ]);
});
