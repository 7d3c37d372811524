import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';
import { ListTablesCommand, ScanCommand } from '@aws-sdk/client-dynamodb';
import { expect, it } from 'vitest';
import { localClients } from '../../infra/local/clients.js';
import { startProxy } from '../receivers/support/servers.js';
import { job } from '../support/jobs.js';
import { eventually, startStack } from '../support/local.js';
import { startReceiver } from '../support/receiver.js';

async function start(answer, settings = {}) {
  const [local, receiver] = [await startStack(settings), await startReceiver(answer)];
  await local.admin.putDestination({ id: 'ops', service: 'generic', url: receiver.url });
  const dispatch = (...jobs) => Promise.all(jobs.map((one) => local.dispatcher.dispatch(one)));
  const arrived = (count) =>
    eventually(async () => {
      expect(receiver.accepted()).toHaveLength(count);
      expect(await local.admin.queueDepth()).toMatchObject({ ready: 0, inFlight: 0 });
    });
  return { ...local, receiver, dispatch, arrived };
}

const named = (requests) => requests.map(({ json }) => `${json.eventId} ${json.state}`);
const tooMany = (seconds) => ({ status: 429, headers: { 'retry-after': String(seconds) } });

it('lands a firing that gets 503 twice before its resolve, while other groups go on', async () => {
  let refusals = 0;
  const { receiver, dispatch, arrived } = await start(({ json }) => {
    const mustWait = refusals < 2 || receiver.accepted().length === 0;
    if (json.eventId !== 'e1' || json.state !== 'ALERT' || !mustWait) return 200;
    refusals++;
    return 503;
  });
  await dispatch(job('e1'), job('e1', 'OK'), job('e2'));
  await arrived(3);
  expect(named(receiver.accepted())).toEqual(['e2 ALERT', 'e1 ALERT', 'e1 OK']);
});

it('delivers a short-lived alert that meets a 429 whole, in order, no earlier than asked', async () => {
  const { receiver, dispatch, arrived } = await start(() =>
    receiver.requests.length > 1 ? 200 : tooMany(2),
  );
  await dispatch(job('e1'), job('e1', 'OK'));
  await arrived(2);
  expect(named(receiver.requests)).toEqual(['e1 ALERT', 'e1 ALERT', 'e1 OK']);
  expect(receiver.requests[1].at - receiver.requests[0].at).toBeGreaterThanOrEqual(2000);
});

it('makes 50 groups share the wait of a 429, and leaves the streak unchanged', { tags: 'slow' }, async () => {
  const { admin, receiver, dispatch, arrived } = await start(() => tooMany(2));
  await dispatch(job('e0'));
  await eventually(async () => expect((await admin.health('ops')).status).toBe('failing'));
  await dispatch(...Array.from({ length: 49 }, (_, n) => job(`e${n + 1}`)));
  await eventually(() => expect(receiver.requests.length).toBeGreaterThan(1));
  expect((await admin.health('ops')).consecutiveFailures).toBe(0);
  receiver.answer = () => 200;
  await arrived(50);
  receiver.requests.forEach(({ status, at }, n) => {
    if (status === 429) expect(receiver.requests[n + 1].at - at).toBeGreaterThanOrEqual(2000);
  });
});

it('delivers after connections have been refused for 10 seconds', { tags: 'slow' }, async () => {
  const { dispatcher, receiver, dispatch, arrived } = await start();
  await once(receiver.server.close(), 'close');
  await dispatch(job('e1'), job('e1', 'OK'));
  await sleep(10_000);
  await eventually(async () => {
    expect((await dispatcher.drainDeliveryFailures('a1'))[0].message).toContain('ECONNREFUSED');
  });
  await once(receiver.server.listen(Number(new URL(receiver.url).port), '127.0.0.1'), 'listening');
  await arrived(2);
  expect(named(receiver.requests)).toEqual(['e1 ALERT', 'e1 OK']);
});

it("sends one request to an alert's healthy destination while its other one is retried", async () => {
  const { admin, receiver, dispatch, arrived } = await start(() => 202);
  const failing = await startReceiver(() => (failing.requests.length > 2 ? 200 : 500));
  await admin.putDestination({ id: 'other', service: 'generic', url: failing.url });
  await dispatch(job('e1'), job('e2', 'ALERT', { to: 'other' }));
  await eventually(() => expect(failing.accepted()).toHaveLength(1));
  await arrived(1);
  expect(new Set(failing.requests.map(({ headers }) => headers['idempotency-key'])).size).toBe(1);
  expect(receiver.requests).toHaveLength(1);
});

it('keeps the resolve of a disabled destination, and sends it once that is enabled', async () => {
  const { admin, receiver, dispatch, arrived } = await start(undefined, { recoverEverySeconds: 1 });
  await dispatch(job('e1'));
  await arrived(1);
  await admin.disable('ops');
  await dispatch(job('e1', 'OK'));
  await eventually(async () => {
    expect(await admin.parked('ops')).toMatchObject([{ state: 'OK', reason: 'disabled' }]);
  });
  expect(receiver.requests).toHaveLength(1);
  await admin.enable('ops');
  await arrived(2);
  expect(named(receiver.requests)).toEqual(['e1 ALERT', 'e1 OK']);
});

it('lets no echoed secret into a log, record, event or error', async () => {
  const lines = [];
  const log = (...line) => lines.push(line);
  const { admin, dispatcher, dispatch, receiver, env, operatorEvents } = await start(
    ({ url, headers }) => ({ status: 400, body: `invalid_blocks for ${url} with ${headers.authorization}` }),
    { logger: { info: log, warn: log, error: log }, failureLimit: 1 },
  );
  const url = `${receiver.url}/hush-path?key=hush-query`;
  await admin.putDestination({
    id: 'ops',
    service: 'slack',
    url,
    headers: { Authorization: 'Key hush-header' },
  });
  await dispatch(job());
  await eventually(async () => {
    expect((await admin.parked('ops'))[0].lastError.detail).toMatch(/^invalid_blocks for/);
    expect((await operatorEvents()).map(({ topic }) => topic)).toContain('alert.attempt.rejected');
    expect(await dispatcher.drainDeliveryFailures('a1')).toHaveLength(1);
  });
  const { dynamodb } = localClients(env);
  const { TableNames } = await dynamodb.send(new ListTablesCommand());
  const leaks = (value) => inspect(value, { depth: null, maxStringLength: null }).includes('hush');
  const holders = [];
  for (const TableName of TableNames) {
    if (leaks((await dynamodb.send(new ScanCommand({ TableName }))).Items)) holders.push(TableName);
  }
  expect(holders).toEqual([env.ALERTPOST_DESTINATIONS_TABLE]);
  expect(inspect(lines, { depth: null })).toContain('invalid_blocks');
  const feedback = await dispatcher.drainDeliveryFailures('a1');
  expect(inspect(feedback)).not.toContain('invalid_blocks');
  const shown = [
    lines,
    feedback,
    await operatorEvents(),
    await admin.history('a1'),
    await admin.health('ops'),
  ];
  expect(shown.filter(leaks)).toEqual([]);
});

it('sends webhooks through the proxy, and no AWS call', async () => {
  const proxy = await startProxy();
  const { receiver, dispatch, arrived } = await start(undefined, { proxyUrl: proxy.url });
  await dispatch(job());
  await arrived(1);
  expect(proxy.tunnels.map(({ target }) => target)).toEqual([new URL(receiver.url).host]);
  expect(proxy.sockets).toHaveLength(1);
});

it('parks a notification for a blocked address, with or without a proxy', async () => {
  const proxy = await startProxy();
  for (const proxyUrl of [undefined, proxy.url]) {
    const { admin, receiver, dispatch } = await start(undefined, { proxyUrl, allowedHosts: [] });
    await dispatch(job());
    await eventually(async () => {
      expect(await admin.parked('ops')).toMatchObject([{ lastError: { code: 'blocked_address' } }]);
    });
    expect([receiver.requests, proxy.sockets]).toEqual([[], []]);
  }
});
