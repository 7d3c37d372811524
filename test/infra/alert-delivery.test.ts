import { type App, CfnParameter, CfnResource, RemovalPolicy, Stack, Validations } from 'aws-cdk-lib';
import { SubnetType, Vpc } from 'aws-cdk-lib/aws-ec2';
import { AccountRootPrincipal, Role } from 'aws-cdk-lib/aws-iam';
import { Key } from 'aws-cdk-lib/aws-kms';
import { RetentionDays } from 'aws-cdk-lib/aws-logs';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { EmailSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import { AwsSolutionsChecks } from 'cdk-nag';
import { beforeAll, describe, expect, it } from 'vitest';
import { declarationsIn } from '../../functions/contract/stack/property.js';
import { checkDeclared } from '../../functions/receivers/destination.js';
import { AlertDelivery } from '../../infra/cdk/index.js';
import { AlertpostStack } from '../../infra/cdk/stack.js';
import { newApp, permissionsOf, synth } from './synth.js';

type Synthesized = ReturnType<typeof synth>;

const email = 'oncall@example.com';
const nag = (app) => new AwsSolutionsChecks(app).validateScope(app).violations.map((v) => v.ruleName);
const secretIn = (stack, name) =>
  Secret.fromSecretCompleteArn(
    stack,
    name,
    `arn:aws:secretsmanager:us-east-1:111111111111:secret:${name}-AbCdEf`,
  );

describe('two stages of the app, with the defaults', () => {
  let app: App;
  let prod: Synthesized;
  let dev: Synthesized;
  beforeAll(() => {
    app = newApp();
    const stacks = [
      new AlertpostStack(app, 'alertpost-prod', { email, withEvaluator: true }),
      new AlertpostStack(app, 'alertpost-dev', {}),
    ];
    Validations.of(app).addPlugins(new AwsSolutionsChecks(app));
    [prod, dev] = stacks.map(synth);
  }, 300_000);

  it("pass cdk-nag's AwsSolutions pack and CDK's validation", () => {
    expect(nag(app)).toEqual([]);
    expect(prod.warnings).toEqual([]);
  });

  it('keep the logical ids of the queues and tables, since a new id would replace the data', () => {
    expect([...dev.ids('AWS::SQS::Queue'), ...dev.ids('AWS::DynamoDB::Table')]).toEqual([
      'AlertsDeadLetterQueueFD3BEF0F',
      'AlertsQueue8B32A74D',
      expect.stringMatching(/^AlertsTimerQueue/),
      'AlertsStateTableBA462A51',
      'AlertsHealthTableAA053CE2',
      'AlertsDestinationsTable3EFD8E9D',
    ]);
    // So would a new name.
    const names = dev.all('AWS::SQS::Queue').map(({ QueueName }) => QueueName['Fn::Join'][1]);
    expect(names.map(([prefix, , suffix]) => `${prefix}STACK${suffix}`)).toEqual([
      'alertpost-dev-Alerts-34CEB234-STACK-dead.fifo',
      'alertpost-dev-Alerts-34CEB234-STACK.fifo',
      'alertpost-dev-Alerts-34CEB234-STACK-timers',
    ]);
  });

  it('share no physical name and export nothing', () => {
    const names = ({ template }) =>
      Object.values(template.Resources).flatMap(({ Properties = {} }) =>
        Object.entries(Properties)
          .filter(([key]) => /^(Queue|Table|Topic|Role|LogGroup|Alarm|Dashboard|Alias)?Name$/.test(key))
          .map(([, value]) => JSON.stringify(value)),
      );
    expect(names(prod)).toHaveLength(3);
    expect(new Set([...names(prod), ...names(dev)]).size).toBe(6);
    for (const fn of prod.all('AWS::Lambda::Function')) expect(fn.FunctionName).toBeUndefined();
    for (const output of Object.values(prod.template.Outputs)) expect(output.Export).toBeUndefined();
  });

  it('retain their queues and tables, and can restore destinations', () => {
    for (const id of [...dev.ids('AWS::SQS::Queue'), ...dev.ids('AWS::DynamoDB::Table')])
      expect(dev.template.Resources[id].DeletionPolicy).toBe(
        /Timer/.test(id) ? 'Delete' : 'RetainExceptOnCreate',
      );
    expect(dev.one('AlertsDestinationsTable').PointInTimeRecoverySpecification).toEqual({
      PointInTimeRecoveryEnabled: true,
    });
  });

  it('feed an arm64 function on Node 24 from an encrypted high-throughput FIFO queue', () => {
    expect(dev.one('AlertsQueue')).toMatchObject({
      FifoQueue: true,
      MaximumMessageSize: 1_048_576,
      DeduplicationScope: 'messageGroup',
      FifoThroughputLimit: 'perMessageGroupId',
      SqsManagedSseEnabled: true,
      VisibilityTimeout: dev.one('AlertsDeliver').Timeout + 15,
    });
    expect(dev.all('AWS::Lambda::EventSourceMapping')).toMatchObject([
      { FunctionResponseTypes: ['ReportBatchItemFailures'], ScalingConfig: { MaximumConcurrency: 50 } },
      { FunctionResponseTypes: ['ReportBatchItemFailures'], ScalingConfig: { MaximumConcurrency: 20 } },
    ]);
    expect(prod.all('AWS::Lambda::Function')).toMatchObject(
      Array(4).fill({ Runtime: 'nodejs24.x', Architectures: ['arm64'] }),
    );
  });

  it('allow the two functions that invoke each other to do so', () => {
    expect(['AlertsDeliver', 'AlertsSchedule'].map((id) => dev.one(id).RecursiveLoop)).toEqual([
      'Allow',
      'Allow',
    ]);
  });

  it('refuse plain HTTP on the queues and the topic', () => {
    const policies = [...dev.all('AWS::SQS::QueuePolicy'), ...dev.all('AWS::SNS::TopicPolicy')];
    expect(policies).toHaveLength(4);
    for (const { PolicyDocument } of policies)
      expect(PolicyDocument.Statement).toContainEqual(
        expect.objectContaining({ Effect: 'Deny', Condition: { Bool: { 'aws:SecureTransport': 'false' } } }),
      );
  });

  it('send six alarms to the topic, and have one dashboard', () => {
    const topic = [{ Ref: dev.ids('AWS::SNS::Topic')[0] }];
    expect(dev.all('AWS::CloudWatch::Alarm')).toMatchObject(Array(6).fill({ AlarmActions: topic }));
    expect(dev.one('AlertsMonitoringOldestMessage')).toMatchObject({
      Threshold: 180,
      Period: 60,
      EvaluationPeriods: 1,
    });
    expect(JSON.stringify(dev.one('AlertsMonitoringThrottles'))).toMatch(
      /AlertsDeliver.*"MetricName":"Throttles"/,
    );
    expect(dev.one('AlertsMonitoringLate')).toMatchObject({ MetricName: 'Overdue', Threshold: 300 });
    expect(dev.one('AlertsMonitoringRecoverNotRunning').TreatMissingData).toBe('breaching');
    expect(dev.all('AWS::CloudWatch::Dashboard')).toHaveLength(1);
  });

  it('warn when nobody subscribes', () => {
    expect(dev.warnings).toEqual([expect.stringContaining('Nobody subscribes')]);
  });

  it('let the evaluator send and read feedback, but not read destinations or parked notifications', () => {
    const ours = permissionsOf(prod, 'EvaluatorRole').filter(({ resource }) => /^Alerts/.test(resource));
    expect(new Set(ours.map(({ resource }) => resource))).toEqual(
      new Set(['AlertsQueue', 'AlertsStateTable']),
    );
    for (const { action, resource, condition } of ours) {
      if (resource === 'AlertsQueue') expect(action).toBe('sqs:SendMessage');
      else {
        // A scan has no leading key, so the condition would not hold it back.
        expect(action).not.toBe('dynamodb:Scan');
        expect(condition).toEqual({ 'ForAllValues:StringLike': { 'dynamodb:LeadingKeys': ['feedback#*'] } });
      }
    }
    expect(Object.keys(prod.one('Evaluator').Environment.Variables).sort()).toEqual([
      'ALERTPOST_QUEUE_URL',
      'ALERTPOST_STATE_TABLE',
      'EVALUATOR_TABLE',
    ]);
  });
});

describe("with the user's key, VPC and destinations", () => {
  let app: App;
  let full: Synthesized;
  beforeAll(() => {
    app = newApp();
    const stack = new Stack(app, 'Full');
    const delivery = new AlertDelivery(stack, 'Alerts', {
      encryptionKey: new Key(stack, 'Key', { enableKeyRotation: true }),
      vpc: Vpc.fromVpcAttributes(stack, 'Vpc', {
        vpcId: 'vpc-0123456789abcdef0',
        availabilityZones: ['us-east-1a'],
        privateSubnetIds: ['subnet-0123456789abcdef0'],
        privateSubnetRouteTableIds: ['rtb-0123456789abcdef0'],
      }),
      maxConcurrency: 7,
      deletionProtection: true,
      memorySize: 1024,
      logRetention: RetentionDays.ONE_WEEK,
      removalPolicy: RemovalPolicy.DESTROY,
      recoverEverySeconds: 60,
      failureLimit: 20,
    });
    delivery.topic.addSubscription(new EmailSubscription(email));
    delivery.addDestination('ops', { service: 'slack', url: secretIn(stack, 'slack'), fallbackId: 'pager' });
    delivery.addDestination('pager', {
      service: 'pagerduty',
      routingKey: { secret: secretIn(stack, 'pager'), jsonField: 'key' },
    });
    delivery.addDestination('named', { service: 'teams', url: Secret.fromSecretNameV2(stack, 'N', 'teams') });
    Validations.of(app).addPlugins(new AwsSolutionsChecks(app));
    full = synth(stack);
  }, 300_000);

  it("passes cdk-nag's AwsSolutions pack and CDK's validation", () => {
    expect(nag(app)).toEqual([]);
    expect(full.warnings).toEqual([]);
  });

  it('encrypts the queues, the tables, the logs and the topic with that key', () => {
    const [key, ...others] = full.ids('AWS::KMS::Key');
    expect(others).toEqual([]);
    const keys = [
      ...[...full.all('AWS::SQS::Queue'), ...full.all('AWS::SNS::Topic')].map((one) => one.KmsMasterKeyId),
      ...full.all('AWS::DynamoDB::Table').map((table) => table.SSESpecification.KMSMasterKeyId),
      ...full.all('AWS::Logs::LogGroup').map((group) => group.KmsKeyId),
    ];
    expect(keys).toEqual(Array(11).fill({ 'Fn::GetAtt': [key, 'Arn'] }));
    expect(JSON.stringify(full.one('Key').KeyPolicy)).toContain('kms:EncryptionContext:aws:logs:arn');
  });

  it('applies each prop', () => {
    const deliver = full.one('AlertsDeliver');
    expect(deliver).toMatchObject({
      MemorySize: 1024,
      VpcConfig: { SubnetIds: ['subnet-0123456789abcdef0'] },
    });
    expect(JSON.parse(deliver.Environment.Variables.ALERTPOST_SETTINGS).failureLimit).toBe(20);
    expect(full.all('AWS::Lambda::EventSourceMapping')[0].ScalingConfig.MaximumConcurrency).toBe(7);
    expect(full.all('AWS::Logs::LogGroup')).toMatchObject(Array(4).fill({ RetentionInDays: 7 }));
    expect(full.all('AWS::DynamoDB::Table')).toMatchObject(
      Array(3).fill({ DeletionProtectionEnabled: true }),
    );
    expect(full.one('AlertsRecoverSchedule').ScheduleExpression).toBe('rate(1 minute)');
    expect(full.template.Resources[full.ids('AWS::SQS::Queue')[0]].DeletionPolicy).toBe('Delete');
  });

  it('declares references to secrets, which only deliver can read', () => {
    const [ops, pager] = declarationsIn(full.all('Custom::AlertpostDestinations')[0].Destinations);
    expect(ops).toEqual({
      definition: { id: 'ops', service: 'slack', fallbackId: 'pager' },
      references: [{ field: 'url', secretId: expect.stringMatching(/secret:slack-AbCdEf$/) }],
    });
    expect(pager.references).toMatchObject([{ field: 'routingKey', jsonField: 'key' }]);
    const secrets = (role) =>
      permissionsOf(full, role).filter(({ action }) => action === 'secretsmanager:GetSecretValue');
    expect(secrets('AlertsDeliverRole')).toHaveLength(3);
    expect([...secrets('AlertsRecoverRole'), ...secrets('AlertsProvisionRole')]).toEqual([]);
  });

  it("has no wildcard but those of Lambda's network interfaces and a named secret's suffix", () => {
    const wild = ['Deliver', 'Recover', 'Provision']
      .flatMap((name) => permissionsOf(full, `Alerts${name}Role`))
      .filter(({ action, resource }) => /[*?]/.test(action + resource))
      .map(({ action, resource }) => `${action.split(':')[0]} ${resource.split(':').at(-1)}`);
    expect(new Set(wild)).toEqual(new Set(['ec2 *', 'secretsmanager teams-??????']));
    for (const role of full.all('AWS::IAM::Role')) expect(role.ManagedPolicyArns).toBeUndefined();
  });
});

describe('AlertDelivery', () => {
  const newStack = () => new Stack(newApp(), 'Test');

  it("publishes to the user's own topic, and warns of a proxy password", () => {
    const stack = newStack();
    const arn = 'arn:aws:sns:us-east-1:111111111111:own';
    const topic = Topic.fromTopicArn(stack, 'Own', arn);
    new AlertDelivery(stack, 'Alerts', { topic, proxyUrl: 'http://user:word@proxy.example.com' });
    const result = synth(stack);
    expect([...result.ids('AWS::SNS::Topic'), ...result.ids('AWS::KMS::Key')]).toEqual([]);
    expect(permissionsOf(result, 'AlertsDeliverRole')).toContainEqual({
      action: 'sns:Publish',
      resource: arn,
    });
    expect(result.warnings).toEqual([expect.stringContaining("proxyUrl's password")]);
  });

  it('is held to both validations: a bad resource beside it fails each', () => {
    const stack = newStack();
    new Topic(stack, 'PlainHttp');
    expect(nag(stack.node.root)).toContain('AwsSolutions-SNS3');
    new CfnResource(stack, 'Bad', { type: 'AWS::SQS::Queue', properties: { NoSuchProperty: 1 } });
    expect(() => synth(stack)).toThrow(/NoSuchProperty/);
  });

  it.each([
    [{ failureLimit: 0 }, 'failureLimit'],
    [{ recoverEverySeconds: 90 }, 'recoverEverySeconds'],
    [{ maxConcurrency: 1 }, 'maxConcurrency'],
    [{ maxConcurrency: Number.NaN }, 'maxConcurrency'],
    [{ email: 'oncall' }, 'email'],
    [
      { allowedHosts: Array.from({ length: 99 }, (_, index) => `hooks-${index}.internal.example.com`) },
      'allowedHosts: the settings take',
    ],
    [{ vpcSubnets: { subnetType: SubnetType.PUBLIC } }, 'need vpc'],
  ])('refuses %o by name', (props, name) => {
    expect(() => new AlertDelivery(newStack(), 'Alerts', props)).toThrow(name);
  });

  it('refuses a destination with a secret in plain text, a bad or repeated id, or itself as fallback', () => {
    const stack = newStack();
    const delivery = new AlertDelivery(stack, 'Alerts');
    const good = { service: 'generic', url: secretIn(stack, 'url') };
    const add = (id, props) => () => delivery.addDestination(id, { ...good, ...props });
    expect(add('a', { url: 'https://example.com/hush' })).toThrow(/^(?!.*hush).*url: expected a Secrets/);
    expect(add('a', { headers: { Authorization: 'hush' } })).toThrow('headers.Authorization');
    expect(add('a', { fallbackId: 'a' })).toThrow('its own fallback');
    expect(add('a', { service: 'telegram', token: 'hush', chatId: 1 })).toThrow('token: expected a Secrets');
    expect(add('a', { clientKey: 'hush' })).toThrow('clientKey: expected a Secrets');
    expect(add('a', { channel: 'C1' })).toThrow('channel: is no field of a generic');
    expect(add('a', { service: 'fax' })).toThrow('service: expected one of');
    expect(add('a', { service: 'sns', url: undefined, topicArn: 'arn' })).toThrow(
      'topicArn: expected an ITopic',
    );
    expect(add('a', { body: '{{#if title}}' })).toThrow('body: ');
    expect(add('a', { rateLimit: { count: 0, perSeconds: 1 } })).toThrow('rateLimit');
    expect(add('a b')).toThrow('id');
    add('a', { headers: { 'Content-Type': 'text/plain' } })();
    expect(add('a')).toThrow('declared twice');
  });
});

describe('values from elsewhere', () => {
  const newStack = () => new Stack(newApp(), 'Own');

  it('takes tokens for allowedHosts and proxyUrl', () => {
    const stack = newStack();
    const [range, proxy] = ['Range', 'Proxy'].map((id) => new CfnParameter(stack, id).valueAsString);
    new AlertDelivery(stack, 'Alerts', {
      allowedHosts: ['Hooks.internal', range],
      proxyUrl: `http://${proxy}`,
    });
    const [, parts] = synth(stack).one('AlertsDeliver').Environment.Variables.ALERTPOST_SETTINGS['Fn::Join'];
    expect(JSON.parse(parts.map((part) => part.Ref ?? part).join(''))).toMatchObject({
      allowedHosts: ['hooks.internal', 'Range'],
      proxyUrl: 'http://Proxy',
    });
  });

  it("keeps the account of another account's secret", () => {
    const stack = newStack();
    const arn = 'arn:aws:secretsmanager:eu-west-1:222222222222:secret:theirs';
    const delivery = new AlertDelivery(stack, 'Alerts');
    delivery.addDestination('a', { service: 'slack', url: Secret.fromSecretPartialArn(stack, 'A', arn) });
    delivery.addDestination('b', { service: 'slack', url: Secret.fromSecretNameV2(stack, 'B', 'ours') });
    const [{ Destinations }] = synth(stack).all('Custom::AlertpostDestinations');
    expect(declarationsIn(Destinations).map(({ references }) => references[0].secretId)).toEqual([
      arn,
      'ours',
    ]);
  });

  it("declares each service's fields as text or as secrets, as its receiver says, and grants a topic", async () => {
    const stack = newStack();
    const delivery = new AlertDelivery(stack, 'Alerts');
    const secret = secretIn(stack, 'key');
    const arn = 'arn:aws:sns:eu-west-1:222222222222:on-call';
    for (const [id, props] of Object.entries({
      slack: { token: secret, channel: 'C1', mention: ['<!here>'], trustMarkup: true },
      discord: { url: secret, editInPlace: true, threadName: '{{title}}' },
      telegram: { token: secret, chatId: -100, threadId: 7 },
      jsm: { apiKey: secret, url: 'https://api.eu.opsgenie.com' },
      generic: { url: secret, method: 'PUT', clientCertificate: secret, clientKey: secret },
      sns: { topicArn: Topic.fromTopicArn(stack, 'OnCall', arn) },
    }))
      delivery.addDestination(id, { service: id, ...props });
    const template = synth(stack);
    const records = declarationsIn(template.all('Custom::AlertpostDestinations')[0].Destinations);
    expect(records.map(({ references }) => references.map(({ field }) => field).join())).toEqual([
      ...['token', 'url', 'token', 'apiKey', 'url,clientCertificate,clientKey', ''],
    ]);
    await Promise.all(records.map(checkDeclared));
    expect(permissionsOf(template, 'AlertsDeliverRole')).toContainEqual({
      action: 'sns:Publish',
      resource: arn,
    });
  });

  it('grants reading alone', () => {
    const stack = newStack();
    new AlertDelivery(stack, 'Alerts').grantRead(
      new Role(stack, 'Reader', { assumedBy: new AccountRootPrincipal() }),
    );
    const actions = permissionsOf(synth(stack), 'Reader').map(({ action }) => action);
    expect(actions).toContain('dynamodb:Query');
    expect(actions.filter((action) => !/:(Get|BatchGet|Query|Scan|Describe)/.test(action))).toEqual([]);
  });

  it('refuses a FIFO topic', () => {
    const stack = newStack();
    const topic = new Topic(stack, 'Topic', { fifo: true });
    expect(() => new AlertDelivery(stack, 'Alerts', { topic })).toThrow('topic: expected a standard topic');
  });
});
