import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Severity, State } from '../../../functions/index.js';
import { type EmbeddedStack, startLocal } from '../../local/index.js';
import { showUi } from '../ui.js';

const ANSWERS: Record<string, [status: number, body: string]> = {
  '/down': [503, 'upstream is restarting'],
  '/gone': [404, 'no such hook'],
};

const JOBS: [to: string, alertId: string, host: string, title: string, Severity, State][] = [
  ['tickets', 'certificate', 'api', 'Certificate expires in 7 days', 'info', 'ALERT'],
  ['ops-caht', 'backup', 'db-1', 'Backup is late', 'warning', 'ALERT'],
  ['ops-chat', 'cpu', 'web-1', 'CPU high on web-1', 'warning', 'ALERT'],
  ['ops-chat', 'cpu', 'web-1', 'CPU is back to normal on web-1', 'warning', 'OK'],
  ['ops-chat', 'cpu', 'staging-1', 'CPU high on staging-1', 'warning', 'ALERT'],
  ['pager', 'disk', 'db-1', 'Disk full on db-1', 'critical', 'ALERT'],
  ['by-severity', 'checkout', 'shop-eu', 'Checkout errors above 5%', 'critical', 'ALERT'],
];

/** The page, on a stack that has one of most things that an operator meets. */
export async function runShowcase(json: boolean): Promise<void> {
  const receiver = createServer((request, response) => {
    const [status, body] = ANSWERS[request.url ?? ''] ?? [200, 'ok'];
    request.resume();
    response.writeHead(status, { 'Content-Type': 'text/plain' }).end(body);
  });
  await once(receiver.listen(0, '127.0.0.1'), 'listening');
  const local = await startLocal();
  try {
    await fill(local, `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`);
    await showUi(local.admin, json);
  } finally {
    await local.stop();
    receiver.close().closeAllConnections();
  }
}

async function fill({ admin, dispatcher, idle, intakeUrl }: EmbeddedStack, origin: string): Promise<void> {
  await admin.putDestination({
    id: 'ops-chat',
    name: 'Operations channel',
    service: 'slack',
    url: `${origin}/up`,
  });
  await admin.putDestination({
    id: 'pager',
    service: 'generic',
    url: `${origin}/down`,
    fallbackId: 'ops-chat',
  });
  await admin.putDestination({
    id: 'tickets',
    service: 'generic',
    url: `${origin}/gone`,
    muteDuring: [{ weekdays: ['sunday'], times: ['02:00-04:00'], timeZone: 'Europe/Berlin' }],
  });
  await admin.putDestination({
    id: 'by-severity',
    service: 'route',
    rules: [{ match: { severity: 'critical' }, to: 'pager', continue: true }, { to: 'ops-chat' }],
  });
  const { token } = await admin.putSource({ id: 'prometheus', format: 'prometheus', to: 'by-severity' });
  await admin.putSource({ id: 'evaluator', format: 'heartbeat', to: 'ops-chat', everySeconds: 3600 });
  await dispatcher.heartbeat('evaluator');
  await admin.mute({ match: { group: 'staging-*' }, until: Date.now() + 7_200_000, reason: 'kernel update' });

  const alerts = ['api-1', 'api-2', 'api-3', 'worker-1'].map((pod) => ({
    labels: { alertname: 'PodRestarting', severity: 'error', namespace: 'shop', pod },
    annotations: { summary: `Pod ${pod} keeps restarting` },
    endsAt: new Date(Date.now() + 86_400_000),
  }));
  await fetch(`${intakeUrl}/v1/sources/prometheus/api/v2/alerts`, {
    method: 'POST',
    headers: { Authorization: `Bearer ${token}`, 'Content-Type': 'application/json' },
    body: JSON.stringify(alerts),
  });
  for (const [index, [webhookId, alertId, host, title, severity, state]] of JOBS.entries())
    await dispatcher.dispatch({
      eventId: `${alertId}/${host}`,
      alertId,
      group: host,
      channel: { type: 'webhook', webhookId },
      message: {
        title,
        severity,
        state,
        labels: { host, team: host.startsWith('db') ? 'db' : 'web' },
        startTime: Date.now() - (JOBS.length - index) * 180_000,
        endTime: Date.now(),
      },
    });
  await idle();
}
