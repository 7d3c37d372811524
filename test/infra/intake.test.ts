import { Stack, Validations } from 'aws-cdk-lib';
import { Key } from 'aws-cdk-lib/aws-kms';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { AwsSolutionsChecks } from 'cdk-nag';
import { describe, expect, it, vi } from 'vitest';
import { declarationsIn } from '../../functions/contract/stack/property.js';
import { AlertDelivery } from '../../infra/cdk/index.js';
import { newApp, permissionsOf, synth } from './synth.js';

vi.setConfig({ testTimeout: 300_000 });

function start(props = () => ({})) {
  const stack = new Stack(newApp(), 'Own');
  const delivery = new AlertDelivery(stack, 'Alerts', { email: 'a@example.com', ...props(stack) });
  const token = Secret.fromSecretCompleteArn(
    stack,
    'Token',
    'arn:aws:secretsmanager:us-east-1:111111111111:secret:token-AbCdEf',
  );
  return { stack, delivery, token };
}

const API = 'AWS::ApiGatewayV2::Api';

it('makes no function and no endpoint for a route, or a heartbeat that has no token', () => {
  const { stack, delivery, token } = start();
  delivery.addDestination('ops', { service: 'slack', url: token });
  delivery.addDestination('r', { service: 'route', rules: [{ to: 'ops' }] });
  delivery.addSource('tick', { format: 'heartbeat', to: 'r', everySeconds: 300 });
  const { template, all } = synth(stack);
  expect([Object.keys(template.Resources).filter((id) => id.includes('Intake')), delivery.intakeUrl]).toEqual(
    [[], undefined],
  );
  expect(declarationsIn(all('Custom::AlertpostDestinations')[0].Sources)).toEqual([
    { definition: { id: 'tick', format: 'heartbeat', to: 'r', everySeconds: 300 } },
  ]);
});

it('makes no endpoint for CloudWatch, and one for intake: true', () => {
  const alarms = start();
  alarms.delivery.addCloudWatchAlarms('cw', { to: 'ops' });
  expect(synth(alarms.stack).all(API)).toEqual([]);
  const open = synth(start(() => ({ intake: true, intakeRequestsPerSecond: 40 })).stack);
  expect(open.all('AWS::ApiGatewayV2::Stage')).toMatchObject([
    { DefaultRouteSettings: { ThrottlingRateLimit: 40, ThrottlingBurstLimit: 80 } },
  ]);
  expect(open.all('Custom::AlertpostDestinations')).toEqual([]);
});

describe('with every kind of source, and a key', () => {
  const { stack, delivery, token } = start((scope) => ({
    encryptionKey: new Key(scope, 'Key', { enableKeyRotation: true }),
  }));
  const topic = Topic.fromTopicArn(stack, 'Alarms', 'arn:aws:sns:us-east-1:111111111111:alarms');
  delivery.addDestination('ops', { service: 'none' });
  delivery.addCloudWatchAlarms('cw', { to: 'ops', alarmNamePrefix: 'prod-' });
  for (const id of ['sns', 'sns-2']) delivery.addCloudWatchAlarms(id, { to: 'ops', topic });
  for (const format of ['alertmanager', 'jobs']) delivery.addSource(format, { format, to: 'ops', token });
  const app = stack.node.root;
  Validations.of(app).addPlugins(new AwsSolutionsChecks(app));
  const full = synth(stack);

  it("passes cdk-nag's AwsSolutions pack and CDK's validation", () => {
    expect(new AwsSolutionsChecks(app).validateScope(app).violations).toEqual([]);
    expect(full.warnings).toEqual([]);
  });

  it('has one throttled API, with an alarm on its 429s and no header in its log', () => {
    expect(full.all(API)).toHaveLength(1);
    const [stage] = full.all('AWS::ApiGatewayV2::Stage');
    expect(stage).toMatchObject({
      StageName: '$default',
      DefaultRouteSettings: { ThrottlingRateLimit: 500 },
    });
    expect(stage.AccessLogSettings.Format).not.toMatch(/header|query/i);
    const [{ FilterPattern, MetricTransformations }] = full.all('AWS::Logs::MetricFilter');
    expect(FilterPattern).toContain('429');
    expect(full.one('AlertsMonitoringIntakeThrottled').Metrics[1].MetricStat.Metric.MetricName).toEqual(
      MetricTransformations[0].MetricName,
    );
  });

  it('hands a wrong path to the function too, which names the right one', () => {
    const keys = full.all('AWS::ApiGatewayV2::Route').map(({ RouteKey }) => RouteKey);
    expect(keys.sort()).toEqual([
      'ANY /v1/sources/{id}',
      'ANY /{proxy+}',
      ...['DELETE', 'GET', 'POST'].map((method) => `${method} /v1/sources/{id}/api/v2/{proxy+}`),
    ]);
  });

  it('leaves each of its own alarms out of the rule, also one that was made later', () => {
    const { EventPattern } = full.all('AWS::Events::Rule').find((rule) => rule.EventPattern);
    expect(EventPattern.detail).toEqual({ alarmName: [{ prefix: 'prod-' }] });
    const excluded = EventPattern.resources[0]['anything-but'].suffix.map(
      (name) => name['Fn::Join'][1][1].Ref,
    );
    expect([excluded.length, excluded.sort()]).toEqual([9, full.ids('AWS::CloudWatch::Alarm').sort()]);
  });

  it('keeps an event that cannot be handed over or taken in one dead-letter queue', () => {
    const arn = { 'Fn::GetAtt': [expect.stringMatching(/^AlertsIntakeDeadLetterQueue/), 'Arn'] };
    expect(full.all('AWS::Events::Rule').find((rule) => rule.EventPattern).Targets).toMatchObject([
      { DeadLetterConfig: { Arn: arn } },
    ]);
    expect(full.all('AWS::SNS::Subscription').filter(({ Protocol }) => Protocol === 'lambda')).toMatchObject([
      { RedrivePolicy: { 'Fn::If': expect.arrayContaining([{ deadLetterTargetArn: arn }]) } },
    ]);
    expect(full.all('AWS::Lambda::EventInvokeConfig')).toContainEqual(
      expect.objectContaining({ DestinationConfig: { OnFailure: { Destination: arn } } }),
    );
    expect(JSON.stringify(full.all('AWS::KMS::Key'))).toMatch(/events\.amazonaws\.com.*sns\.amazonaws\.com/);
  });

  it('lets intake read no destination and change no source', () => {
    const tables = permissionsOf(full, 'AlertsIntakeFunctionRole').filter(({ action }) =>
      action.startsWith('dynamodb'),
    );
    expect(
      tables
        .map(
          ({ action, resource, condition }) =>
            `${action} ${resource} ${Object.values(condition['ForAllValues:StringLike'])}`,
        )
        .sort(),
    ).toEqual([
      'dynamodb:BatchGetItem AlertsStateTable leases#*',
      'dynamodb:GetItem AlertsDestinationsTable "/sources"',
      'dynamodb:GetItem AlertsHealthTable "/source-status"',
      'dynamodb:GetItem AlertsHealthTable "/sources"',
      'dynamodb:PutItem AlertsHealthTable "/source-status"',
      'dynamodb:Query AlertsDestinationsTable "/sources"',
      'dynamodb:Query AlertsHealthTable "/sources"',
      'dynamodb:Query AlertsStateTable leases#*',
    ]);
  });
});

it('refuses a token in plain text or none, a bad or repeated source, and its own topic', () => {
  const { delivery, token } = start();
  const add = (props) => () => delivery.addSource('a', { format: 'jobs', to: 'ops', token, ...props });
  expect(add({ token: 'hush' })).toThrow(/^(?!.*hush).*token: expected a Secrets/);
  expect(add({ token: undefined })).toThrow('token: expected');
  expect(add({ format: 'heartbeat' })).toThrow('everySeconds: is required');
  expect(() => delivery.addCloudWatchAlarms('b', { to: 'ops', topic: delivery.topic })).toThrow(
    'must not loop',
  );
  add()();
  expect(add()).toThrow('declared twice');
});
