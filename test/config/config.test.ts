import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { parseConfig, warningsOf } from '../../infra/config/config.js';

const parse = (text) => parseConfig(text, 'a.yaml');
const valuesIn = (text) => ({ ...parse(text), where: undefined });
const EXAMPLE = readFileSync('examples/alertpost.yaml', 'utf8');

it('gives what provision takes, with references in the place of secrets', () => {
  const { settings, destinations, sources } = parse(`
settings: { retryForSeconds: 7200 }
destinations:
  hook:
    service: generic
    url: { secret: hooks, jsonField: url }
    headers: { Accept: text/plain, X-Key: { secret: key } }
sources:
  beat: { format: heartbeat, to: hook, everySeconds: 60 }
inhibitions:
`);
  expect(settings).toEqual({ retryForSeconds: 7200 });
  expect(destinations).toEqual([
    {
      definition: { id: 'hook', service: 'generic', headers: { Accept: 'text/plain' } },
      references: [
        { field: 'url', secretId: 'hooks', jsonField: 'url' },
        { field: 'headers', key: 'X-Key', secretId: 'key' },
      ],
    },
  ]);
  expect(sources).toEqual([
    { definition: { id: 'beat', format: 'heartbeat', to: 'hook', everySeconds: 60 } },
  ]);
});

it('reads a file as people save it like a clean one', () => {
  const clean = `
destinations:
  "404": { service: slack, token: { secret: "1" }, channel: "0123", sendResolved: false, digest: true }
  chat: { service: telegram, token: { secret: "1" }, chatId: "-1001234567890123456", sendResolved: false }
  route:
    service: route
    rules:
      - to: "404"
        match: { labels: { country: "no", version: "1.10", paged: "true" } }
        remindSeconds: 14400
        continue: true
        muteDuring: [{ times: ["09:00-17:00"], years: ["2027"], daysOfMonth: ["1", "1:7", "-1"] }]
`;
  const saved = `\ufeff
x-quiet: &quiet { token: { secret: 1 }, sendResolved: no }
destinations:
  404: { <<: *quiet, service: Slack, channel: 0123, digest: on }
  chat: { <<: *quiet, service: telegram, chatId: -1001234567890123456 }
  route:
    service: route
    rules:
      - to: 404
        match: { labels: { country: no, version: 1.10, paged: true } }
        remindSeconds: "14400"
        continue: True
        muteDuring: [{ times: [09:00-17:00], years: [2027], daysOfMonth: [1, 1:7, -1] }]
`.replaceAll('\n', '\r\n');
  expect(valuesIn(saved)).toEqual(valuesIn(clean));
  expect(parse(saved).destinations[0].definition).toMatchObject({ channel: '0123', sendResolved: false });
});

it.each([
  ['settings:', 'setings:', 'line 2: setings: unknown key'],
  ['7200', '2h', 'line 3: settings.retryForSeconds: expected number'],
  ...['http://me:s3cret@proxy', 'HTTP://me:s3cret@proxy', 'http://me:my s3cret@proxy'].map((url) => [
    'retryForSeconds: 7200',
    `proxyUrl: ${url}`,
    'line 3: settings.proxyUrl: holds a password',
  ]),
  [
    'alerts/slack',
    'xoxb-1234567890-1234567890-s3cret',
    'line 8: destinations.ops.token.secret: expected the name',
  ],
  ['service: slack', 'service: slak', 'line 7: destinations.ops.service: expected one of'],
  ['{ secret: alerts/slack }', 'xoxb-s3cret', 'line 8: destinations.ops.token: expected { secret: NAME }'],
  [
    '{ secret: alerts/slack }',
    '{ secret: "https://s3cret" }',
    'line 8: destinations.ops.token.secret: expected the name',
  ],
  [
    '{ secret: alerts/slack }',
    '{ secret: a, value:s3cret: b }',
    'line 8: destinations.ops.token.value…: unknown key',
  ],
  ['"#ops"', '#ops', 'line 9: destinations.ops.channel: has no value'],
  ['channel: "#ops"', 'chanel: ops', 'line 9: destinations.ops.chanel: is no field of a slack destination'],
  ['"#ops"', 'ops\n    titleTemplate: "{{#if"', 'line 10: destinations.ops.titleTemplate: '],
  ['"#ops"', 'ops\n    id: other', 'line 10: destinations.ops.id: is not given'],
  ['  pager:', '  pa ger:', 'line 10: destinations.pa…: expected 1 to 128 letters'],
  [
    'fallbackId: ops',
    'fallbackId: opps',
    'line 13: destinations.pager.fallbackId: this file has no destination "opps"',
  ],
  [
    'fallbackId: ops',
    'fallbackId: by-severity',
    'line 13: destinations.pager.fallbackId: "by-severity" is a route',
  ],
  [
    'severity: critical }\n',
    'matchers: ["a=~("] }\n',
    'line 17: destinations.by-severity.rules.0.match.matchers.0: The matcher',
  ],
  [
    'severity: critical }\n',
    'sourceId: prom }\n',
    'line 17: destinations.by-severity.rules.0.match.sourceId: this file has no source',
  ],
  ['continue: true', 'contine: true', 'line 19: destinations.by-severity.rules.0.contine: unknown key'],
  [
    'continue: true',
    'rules: [{ to: [ops, x] }]',
    'line 19: destinations.by-severity.rules.0.rules.0.to.1: this file has no',
  ],
  ['to: by-severity', 'to: nobody', 'line 26: sources.prometheus.to: this file has no destination'],
  ['{ secret: alerts/prometheus }', 's3cret', 'line 27: sources.prometheus.token: expected { secret: NAME }'],
  ['equal:', 'equals:', 'line 33: inhibitions.node-down.equals: unknown key'],
  [
    'alertId: NodeDown',
    'sourceId: x',
    'line 31: inhibitions.node-down.when.sourceId: this file has no source',
  ],
  ['expect: [ops]', 'expect: [opps]', 'line 37: tests.1.expect.0: this file has no destination'],
])('refuses %j as %j, by line and without a secret', (from, to, message) => {
  const read = () => parse(EXAMPLE.replace(from, to));
  expect(read).toThrow(`a.yaml, ${message}`);
  expect(read).not.toThrow('s3cret');
});

it('refuses an empty file, which would delete all that is declared', () => {
  expect(() => parse('# nothing yet\n')).toThrow('a.yaml, line 1: expected settings, destinations');
});

it('names several mistakes at once, by line', () => {
  expect(() => parse(EXAMPLE.replace('7200', '0').replace('equal:', 'equals:'))).toThrow(
    /line 3: .*line 33: /,
  );
});

it('warns of a rule that cannot be reached, by line', () => {
  expect(warningsOf(parse(EXAMPLE))).toEqual([]);
  expect(warningsOf(parse(EXAMPLE.replace('cluster]', 'cluster]\n      - to: pager')))).toEqual([
    expect.stringContaining('a.yaml, line 22: in by-severity, rules.2 can never be reached'),
  ]);
});

it('is the example that the manual shows', () => {
  expect(readFileSync('docs/configuration.md', 'utf8')).toContain(EXAMPLE);
});
