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

async function fill({ admin, dispatcher, idle }: EmbeddedStack, origin: string): Promise<void> {
  await admin.putDestination({ id: 'ops-chat', service: 'slack', url: `${origin}/up` });
  await admin.putDestination({
    id: 'pager',
    service: 'generic',
    url: `${origin}/down`,
    fallbackId: 'ops-chat',
  });
  await admin.putDestination({ id: 'tickets', service: 'generic', url: `${origin}/gone` });
  await admin.putDestination({
    id: 'by-severity',
    service: 'route',
    rules: [{ match: { severity: 'critical' }, to: 'pager' }, { to: 'ops-chat' }],
  });
  await admin.putSource({ id: 'prometheus', format: 'alertmanager', to: 'by-severity' });
  await admin.putSource({ id: 'evaluator', format: 'heartbeat', to: 'ops-chat', everySeconds: 3600 });
  await dispatcher.heartbeat('evaluator');
  await admin.mute({ match: { group: 'staging-*' }, until: Date.now() + 7_200_000, reason: 'kernel update' });

  const jobs: [to: string, alertId: string, group: string, title: string, Severity, State][] = [
    ['ops-chat', 'cpu', 'web-1', 'CPU high on web-1', 'warning', 'ALERT'],
    ['ops-chat', 'cpu', 'web-1', 'CPU high on web-1', 'warning', 'OK'],
    ['ops-chat', 'cpu', 'staging-1', 'CPU high on staging-1', 'warning', 'ALERT'],
    ['by-severity', 'checkout', 'eu', 'Checkout errors above 5%', 'critical', 'ALERT'],
    ['pager', 'disk', 'db-1', 'Disk full on db-1', 'critical', 'ALERT'],
    ['pager', 'disk', 'db-1', 'Disk full on db-1', 'critical', 'OK'],
    ['pager', 'disk', 'db-2', 'Disk full on db-2', 'critical', 'ALERT'],
    ['tickets', 'certificate', 'api', 'Certificate expires in 7 days', 'info', 'ALERT'],
    ['ops-caht', 'backup', 'db-1', 'Backup is late', 'warning', 'ALERT'],
  ];
  for (const [webhookId, alertId, group, title, severity, state] of jobs)
    await dispatcher.dispatch({
      eventId: `${alertId}/${group}`,
      alertId,
      group,
      channel: { type: 'webhook', webhookId },
      message: { title, severity, state, startTime: Date.now(), endTime: Date.now() },
    });
  await idle();
}
