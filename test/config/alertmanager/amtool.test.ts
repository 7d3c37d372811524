import fc from 'fast-check';
import { expect, it } from 'vitest';
import { isSkipped } from '../../intake/programs.js';
import { amtoolRoutes } from '../../support/amtool.js';
import { hook, imported } from './imported.js';

const SEED = Number(process.env.SEED ?? 25);
const VALUES = {
  alertname: ['Down', 'DiskFull'],
  severity: ['critical', 'warning', 'info', 'page', 'Critical'],
  team: ['db', 'a,"b"', '1.10', 'w*b'],
};
const EXPRESSIONS = [
  '',
  '.*',
  '.+',
  'critical|warning',
  'D.*',
  '(?i)critical',
  'db|',
  '\\d\\.\\d+',
  'info|page',
];

const name = fc.constantFrom('severity', ...Object.keys(VALUES));
const plain = name.chain((one) => fc.tuple(fc.constant(one), fc.constantFrom('', ...VALUES[one])));
const expression = fc.tuple(name, fc.constantFrom(...EXPRESSIONS));
const written = (pair, ...operators) =>
  fc
    .tuple(pair, fc.constantFrom(...operators))
    .map(([[label, value], operator]) => `${label} ${operator} ${JSON.stringify(value)}`);
const matcher = fc.oneof(written(plain, '=', '!='), written(expression, '=~', '!~'));
const mapOf = (pair) => pair.map((one) => Object.fromEntries([one]));
const conditions = fc.oneof(
  fc.record({ matchers: fc.array(matcher, { maxLength: 2 }) }),
  fc.record({ matchers: fc.tuple(fc.tuple(matcher, matcher).map((two) => `{${two}}`)) }),
  fc.record({ match: mapOf(plain) }),
  // amtool refuses an empty expression here.
  fc.record({
    match_re: mapOf(expression.filter(([, value]) => value)),
    matchers: fc.array(matcher, { maxLength: 1 }),
  }),
);

function anyRoutes(depth) {
  const routes = depth > 1 ? anyRoutes(depth - 1) : fc.constant([]);
  const route = fc.record({ conditions, continue: fc.boolean(), inherits: fc.boolean(), routes });
  return fc.array(route, { maxLength: depth > 2 ? 4 : 3 });
}

/** Each route that does not inherit has a receiver of its own, and one in three of those tells nobody. */
function fileOf(routes, root) {
  const receivers = [hook(root)];
  const routeOf = ({ conditions, inherits, routes: nested, ...rest }) => {
    const receiver = inherits ? undefined : `${root}.${receivers.length}`;
    if (receiver) receivers.push(receivers.length % 3 ? hook(receiver) : { name: receiver });
    return { ...conditions, ...rest, receiver, routes: nested.map(routeOf) };
  };
  return { route: { receiver: root, routes: routes.map(routeOf) }, receivers };
}

it.skipIf(isSkipped)(
  'sends any labels where the real amtool does, for any tree',
  { tags: 'slow' },
  async () => {
    const files = fc
      .sample(anyRoutes(3), { seed: SEED, numRuns: 60 })
      .map((routes, index) => fileOf(routes, `tree${index}`));
    const ours = files.map(imported);
    expect(new Set(ours.map(({ destinations }) => destinations.routes.rules.length))).toEqual(
      new Set([1, 2]),
    );
    // Side by side below one root, so that one run of amtool tries them all.
    const receiversOf = amtoolRoutes({
      route: { receiver: 'root', routes: files.map(({ route }) => ({ ...route, continue: true })) },
      receivers: [{ name: 'root' }, ...files.flatMap(({ receivers }) => receivers)],
    });
    const values = Object.entries(VALUES).map(([label, all]) => [label, fc.constantFrom('', ...all)]);
    const labelSets = fc.sample(fc.record(Object.fromEntries(values), { requiredKeys: [] }), {
      seed: SEED,
      numRuns: 30,
    });
    for (const labels of labelSets)
      expect(
        ours.flatMap(({ targets }) => targets(labels)),
        JSON.stringify(labels),
      ).toEqual([...new Set(await receiversOf({ job: 'any', ...labels }))]);
  },
);
