import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { OPERATORS, parseMatchers, writeMatcher } from '../../functions/contract/api/matchers.js';
import { matchSchema } from '../../functions/contract/api/mute.js';
import { fitsMatchers } from '../../functions/policy/route/match.js';
import { amtoolRoutes } from '../support/amtool.js';

const textOf = (units, maxLength) => fc.string({ unit: fc.constantFrom(...units), maxLength });

it.each([
  [' { a = "b" , c !~ d , } ', ['a="b"', 'c!~"d"']],
  ['a=', ['a=""']],
  ['service.name=api, "a b"!=c', ['service.name="api"', '"a b"!="c"']],
  ['code=~5\\d{2}', ['code=~"5\\\\d{2}"']],
  ['{}', []],
])('reads %s', (text, expected) => expect(parseMatchers(text).map(writeMatcher)).toEqual(expected));

it('reads back what it writes', () => {
  const text = textOf([...'an \n\\",{}=!~é'], 6);
  const matcher = fc.record({
    name: text.filter(Boolean),
    operator: fc.constantFrom('=', '!='),
    value: text,
  });
  fc.assert(
    fc.property(matcher, (one) => void expect(parseMatchers(writeMatcher(one))).toEqual([{ ...one }])),
    { seed: 1, numRuns: 3000 },
  );
});

it.each([
  ['team', "The matcher team needs a label's name"],
  ['a=b, =c', "The matcher =c needs a label's name"],
  ['a="b" c="d"', 'The matcher a="b" c="d" has a quote out of place'],
  [
    'a=~"(?=b)"',
    'The matcher a=~"(?=b)" needs a regular expression that RE2 can run: invalid or unsupported',
  ],
  ['a!~"(b)\\1"', 'invalid escape sequence'],
  ['a=~"b)|(c"', 'unexpected )'],
  ['a=~"(abcdefghij){1000}"', 'longer than 2000 characters'],
  ['a=~"((\\Qabc\\E[)]){30}){2,30}"', 'longer than 2000 characters'],
  ['a=~".{1000}.{1000,}."', 'longer than 2000 characters'],
])('refuses %s', (text, message) => expect(() => parseMatchers(text)).toThrow(message));

it('refuses a long matcher by its start, and takes the longest', () => {
  expect(() => parseMatchers(`host=~${'a'.repeat(5_000_000)}`)).toThrow(
    /^The matcher host=~a{73}… is too long.* 1024$/,
  );
  const addresses = Array(28).fill('\\d{1,3}\\.\\d{1,3}\\.\\d{1,3}\\.\\d{1,3}').join('|');
  expect(parseMatchers(`${`host=~"${addresses}|`.padEnd(1023, 'a')}"`)).toHaveLength(1);
});

it.each([
  [{ labels: { 'env!': 'prod' } }, 'env!="prod"'],
  [{ labels: { 'env!=prod': '' } }, 'env!="prod"'],
  [{ labels: { 'env !=': ['a', 'b*'] } }, 'env!~"a|b.*"'],
  [{ labels: { 'team=~': 'db.*' } }, 'team=~"db.*"'],
  [{ labels: { host: 'a.b|web-*' } }, 'host=~"a\\\\.b|web-.*"'],
  [{ matchers: ['{}'] }, 'expected a matcher'],
  [{ matchers: 'a=b' }, 'expected a list'],
  [{ matchers: Array(51).fill('a=b') }, 'at most 50'],
])('refuses the match %j', (match, message) => {
  expect(matchSchema.safeParse(match).error.issues[0].message).toContain(message);
});

const isSkipped = Boolean(spawnSync('amtool', ['--version']).error) && !process.env.REQUIRE_PROGRAMS;

describe.skipIf(isSkipped)('beside the real amtool', () => {
  const VALUES = ['', 'a', 'b', 'ab', 'A', 'a b', 'a,b', 'a"b', 'a\\b', 'a\nb', '1', 'é', '😀', '=a'];
  const PARTS = [
    ...'ab.|,"é ',
    '.*',
    '.+',
    'a?',
    '\\d',
    '\\\\w',
    '\\n',
    '\\"',
    '\\\\',
    '(?i)',
    '(?s)',
    '[^a]',
    '\\pL',
    '^',
    '$',
    '=',
  ];
  const space = textOf([' '], 1);
  const one = fc
    .tuple(
      space,
      fc.constantFrom('x', 'y'),
      space,
      fc.constantFrom(...OPERATORS),
      space,
      textOf(PARTS, 3),
      fc.boolean(),
    )
    // amtool 0.25 crashes on a value that is neither quoted nor there.
    .map((parts) =>
      (parts.pop() || /^[\s,]*$|^\s*,/.test(parts.at(-1)) ? parts.with(-1, `"${parts.at(-1)}"`) : parts).join(
        '',
      ),
    );
  const text = fc
    .tuple(fc.array(one, { minLength: 1, maxLength: 2 }), fc.constantFrom('', ','), fc.boolean())
    .map(([items, end, hasBraces]) => (hasBraces ? `{${items}${end}}` : `${items}${end}`));
  const texts = fc.sample(text, { seed: 1, numRuns: 600 });
  const isRead = (given) => matchSchema.safeParse({ matchers: [given] }).success;

  /** Writes a route for each text, and returns a function that says which of them take some labels. */
  function routesOf(given) {
    const routes = given.map((matcher, index) => ({
      receiver: `${index}`,
      matchers: [matcher],
      continue: true,
    }));
    const receivers = ['none', ...given.keys()].map((name) => ({ name: `${name}` }));
    const receiversOf = amtoolRoutes({ route: { receiver: 'none', routes }, receivers });
    return async (labels) => (await receiversOf(labels)).flatMap((index) => given[index] ?? []);
  }

  it('fits the same labels', async () => {
    // Two commas in a row are an error there, and nothing here.
    const good = texts.filter((given) => isRead(given) && !/,\s*,/.test(given));
    expect(good.length).toBeGreaterThan(300);
    const theirs = routesOf(good);
    for (const [index, x] of VALUES.entries()) {
      const labels = index % 3 ? { x, y: VALUES.at(-index) } : { x };
      expect(good.filter((given) => fitsMatchers(parseMatchers(given), labels))).toEqual(
        await theirs(labels),
      );
    }
  });

  it('refuses nothing that it reads', async () => {
    const bad = texts.filter((given) => !isRead(given)).slice(0, 30);
    expect(bad).toHaveLength(30);
    for (const given of bad)
      await expect(routesOf([given])({ x: 'a' }), given).rejects.toThrow(
        /bad matcher|double quote|parsing regexp/,
      );
  });
});
