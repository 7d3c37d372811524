import { ScanCommand } from '@aws-sdk/client-dynamodb';
import { expect, it } from 'vitest';
import { createHandler } from '../../functions/evaluate/handler.js';
import { SqsNotificationDispatcher } from '../../functions/index.js';
import { localClients } from '../../infra/local/clients.js';
import { lambdaContext } from '../../infra/local/context.js';
import { createTable } from '../../infra/local/resources.js';
import { eventually, startStack } from '../support/local.js';
import { startReceiver } from '../support/receiver.js';

const rule = { alertId: 'cpu', name: 'CPU', webhookId: 'ops', threshold: 90 };

async function setUp() {
  const [local, receiver] = await Promise.all([startStack(), startReceiver()]);
  await local.admin.putDestination({ id: 'ops', service: 'generic', url: receiver.url });
  const clients = localClients(local.env);
  const table = await createTable(clients.dynamodb, 'evaluator', []);
  const handlerFor = (dispatcher) => (event) =>
    createHandler({ dispatcher, dynamodb: clients.dynamodb, table })(event, lambdaContext(50));
  const tickWith =
    (dispatcher) =>
    async (...seen) => {
      const observations = seen.map((one) => ({ alertId: 'cpu', ...one }));
      return (await handlerFor(dispatcher)({ rules: [rule], observations })).alerts[0];
    };
  const withoutQueue = new SqsNotificationDispatcher({
    ...clients,
    queueUrl: local.env.ALERTPOST_QUEUE_URL.replace('.fifo', '-missing.fifo'),
    stateTable: local.env.ALERTPOST_STATE_TABLE,
  });
  return {
    admin: local.admin,
    receiver,
    handler: handlerFor(local.dispatcher),
    tick: tickWith(local.dispatcher),
    tickWithoutQueue: tickWith(withoutQueue),
    arrived: (group = '') =>
      receiver.accepted().flatMap(({ json }) => ((json.group ?? '') === group ? json.state : [])),
    async history() {
      const { Items } = await clients.dynamodb.send(new ScanCommand({ TableName: table }));
      return Items.filter(({ sk }) => sk.S.startsWith('history#')).map(({ data }) => JSON.parse(data.S));
    },
  };
}

it('fires, repeats and resolves each group as one event, and keeps a history', async () => {
  const { tick, arrived, receiver, history } = await setUp();
  expect(await tick({ group: 'a', value: 97 }, { group: 'b', value: 90 })).toEqual({
    alertId: 'cpu',
    state: 'ALERT',
    executionErrors: [],
  });
  await tick({ group: 'a', value: 98 });
  expect((await tick({ group: 'a', value: 5 })).state).toBe('OK');
  await eventually(() => expect(arrived('a')).toEqual(['ALERT', 'ALERT', 'OK']));
  expect(arrived('b')).toEqual([]);
  expect(new Set(receiver.requests.map(({ json }) => json.eventId)).size).toBe(1);
  expect((await history()).map(({ state }) => state)).toEqual(['ALERT', 'ALERT', 'OK']);
});

it('resolves at both destinations when a firing rule is pointed at another', async () => {
  const { admin, handler, receiver } = await setUp();
  const other = await startReceiver();
  await admin.putDestination({ id: 'other', service: 'generic', url: other.url });
  for (const [webhookId, value] of [
    ['ops', 97],
    ['other', 98],
    ['other', 5],
  ])
    await handler({ rules: [{ ...rule, webhookId }], observations: [{ alertId: 'cpu', value }] });
  for (const { requests } of [receiver, other])
    await eventually(() => expect(requests.map(({ json }) => json.state)).toEqual(['ALERT', 'OK']));
});

it('applies a below rule beside an above rule', async () => {
  const { handler } = await setUp();
  const { alerts } = await handler({
    rules: [rule, { ...rule, alertId: 'disk', comparison: 'below' }],
    observations: ['cpu', 'disk'].map((alertId) => ({ alertId, value: 5 })),
  });
  expect(alerts.map(({ state }) => state)).toEqual(['OK', 'ALERT']);
});

it('keeps drained failures through a failed query, and clears them once the webhook is back', async () => {
  const { tick, receiver, history } = await setUp();
  receiver.answer = () => 503;
  await tick({ value: 97 });
  const both = [
    { type: 'QUERY_ERROR', message: 'timed out' },
    { type: 'WEBHOOK_ERROR', message: expect.stringContaining('503') },
  ];
  await eventually(async () =>
    expect(await tick({ error: 'timed out' })).toMatchObject({ state: 'ALERT', executionErrors: both }),
  );
  expect((await history()).at(-1)).toMatchObject({ state: 'ERROR', errors: both });
  receiver.answer = () => 200;
  await eventually(async () => expect((await tick()).executionErrors).toEqual([]));
});

it('dispatches on the next tick, in order, what the queue did not take', async () => {
  const { tick, tickWithoutQueue, arrived } = await setUp();
  expect((await tickWithoutQueue({ value: 97 })).executionErrors).toMatchObject([{ type: 'WEBHOOK_ERROR' }]);
  await tickWithoutQueue({ value: 98 });
  expect((await tick({ value: 5 })).executionErrors).toEqual([]);
  await eventually(() => expect(arrived()).toEqual(['ALERT', 'OK']));
});

it('refuses a bad tick by field', async () => {
  const { handler } = await setUp();
  await expect(handler({ rules: [{ ...rule, threshold: 'high' }], observations: [] })).rejects.toThrow(
    'rules[0].threshold',
  );
  await expect(handler({ rules: [rule, rule], observations: [] })).rejects.toThrow('used twice');
  await expect(handler({ rules: [], observations: [{ alertId: 'cpu' }] })).rejects.toThrow('observations[0]');
});
