import { readdirSync, readFileSync } from 'node:fs';
import { ReceiveMessageCommand, SendMessageCommand } from '@aws-sdk/client-sqs';
import { AccountRootPrincipal, Role } from 'aws-cdk-lib/aws-iam';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { expect, it, onTestFinished } from 'vitest';
import { parseSettings } from '../../functions/contract/api/settings.js';
import { readStackConfig } from '../../functions/contract/stack/environment.js';
import { AlertpostAdmin } from '../../functions/index.js';
import { AlertpostStack } from '../../infra/cdk/stack.js';
import { awsVariables, localClients } from '../../infra/local/clients.js';
import { startEmulators } from '../../infra/local/emulators.js';
import { poll } from '../../infra/local/poller.js';
import { createResources, createTable } from '../../infra/local/resources.js';
import { posted } from '../intake/leases.js';
import { startMailServer } from '../receivers/support/mail-server.js';
import { httpEvent } from '../simulation/intake.js';
import { alert, bridgeEvent, group } from '../sources/payloads.js';
import { eventually } from '../support/local.js';
import { startReceiver } from '../support/receiver.js';
import { startGateway } from './gateway.js';
import { runBundle } from './run-bundle.js';
import { newApp, permissionsOf, synth } from './synth.js';

const SECRET_ARN = 'arn:aws:secretsmanager:us-east-1:111111111111:secret:ops-AbCdEf';
const settings = { retryDelaysSeconds: [1], failureLimit: 1, allowedHosts: ['127.0.0.1'] };

function synthesize() {
  const stack = new AlertpostStack(newApp(), 'alertpost', {
    ...settings,
    email: 'a@example.com',
    withEvaluator: true,
  });
  const delivery = stack.node.findChild('Alerts');
  delivery.addDestination('ops', {
    service: 'generic',
    url: { secret: Secret.fromSecretCompleteArn(stack, 'Ops', SECRET_ARN), jsonField: 'url' },
    body: '{"summary": "{{title}} is {{state}}"}',
  });
  const token = { secret: Secret.fromSecretCompleteArn(stack, 'Token', SECRET_ARN), jsonField: 'token' };
  delivery.addSource('prom', { format: 'alertmanager', to: 'ops', token });
  delivery.addSource('evaluator', { format: 'heartbeat', to: 'ops', everySeconds: 3600 });
  delivery.addCloudWatchAlarms('cw', { to: 'ops' });
  delivery.grantAdmin(new Role(stack, 'AdminRole', { assumedBy: new AccountRootPrincipal() }));
  return synth(stack);
}

/** Runs each bundle over the emulators with only the variables and the permissions that the template gives it. */
async function deploy(template, secrets) {
  const emulators = await startEmulators();
  const aws = awsVariables(emulators.messagingEndpoint, emulators.dynamodbEndpoint);
  const { env, eventsQueueUrl } = await createResources(aws, parseSettings(settings));
  const { sqs, dynamodb } = localClients(env);
  env.EVALUATOR_TABLE = await createTable(dynamodb, 'evaluator', []);
  const config = readStackConfig(env);
  const names = {
    [config.queueUrl]: 'AlertsQueue',
    [config.deadLetterQueueUrl]: 'AlertsDeadLetterQueue',
    [config.timerQueueUrl]: 'AlertsTimerQueue',
    [config.stateTable]: 'AlertsStateTable',
    [config.healthTable]: 'AlertsHealthTable',
    [config.destinationsTable]: 'AlertsDestinationsTable',
    [config.topicArn]: 'AlertsTopic',
    evaluator: 'EvaluatorTable',
  };
  const gateways = {};
  const variablesFor = async (id) => {
    const permissions = permissionsOf(template, `${id}Role`);
    gateways[id] = await startGateway({ permissions, names, env, secrets });
    const { url } = gateways[id];
    return { ...awsVariables(url, url), AWS_ENDPOINT_URL: url };
  };
  const run = async (bundle, id) => {
    const { Environment, Timeout } = template.one(id);
    const own = Object.entries(Environment.Variables).map(([name, value]) => [
      name,
      typeof value === 'string' ? value : env[name],
    ]);
    const quiet = { AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true' };
    return runBundle(bundle, { ...(await variablesFor(id)), ...quiet, ...Object.fromEntries(own) }, Timeout);
  };
  const functions = {
    intake: await run('intake', 'AlertsIntakeFunction'),
    deliver: await run('deliver', 'AlertsDeliver'),
    schedule: await run('schedule', 'AlertsSchedule'),
    recover: await run('recover', 'AlertsRecover'),
    provision: await run('provision', 'AlertsProvision'),
    evaluator: await run('evaluate', 'Evaluator'),
  };
  const admin = new AlertpostAdmin({ ...config, ...localClients(await variablesFor('Admin')) });
  const stopping = new AbortController();
  const errors = [];
  const polling = Promise.all(
    [
      [config.queueUrl, functions.deliver],
      [config.timerQueueUrl, functions.schedule],
    ].map(([queueUrl, { invoke: handler }]) =>
      poll({
        sqs,
        queueUrl,
        handler,
        timeoutSeconds: 60,
        concurrency: 1,
        signal: stopping.signal,
        onError: (error) => errors.push(error),
      }),
    ),
  );
  onTestFinished(async () => {
    stopping.abort();
    await polling;
    for (const running of [...Object.values(functions), ...Object.values(gateways)]) running.stop();
    await emulators.stop();
  });
  return { ...functions, ...config, admin, gateways, errors, sqs, eventsQueueUrl };
}

it.each([
  ['the SMTP client', 'EENVELOPE'],
  ['Handlebars', 'blockHelperMissing'],
  ['RE2', 'invalid repeat count'],
])('loads %s in no cold start', (_, words) => {
  const has = (name, file) => readFileSync(`dist/lambda/${name}/${file}`, 'utf8').includes(words);
  expect(readdirSync('dist/lambda/deliver').some((file) => has('deliver', file))).toBe(true);
  for (const name of readdirSync('dist/lambda')) {
    const loaded = new Set(['index.mjs']);
    for (const file of loaded)
      for (const [, next] of readFileSync(`dist/lambda/${name}/${file}`, 'utf8').matchAll(
        /(?:from|import)"\.\/([^"]+)"/g,
      ))
        loaded.add(next);
    expect([name, [...loaded].filter((file) => has(name, file))]).toEqual([name, []]);
  }
});

it('runs the six bundles end to end within their synthesized policies, with logs and metrics', {
  tags: 'slow',
}, async () => {
  const template = synthesize();
  const [receiver, spare, cloudFormation] = await Promise.all([0, 1, 2].map(() => startReceiver()));
  const secrets = {
    [SECRET_ARN]: JSON.stringify({ url: `${receiver.url}/hush-hush`, token: 'hush-token' }),
  };
  const stack = await deploy(template, secrets);
  const { admin, deliver, gateways, sqs } = stack;
  const denied = () =>
    Object.entries(gateways).flatMap(([role, { denied }]) => [...denied].map((call) => `${role}: ${call}`));
  // A refused call is the likeliest reason for any other failure below.
  onTestFinished(() => expect(denied()).toEqual([]));
  const provision = async (RequestType) => {
    const [ResourceProperties] = template.all('Custom::AlertpostDestinations');
    await stack.provision.invoke({ RequestType, ResourceProperties, ResponseURL: cloudFormation.url });
    expect(cloudFormation.requests.at(-1).json.Status).toBe('SUCCESS');
  };
  const tick = async (value, webhookId = 'ops') => {
    const rules = [{ alertId: webhookId, name: 'CPU', webhookId, threshold: 90 }];
    const observations = value === undefined ? [] : [{ alertId: webhookId, value }];
    return (await stack.evaluator.invoke({ rules, observations })).alerts[0].executionErrors;
  };

  // The daily call in a VPC.
  expect(await deliver.invoke({ Records: [] })).toEqual({ batchItemFailures: [] });

  // A declared destination, with a template and a secret, through a failed attempt.
  await provision('Create');
  receiver.answer = () => (receiver.requests.length === 1 ? 503 : 200);
  await tick(97);
  await eventually(() => expect(receiver.accepted()).toHaveLength(1));
  expect(receiver.accepted()[0]).toMatchObject({
    url: '/hook/hush-hush',
    json: { summary: 'CPU is ALERT' },
  });
  expect(await tick()).toMatchObject([{ type: 'WEBHOOK_ERROR' }]);
  await eventually(async () => expect(await tick()).toEqual([]));
  await eventually(async () => {
    const { Messages = [] } = await sqs.send(new ReceiveMessageCommand({ QueueUrl: stack.eventsQueueUrl }));
    expect(Messages[0]?.Body).toContain('alert.destination.consecutive_failure');
  });

  const output = () => deliver.lines.map((line) => JSON.parse(line));
  const metric = (name) => output().flatMap((line) => (line._aws ? (line[name] ?? []) : []));
  await eventually(() => expect(metric('Delivered')).toEqual([1]));
  expect(metric('FailedAttempts')).toEqual([1]);
  expect(metric('AttemptDuration')).toHaveLength(2);
  expect(metric('DeliveryLatency')).toEqual([expect.any(Number)]);
  expect(output().filter(({ message }) => message === 'attempt')).toMatchObject([
    { level: 'WARN', attempt: 1, destinationId: 'ops' },
    { level: 'INFO', attempt: 2, outcome: 'delivered', status: 200 },
  ]);
  for (const line of output().filter(({ _aws }) => _aws)) {
    const [{ Namespace, Dimensions }] = line._aws.CloudWatchMetrics;
    expect([Namespace, ...Dimensions.flat().sort()]).toEqual(['alertpost', 'indicator', 'service']);
    expect(line).toMatchObject({
      service: stack.queueUrl.split('/').at(-1),
      indicator: 'alerts.notification_delivery',
    });
  }

  // Parked while disabled, and sent once it is enabled.
  await admin.disable('ops');
  await eventually(async () => {
    if ((await admin.parked('ops')).length === 0) await tick(98);
    expect(await admin.parked('ops')).not.toEqual([]);
  });
  await tick(5);
  await eventually(async () => expect((await admin.parked('ops')).at(-1).state).toBe('OK'));
  await stack.recover.invoke({});
  await admin.enable('ops');
  await eventually(() => expect(receiver.accepted().at(-1).json).toEqual({ summary: 'CPU is OK' }));

  // Declared sources, the example evaluator's heartbeat, and a saved source.
  expect(await stack.intake.invoke(httpEvent('prom', 'hush-token', group([alert()])))).toMatchObject({
    statusCode: 202,
  });
  await stack.intake.invoke(bridgeEvent('ALARM'));
  await eventually(() =>
    expect(
      receiver
        .accepted()
        .map(({ body }) => body)
        .join(),
    ).toMatch(/^(?=.*DiskFull)(?=.*api errors)/),
  );
  expect((await admin.status()).sources).toMatchObject(
    Array(3).fill({ declared: true, lastHeardAt: expect.any(Date) }),
  );
  // A lease that is renewed, listed and swept.
  const direct = await admin.putSource({
    id: 'direct',
    format: 'prometheus',
    to: 'ops',
    everySeconds: 3600,
    manage: true,
  });
  const call = (method, payload, path = 'alerts') =>
    stack.intake.invoke(httpEvent('direct', direct.token, payload, method, `/api/v2/${path}`));
  expect((await call('POST', [posted({ alertname: 'Leased', lease: 3600 })])).statusCode).toBe(200);
  await eventually(async () => expect(JSON.parse((await call('GET')).body)).toHaveLength(1));
  await call('POST', [posted({ alertname: 'Leased', lease: 2 })]);
  await eventually(() => expect(receiver.accepted().at(-1).json.summary).toBe('Leased: Disk full is OK'));
  const silence = {
    matchers: [{ name: 'alertname', value: 'Quiet|Still', isRegex: true }],
    endsAt: new Date(Date.now() + 600_000),
  };
  const { silenceID } = JSON.parse((await call('POST', silence, 'silences')).body);
  await call('POST', [posted({ alertname: 'Quiet', lease: 3600 })]);
  await eventually(async () =>
    expect((await admin.history('Quiet'))[0]?.notifications).toMatchObject([{ waitingFor: 'mute' }]),
  );
  expect(await admin.mutes()).toMatchObject([{ id: silenceID }]);
  await call('DELETE', undefined, `silence/${silenceID}`);
  await eventually(() => expect(receiver.accepted().at(-1).json.summary).toBe('Quiet: Disk full is ALERT'));
  await admin.deleteSource('direct');
  await admin.putSource({ id: 'saved', format: 'heartbeat', to: 'ops', everySeconds: 3600 });
  await admin.rotateSourceToken('saved');
  await admin.deleteSource('saved');
  expect(stack.intake.lines.join('\n')).not.toContain('hush');

  // A rejection with its fallback, a dead letter, and the rest of what an operator does.
  const broken = await startReceiver(() => 400);
  await admin.putDestination({ id: 'spare', service: 'generic', url: spare.url });
  await admin.putDestination({ id: 'broken', service: 'generic', url: broken.url, fallbackId: 'spare' });
  await tick(97, 'broken');
  await eventually(() => expect(spare.accepted()).toHaveLength(1));
  await eventually(async () => expect(await tick(undefined, 'broken')).toHaveLength(1));
  await eventually(async () => expect(await admin.replay('broken')).toEqual({ replayed: 1 }));
  await admin.testDestination('spare');
  const mailServer = await startMailServer();
  await admin.putDestination({ id: 'mail', ...mailServer.destination });
  expect([await admin.testDestination('mail'), mailServer.mails]).toMatchObject([
    { delivered: true },
    [{ secure: true }],
  ]);
  await admin.deleteDestination('mail');
  await admin.rotateSecret('spare');
  await admin.unmute((await admin.mute({ until: Date.now() + 60_000 })).id);
  expect(await admin.history('ops')).toHaveLength(1);
  const unreadable = { MessageBody: 'not JSON', MessageGroupId: 'x', MessageDeduplicationId: 'x' };
  await sqs.send(new SendMessageCommand({ QueueUrl: stack.queueUrl, ...unreadable }));
  await eventually(async () => expect((await admin.queueDepth()).deadLetters).toBe(1));
  expect(await admin.redrive()).toEqual({ redriven: 0, unreadable: 1 });
  await admin.deleteDestination('broken');
  expect(await admin.discard('broken')).toEqual({ discarded: 1 });
  await provision('Delete');
  expect(await admin.listDestinations()).toMatchObject([{ id: 'spare' }]);
  expect(await admin.listSources()).toEqual([]);

  expect(denied()).toEqual([]);
  expect(stack.errors).toEqual([]);
  expect([...gateways.AlertsDeliver.allowed]).toEqual(
    expect.arrayContaining([
      'dynamodb:BatchWriteItem AlertsStateTable',
      'sns:Publish AlertsTopic',
      'sqs:SendMessage AlertsDeadLetterQueue',
      'sqs:SendMessage AlertsTimerQueue',
      `secretsmanager:GetSecretValue ${SECRET_ARN}`,
    ]),
  );
  expect([...gateways.AlertsRecover.allowed]).toEqual(
    expect.arrayContaining([
      'sqs:SendMessage AlertsTimerQueue',
      'dynamodb:Scan AlertsStateTable',
      'dynamodb:Scan AlertsDestinationsTable',
    ]),
  );
  expect(deliver.lines.join('\n')).not.toContain('hush-hush');

  const { url } = gateways.Evaluator;
  const asEvaluator = new AlertpostAdmin({ ...stack, ...localClients(awsVariables(url, url)) });
  await expect(asEvaluator.listDestinations()).rejects.toThrow('DynamoDB');
  await expect(asEvaluator.parked('ops')).rejects.toThrow('DynamoDB');
  expect(denied()).toEqual([
    'Evaluator: dynamodb:Scan AlertsDestinationsTable',
    'Evaluator: dynamodb:Query AlertsStateTable',
  ]);
  gateways.Evaluator.denied.clear();
});
