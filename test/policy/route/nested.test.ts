import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { unreachableRules } from '../../../functions/contract/api/unreachable.js';
import { rulesFor } from '../../../functions/policy/route/targets.js';
import { amtoolRoutes } from '../../support/amtool.js';

const SEED = Number(process.env.SEED ?? 24);
const MATCHERS = ['a="1"', 'a="2"', 'a!="1"', 'a=""', 'b=~"1|2"', 'b!~"2"', 'b="1"', 'severity="info"'];
const LABELS = [{}, { a: '1' }, { a: '2' }, { a: '3' }].flatMap((a) =>
  [{}, { b: '1' }, { b: '2' }, { b: '3' }].map((b) => ({ ...a, ...b })),
);
const matchers = fc.subarray(MATCHERS, { maxLength: 2 });
const jobOf = (labels, severity) => ({ eventId: 'e', message: { severity, labels } });

function anyRules(match, depth = 3) {
  const rules = depth > 1 ? anyRules(match, depth - 1) : fc.constant([]);
  return fc.array(fc.record({ match, continue: fc.boolean(), inherits: fc.boolean(), rules }), {
    maxLength: 3,
  });
}

/** Each rule's target is its own path, unless it inherits one. */
function named(rules, mayInherit, path = 'rules') {
  return rules.map(({ inherits, ...rule }, index) => ({
    ...rule,
    to: inherits && mayInherit && path !== 'rules' ? undefined : `${path}.${index}`,
    rules: named(rule.rules, mayInherit, `${path}.${index}.rules`),
  }));
}

const isSkipped = Boolean(spawnSync('amtool', ['--version']).error) && !process.env.REQUIRE_PROGRAMS;

it.skipIf(isSkipped)(
  'takes a job by the same rules as the real amtool, in the same order',
  async () => {
    const trees = fc.sample(anyRules(fc.record({ matchers })), { seed: SEED, numRuns: 100 });
    // Side by side in one route, so that one run of amtool tries them all.
    const rules = named(
      trees.map((tree) => ({ match: {}, continue: true, rules: tree })),
      true,
    );
    const receivers = [{ name: 'root' }];
    const routeOf = ({ match, to, rules: nested, ...rest }) => {
      if (to) receivers.push({ name: to });
      return { ...match, ...rest, receiver: to, routes: nested.map(routeOf) };
    };
    const receiversOf = amtoolRoutes({ route: { receiver: 'root', routes: rules.map(routeOf) }, receivers });
    for (const [index, labels] of LABELS.entries()) {
      const severity = index % 3 ? 'info' : 'critical';
      expect(rulesFor(rules, jobOf(labels, severity)).flatMap(({ to }) => to)).toEqual(
        await receiversOf({ ...labels, severity }),
      );
    }
  },
  120_000,
);

it('warns of no rule that a job reaches', () => {
  const pattern = fc.constantFrom('1', '*', ['1', '2'], '3*');
  const severity = fc.constantFrom('info', '*', ['info', 'critical']);
  const match = fc.record(
    { matchers, severity, labels: fc.dictionary(fc.constantFrom('a', 'b'), pattern, { maxKeys: 1 }) },
    { requiredKeys: [] },
  );
  const jobs = LABELS.flatMap((labels) => [
    jobOf(labels, 'info'),
    jobOf(labels, 'critical'),
    jobOf({ ...labels, severity: 'info' }, 'error'),
  ]);
  let count = 0;
  for (const tree of fc.sample(anyRules(match), { seed: SEED, numRuns: 1000 })) {
    const rules = named(tree, false);
    const reached = jobs.flatMap((job) => rulesFor(rules, job).flatMap(({ to }) => to));
    const warned = unreachableRules(rules).map((warning) => warning.split(' ')[0]);
    expect(
      warned.filter((path) => reached.some((one) => one.startsWith(path))),
      JSON.stringify(rules),
    ).toEqual([]);
    count += warned.length;
  }
  expect(count).toBeGreaterThan(300);
}, 120_000);

it.each([
  [{}, { severity: 'info' }],
  [{ severity: '*' }, {}],
  [{ labels: { host: 'web-*' } }, { labels: { host: ['web-1', 'web-2'] }, alertId: 'cpu' }],
  [{ matchers: ['team=~"db|infra"'] }, { labels: { team: 'db' } }],
  [{ matchers: ['env != dev'] }, { matchers: ['team=db,env!="dev"'] }],
])('warns that %j leaves nothing to %j, unless it continues', (first, second) => {
  const warnings = (more) => unreachableRules([{ match: first, ...more }, { match: second }]);
  expect(warnings()).toEqual([expect.stringContaining('rules.1 can never be reached: rules.0 takes all')]);
  expect(warnings({ continue: true })).toEqual([]);
});

it('warns of a rule that contradicts the one that it is in', () => {
  const rules = [{ match: { labels: { team: 'db' } }, rules: [{ match: { matchers: ['team!=db'] } }] }];
  expect(unreachableRules(rules)).toEqual([expect.stringMatching(/^rules.0.rules.0 .*contradicts/)]);
});
