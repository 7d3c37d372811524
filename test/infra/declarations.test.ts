import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { NestedStack, Stack } from 'aws-cdk-lib';
import { AccountRootPrincipal, Role } from 'aws-cdk-lib/aws-iam';
import { Key } from 'aws-cdk-lib/aws-kms';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { Construct } from 'constructs';
import { expect, it, onTestFinished, vi } from 'vitest';
import { OUTPUT_DECLARATIONS, readStackConfig } from '../../functions/contract/stack/environment.js';
import { declarationsIn } from '../../functions/contract/stack/property.js';
import { AlertDelivery } from '../../infra/cdk/index.js';
import { localClients } from '../../infra/local/clients.js';
import { saveDeclared } from '../../infra/localstack/declared.js';
import { ROOT } from '../docs/markdown.js';
import { startStack } from '../support/local.js';
import { newApp, synth } from './synth.js';

vi.setConfig({ testTimeout: 300_000 });

const RESOURCE = 'Custom::AlertpostDestinations';

function start(app = newApp()) {
  const stack = new Stack(app, 'Platform');
  return { app, stack, delivery: new AlertDelivery(stack, 'Alerts', { email: 'a@example.com' }) };
}

it("declares a team's destinations in the team's own stack, with their grants, and makes no cycle", () => {
  const { app, stack, delivery } = start();
  delivery.addDestination('ops', { service: 'slack', url: new Secret(stack, 'Ops') });
  delivery.addDestination('r', { service: 'route', rules: [{ to: ['db', 'mail'] }] });
  const team = new Stack(new Construct(app, 'Teams'), 'Team', { stackName: 'Team' });
  const url = new Secret(team, 'Url', { encryptionKey: new Key(team, 'Key') });
  delivery.addDestination('db', { service: 'slack', url, fallbackId: 'ops' });
  delivery.addDestination('mail', { service: 'sns', topicArn: new Topic(team, 'Mail') });
  delivery.addSource('prom', { format: 'alertmanager', to: 'r', token: new Secret(team, 'Token') });
  delivery.grantDispatch(new Role(team, 'Evaluator', { assumedBy: new AccountRootPrincipal() }));

  const [ours, theirs] = [stack, team].map(synth);
  expect([stack.dependencies, team.dependencies]).toEqual([[], [stack]]);
  const idsIn = ({ all }) =>
    JSON.stringify(all(RESOURCE).map(({ Expected, ...own }) => own)).match(/(?<=definition":\{"id":")\w+/g);
  expect([idsIn(ours), idsIn(theirs)]).toEqual([
    ['ops', 'r'],
    ['db', 'mail', 'prom'],
  ]);
  expect(theirs.all(RESOURCE)[0].Owner).toBe('Team');
  const policies = JSON.stringify(
    ['AWS::IAM::Policy', 'AWS::SecretsManager::ResourcePolicy'].map(theirs.all),
  );
  for (const action of ['secretsmanager:GetSecretValue', 'kms:Decrypt', 'sns:Publish'])
    expect(policies).toContain(action);
});

it("tells the construct's stack which team declares what, by the name that the team gives, also if that is nested", () => {
  const { app, stack, delivery } = start();
  const team = new Stack(app, 'Team', { stackName: 'team-prod' });
  const nested = new NestedStack(team, 'Nested');
  team.addStackDependency(stack);
  delivery.addDestination('db', { service: 'slack', url: new Secret(team, 'Url') });
  delivery.addSource('prom', { format: 'alertmanager', to: 'db', token: new Secret(nested, 'Token') });
  expect(JSON.parse(synth(stack).all(RESOURCE)[0].Teams ?? '{}')).toEqual({
    destinations: [['db', 'team-prod']],
    sources: [['prom', 'Team/Nested']],
  });
  const { Resources } = JSON.parse(readFileSync(join(app.outdir, nested.templateFile), 'utf8'));
  const inNested = Object.values(Resources).find(({ Type }) => Type === RESOURCE).Properties;
  expect([synth(team).all(RESOURCE)[0].Owner, inNested.Owner]).toEqual(['team-prod', 'Team/Nested']);
});

it('keeps a destination at home if its secret is in a stack that does not depend on ours, also in another region', () => {
  const [app, account] = [newApp(), '111111111111'];
  const stack = new Stack(app, 'Platform', { env: { account, region: 'us-east-1' } });
  const delivery = new AlertDelivery(stack, 'Alerts');
  const others = ['us-east-1', 'eu-west-1'].map(
    (region) => new Stack(app, region, { env: { account, region } }),
  );
  for (const other of others)
    delivery.addDestination(other.region, {
      service: 'slack',
      url: new Secret(other, 'Url', { secretName: 'url' }),
    });
  expect(JSON.stringify(synth(stack).all(RESOURCE))).toContain(
    `secretsmanager:eu-west-1:${account}:secret:url`,
  );
  expect(others.map((other) => [synth(other).all(RESOURCE), other.dependencies])).toEqual([
    [[], []],
    [[], []],
  ]);
});

it("takes an explicit dependency for a team's, and moves nothing that only names a team's destination", () => {
  const { app, stack, delivery } = start();
  const [db, web] = ['Db', 'Web'].map((id) => new Stack(app, id));
  for (const team of [db, web]) {
    team.addStackDependency(stack);
    delivery.addDestination(team.stackName, { service: 'slack', url: new Secret(team, 'Url') });
  }
  delivery.addDestination('r', { service: 'route', rules: [{ to: ['Web', 'Db'] }] });
  const [{ Destinations, Expected }] = synth(stack).all(RESOURCE);
  const ids = (property) => declarationsIn(property).map(({ definition }) => definition.id);
  expect([ids(Destinations), ids(Expected)]).toEqual([['r'], ['Web', 'Db']]);
  expect([stack, db, web].map(({ dependencies }) => dependencies.map(String))).toEqual([
    [],
    ['Platform'],
    ['Platform'],
  ]);
  expect(synth(db).all('AWS::IAM::Policy')).toEqual([]);
});

it("checks a route's matchers at synth", () => {
  const { stack, delivery } = start();
  const add = (match) => delivery.addDestination('r', { service: 'route', rules: [{ match, to: 'ops' }] });
  delivery.addDestination('ops', { service: 'none' });
  expect(() => add({ matchers: ['team=~"("'] })).toThrow('0.match.matchers.0: The matcher team=~"("');
  expect(() => add({ labels: { 'env!': 'dev' } })).toThrow('Write the matcher env!="dev"');
  add({ sourceId: 'prom', matchers: ['env!=dev'] });
  const [, { definition }] = declarationsIn(synth(stack).all(RESOURCE)[0].Destinations);
  expect(definition.rules).toEqual([{ match: { sourceId: 'prom', matchers: ['env!=dev'] }, to: 'ops' }]);
});

it('checks options and templates at synth, and warns of a rule that can never be reached', () => {
  const { stack, delivery } = start();
  const ops = { service: 'slack', url: new Secret(stack, 'Ops') };
  const add = (id, props) => () => delivery.addDestination(id, props);
  expect(add('ops', { ...ops, muteDuring: [{ timeZone: 'Berlin' }] })).toThrow(
    '"ops": muteDuring.0.timeZone',
  );
  expect(add('ops', { ...ops, bodyTemplate: '{{#if a}}' })).toThrow('bodyTemplate: the template does not');
  const rules = [{ to: 'ops', rules: [{ sendResolved: false }, { to: 'db' }] }];
  expect(add('r', { service: 'route', rules, sendResolved: false })).toThrow('give it to its rules');
  const fields = { holdResolveSeconds: 60, activeDuring: [{ months: [1] }], titleTemplate: '{{title}}' };
  delivery.addDestination('ops', { ...ops, ...fields });
  delivery.addDestination('r', { service: 'route', rules });
  const { all, warnings } = synth(stack);
  const declared = declarationsIn(all(RESOURCE)[0].Destinations);
  expect(declared).toMatchObject([{ definition: fields }, { definition: { rules } }]);
  expect(warnings.join()).toContain('In the route "r", rules.0.rules.1 can never be reached');
  expect(warnings.join()).toContain('names "db", which nobody declares');
});

it("takes an e-mail's password only as a secret, and no format beside a body", () => {
  const { stack, delivery } = start();
  const secret = new Secret(stack, 'Smtp');
  const mail = {
    service: 'email',
    host: 'mail.test',
    user: 'ana',
    from: 'a@example.com',
    to: ['b@example.com'],
  };
  const add = (props) => () => delivery.addDestination('mail', props);
  expect(add({ ...mail, password: 'hush' })).toThrow('password: expected');
  expect(add(mail)).toThrow('password: is required with user');
  expect(add({ service: 'generic', url: secret, format: 'alertmanager', body: '{}' })).toThrow(
    'format: cannot',
  );
  add({ ...mail, user: { secret, jsonField: 'user' }, password: { secret, jsonField: 'password' } })();
  const declared = declarationsIn(synth(stack).all(RESOURCE)[0].Destinations);
  expect(declared).toMatchObject([
    { definition: { to: mail.to }, references: [{ field: 'user' }, { field: 'password' }] },
  ]);
});

it("keeps 200 destinations' secrets within IAM's limits", () => {
  const { stack, delivery } = start();
  const arns = Array.from(
    { length: 200 },
    (_, index) =>
      `arn:aws:secretsmanager:ap-southeast-2:111111111111:secret:platform/alerting/webhooks/team-${index}-AbCdEf`,
  );
  for (const [index, arn] of arns.entries())
    delivery.addDestination(`team-${index}`, {
      service: 'slack',
      url: Secret.fromSecretCompleteArn(stack, `S${index}`, arn),
    });
  const { all, one, template } = synth(stack);
  const managed = all('AWS::IAM::ManagedPolicy').map(({ PolicyDocument }) => JSON.stringify(PolicyDocument));
  const inline = JSON.stringify(one('AlertsDeliverRoleDefaultPolicy').PolicyDocument);
  expect(managed.length).toBeLessThanOrEqual(10);
  expect(Math.max(...managed.map(({ length }) => length))).toBeLessThan(6144);
  expect(inline.length).toBeLessThan(10_240 / 2);
  expect(arns.filter((arn) => ![inline, ...managed].join().includes(arn))).toEqual([]);
  expect(JSON.stringify(template).length).toBeLessThan(1_000_000);
});

it('warns of a fallback that nobody declares', () => {
  const { stack, delivery } = start();
  const url = Secret.fromSecretNameV2(stack, 'Url', 'url');
  delivery.addDestination('a', { service: 'slack', url, fallbackId: 'later' });
  delivery.addDestination('later', { service: 'slack', url, fallbackId: 'pagre' });
  expect(synth(stack).warnings).toEqual([expect.stringContaining('The fallbackId of "later" names "pagre"')]);
});

it('declares inhibitions, and refuses a bad one or one twice', () => {
  const { stack, delivery } = start();
  const props = { when: { alertId: 'NodeDown' }, hold: { severity: 'warning' } };
  delivery.addInhibition('down', props);
  expect(() => delivery.addInhibition('down', props)).toThrow('"down": it is declared twice');
  expect(() => delivery.addInhibition('x', { ...props, waitSeconds: 0.5 })).toThrow('"x": waitSeconds');
  const [{ Inhibitions }] = synth(stack).all(RESOURCE);
  expect(declarationsIn(Inhibitions)).toEqual([{ id: 'down', ...props, equal: [], waitSeconds: 30 }]);
});

it('gives the LocalStack script what is declared, which it saves', async () => {
  const app = newApp();
  app.node.setContext(OUTPUT_DECLARATIONS, 'true');
  const { stack, delivery } = start(app);
  delivery.addDestination('ops', { service: 'slack', url: Secret.fromSecretNameV2(stack, 'Url', 'url') });
  delivery.addSource('tick', { format: 'heartbeat', to: 'ops', everySeconds: 600 });
  delivery.addInhibition('down', { when: { alertId: 'NodeDown' }, hold: {} });
  // LocalStack gives no `Description`.
  const outputs = Object.entries(synth(stack).template.Outputs).map(([OutputKey, { Value }]) => ({
    OutputKey,
    OutputValue: Value,
  }));

  const { admin, env } = await startStack();
  expect(await saveDeclared({ ...readStackConfig(env), ...localClients(env) }, outputs)).toBe(3);
  expect(await admin.listInhibitions()).toMatchObject([{ id: 'down', declared: true }]);
  expect([await admin.listDestinations(), await admin.listSources()]).toMatchObject([
    [{ id: 'ops', declared: true }],
    [{ id: 'tick', declared: true }],
  ]);
});

it('can be required when the package is linked as a folder', () => {
  const cwd = mkdtempSync(join(tmpdir(), 'alertpost-linked-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  mkdirSync(join(cwd, 'node_modules'));
  symlinkSync(ROOT, join(cwd, 'node_modules/alertpost'));
  symlinkSync(join(ROOT, 'node_modules/aws-cdk-lib'), join(cwd, 'node_modules/aws-cdk-lib'));
  const script = `const { App, Stack } = require('aws-cdk-lib');
    const stack = new Stack(new App({ outdir: 'out' }), 'S');
    console.log(new (require('alertpost/cdk').AlertDelivery)(stack, 'Alerts').alarms.length);`;
  expect(
    execFileSync(process.execPath, ['-e', script], { cwd, encoding: 'utf8', stdio: 'pipe' }).trim(),
  ).toBe('6');
});
