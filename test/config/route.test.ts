import { expect, it, onTestFinished } from 'vitest';
import { SILENT } from '../../functions/telemetry/telemetry.js';
import { parseConfig } from '../../infra/config/config.js';
import { failuresOf, routeOf } from '../../infra/config/route.js';
import { startConfigured } from '../../infra/local/configured.js';

const TARGETS = ['warning', 'raw', 'named', 'placed', 'replica', 'team', 'source', 'beat'];
const TEXT = `
x-hook: &hook { service: generic, url: { secret: unset } }
x-source: &source { to: route, token: { secret: unset } }
destinations:
${TARGETS.map((id) => `  ${id}: *hook`).join('\n')}
  theirs: { <<: *hook, teamId: web }
  db-route: { service: route, teamId: db, rules: [{ match: { teamId: db }, to: team }] }
  route:
    service: route
    rules:
      - { continue: true, to: warning, match: { severity: warning } }
      - { continue: true, to: raw, match: { matchers: [severity=P3] } }
      - continue: true
        to: named
        match: { alertId: Disk* }
        rules: [{ to: placed, match: { group: node=a } }]
      - { continue: true, to: replica, match: { labels: { replica: "*" } } }
      - { continue: true, to: [team, theirs], match: { teamId: db } }
      - { continue: true, to: source, match: { sourceId: grafana } }
      - { to: beat, match: { alertId: tick } }
sources:
  prometheus: { <<: *source, format: prometheus, ignoreLabels: [replica] }
  alertmanager: { <<: *source, format: alertmanager, teamId: db }
  grafana: { <<: *source, format: grafana }
  inherits: { <<: *source, format: prometheus, to: db-route }
  jobs: { <<: *source, format: jobs }
  tick: { format: heartbeat, to: route, everySeconds: 3600 }
`;
const config = parseConfig(TEXT, 'a.yaml');

it('sends an alert where the real source and deliver do', async () => {
  const printed = [];
  const print = (id, text) => printed.push({ id, text });
  const stack = await startConfigured(config, {
    logger: SILENT,
    print,
    send: [],
    tokenOf: (id) => `token-of-${id}`,
  });
  onTestFinished(() => stack.stop());
  await stack.load(config);
  const labelSets = [
    { alertname: 'DiskFull', severity: 'P3', node: 'a', replica: '1' },
    { alertname: 'DiskSlow', Severity: 'Warn', node: 'b', replica: '' },
    { alertname: 'Other' },
  ];
  const questions = ['prometheus', 'alertmanager', 'grafana', 'inherits'].flatMap((source) =>
    labelSets.map((labels, index) => ({ source, labels: { ...labels, zone: `${source}-${index}` } })),
  );
  for (const { source, labels } of questions) {
    const isApi = source === 'prometheus' || source === 'inherits';
    const { status } = await fetch(
      `${stack.intakeUrl}/v1/sources/${source}${isApi ? '/api/v2/alerts' : ''}`,
      {
        method: 'POST',
        headers: { authorization: `Bearer token-of-${source}` },
        body: JSON.stringify(isApi ? [{ labels }] : { alerts: [{ status: 'firing', labels }] }),
      },
    );
    expect(status).toBeLessThan(300);
  }
  await stack.idle();
  for (const question of questions) {
    const told = printed.filter(({ text }) => text.includes(question.labels.zone)).map(({ id }) => id);
    const { targets, wrongTeam } = routeOf(config, question);
    expect([question, targets.filter((id) => !wrongTeam.includes(id)).sort()]).toEqual([
      question,
      told.sort(),
    ]);
  }
  expect(new Set(printed.map(({ id }) => id))).toEqual(new Set(TARGETS.filter((id) => id !== 'beat')));
});

it("routes a heartbeat's silence, and jobs with or without a source", () => {
  const labels = { alertname: 'DiskFull' };
  expect(routeOf(config, { source: 'tick', labels: {} }).targets).toEqual(['beat']);
  expect(routeOf(config, { source: 'jobs', labels, group: 'node=a' })).toMatchObject({
    targets: ['placed'],
    rules: [{ path: ['destinations', 'route', 'rules', '2', 'rules', '0'] }],
  });
  expect(routeOf(config, { to: 'db-route', labels }).targets).toEqual(['team']);
  expect(routeOf(config, { to: 'db-route', labels, teamId: 'web' })).toMatchObject({
    targets: [],
    wrongTeam: ['db-route'],
  });
});

it.each([
  ['{ source: grafana, labels: { severity: warning }, expect: [source, warning] }', undefined],
  [
    '{ source: grafana, labels: { severity: warning }, expect: [source] }',
    'Expected source, but it goes to source, warning',
  ],
  ['{ source: jobs, expect: [beat] }', 'Expected beat, but it goes to no destination'],
  ['{ source: alertmanager, labels: { a: b }, expect: [team] }', 'It is parked at theirs, of another team'],
  [
    '{ source: prometheus, labels: { replica: a }, expect: [] }',
    'The source "prometheus" would refuse it. labels',
  ],
  ['{ source: grafana, teamId: db, expect: [] }', 'The source "grafana" sets an alert'],
  ['{ expect: [] }', 'Say which source: prometheus, alertmanager'],
])('runs the test %s', (test, failure) => {
  expect(failuresOf(parseConfig(`tests: [${test}]${TEXT}`, 'a.yaml'))).toEqual(
    failure ? [expect.stringContaining(`a.yaml, line 1: the test failed. ${failure}`)] : [],
  );
});

it("lists another team's destination among the targets too, as previewRoute does", () => {
  const file = `
destinations:
  theirs: { service: none, teamId: db }
  route: { service: route, rules: [to: theirs] }`;
  expect(routeOf(parseConfig(file, 'a.yaml'), { labels: {}, teamId: 'web' })).toMatchObject({
    targets: ['theirs'],
    wrongTeam: ['theirs'],
  });
});
