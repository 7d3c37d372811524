import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { Stack } from 'aws-cdk-lib';
import { expect, it, onTestFinished } from 'vitest';
import { declarationsIn } from '../../functions/contract/stack/property.js';
import { AlertDelivery } from '../../infra/cdk/index.js';
import { parseConfig } from '../../infra/config/config.js';
import { newApp, permissionsOf, synth } from './synth.js';

const EXAMPLE = readFileSync('examples/alertpost.yaml', 'utf8');

function stackWith(text, props) {
  const folder = mkdtempSync(join(tmpdir(), 'alertpost-config-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const stack = new Stack(newApp(), 'Platform');
  const delivery = new AlertDelivery(stack, 'Alerts', props);
  if (text === undefined) return stack;
  writeFileSync(join(folder, 'a.yaml'), text);
  delivery.addConfig(join(folder, 'a.yaml'));
  return stack;
}

it('declares what the file holds, and grants its secrets and topics', () => {
  const arn = 'arn:aws:secretsmanager:eu-west-1:111111111111:secret:hook-AbCdEf';
  const text = EXAMPLE.replace(
    'destinations:',
    `destinations:
  hook: { service: generic, headers: { X-Key: { secret: alerts/slack } }, url: { secret: "${arn}", jsonField: url } }
  sms: { service: sns, topicArn: "arn:aws:sns:us-east-1:111111111111:on-call" }`,
  )
    .replace('sources:', 'sources:\n  alarms: { format: cloudwatch, to: ops, alarmNamePrefix: prod- }')
    .replaceAll('{ labels', '{ source: prometheus, labels');
  const template = synth(stackWith(text));
  const [{ Destinations, Sources, Inhibitions }] = template.all('Custom::AlertpostDestinations');
  const { destinations, sources, inhibitions } = parseConfig(text, 'a.yaml');
  expect([Destinations, Sources, Inhibitions].map(declarationsIn)).toEqual([
    destinations,
    sources,
    inhibitions,
  ]);
  expect(Destinations['by-severity'].definition.rules[1]).toEqual({
    to: 'ops',
    groupBy: ['alertname', 'cluster'],
  });
  const reached = (role) =>
    permissionsOf(template, role)
      .flatMap(({ resource }) => /(?<=:secret:).*|on-call/.exec(resource) ?? [])
      .sort();
  expect(reached('AlertsDeliverRole')).toEqual([
    'alerts/pagerduty-??????',
    'alerts/slack-??????',
    'hook-AbCdEf',
    'on-call',
  ]);
  expect(reached('AlertsIntakeFunctionRole')).toEqual(['alerts/prometheus-??????']);
  expect(JSON.stringify(template.all('AWS::Events::Rule'))).toContain('"prefix":"prod-"');
});

it("gives the same stack for a file's settings as for props", () => {
  const settings = { attemptTimeoutSeconds: 30, recoverEverySeconds: 60, retryDelaysSeconds: [1, 2] };
  const fromFile = synth(
    stackWith(JSON.stringify({ settings }), { failureLimit: 7, recoverEverySeconds: 60 }),
  );
  expect(fromFile.template).toEqual(synth(stackWith(undefined, { ...settings, failureLimit: 7 })).template);
  const alone = synth(stackWith('settings: { attemptTimeoutSeconds: 30, recoverEverySeconds: 60 }'));
  expect(alone.one('AlertsDeliver').Timeout).toBe(70);
  expect(alone.one('AlertsQueue').VisibilityTimeout).toBe(85);
  expect(alone.one('AlertsRecoverSchedule').ScheduleExpression).toBe('rate(1 minute)');
  expect(alone.one('AlertsMonitoringRecoverNotRunning').Period).toBe(60);
});

it.each([
  [EXAMPLE, { retryForSeconds: 60 }, /line 2: .*retryForSeconds: the construct has been given another value/],
  [EXAMPLE.replace('expect: [ops]', 'expect: [pager]'), {}, /line 37: the test failed/],
  [Buffer.from(`\ufeff${EXAMPLE}`, 'utf16le'), {}, /Cannot read .*a\.yaml: .*utf-8/],
])('stops synthesis at a mistake (%#)', (text, props, message) => {
  expect(() => stackWith(text, props)).toThrow(message);
});

it('reads a file in the CommonJS build too', () => {
  const built = createRequire(import.meta.url)('../../dist/cjs/infra/config/config.js');
  expect(built.parseConfig(EXAMPLE, 'a.yaml').destinations).toEqual(
    parseConfig(EXAMPLE, 'a.yaml').destinations,
  );
});

it('has the app read the file that is named as its stack, so that a forgotten -c deletes nothing', async () => {
  const cwd = mkdtempSync(join(tmpdir(), 'alertpost-config-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  writeFileSync(join(cwd, 'alertpost-prod.yaml'), EXAMPLE);
  writeFileSync(join(cwd, 'alertpost.yaml'), 'wrong: file');
  const tsx = createRequire(import.meta.url).resolve('tsx');
  await promisify(execFile)(process.execPath, ['--import', tsx, resolve('infra/cdk/app.ts')], {
    cwd,
    env: { ...process.env, CDK_OUTDIR: cwd, CDK_CONTEXT_JSON: '{"stage":"prod"}' },
  });
  expect(readFileSync(join(cwd, 'alertpost-prod.template.json'), 'utf8')).toContain('by-severity');
}, 60_000);
