import { plural } from '../../../functions/admin/words.js';
import { AlertpostError } from '../../../functions/contract/api/errors.js';
import type { EmbeddedStack } from '../../local/index.js';
import type { Stage } from './stage.js';

type Labels = Record<string, string>;

const CAUSE: Labels = { alertname: 'NodeDown', severity: 'critical' };
const SYMPTOMS: Labels[] = ['PodNotReady', 'TargetDown'].flatMap((alertname) =>
  Array.from({ length: 20 }, (_, pod) => ({ alertname, pod: `api-${pod}`, severity: 'warning' })),
);
const LASTING = 3;

/** It needs no wait, since the scene's cause comes before its symptoms and ends after them. */
export function saveInhibition({ admin }: EmbeddedStack): Promise<void> {
  return admin.putInhibition({
    id: 'node-down',
    when: { alertId: 'NodeDown' },
    hold: { sourceId: 'prometheus', severity: 'warning' },
    equal: ['node'],
    waitSeconds: 0,
  });
}

export async function deadNode(stage: Stage, { admin, intakeUrl, idle }: EmbeddedStack): Promise<void> {
  stage.scene('6. A dead node pings once, and the symptoms that outlast it share a message');
  const chat = await stage.receiver('infra');
  await admin.putDestination({ id: 'infra', service: 'slack', url: chat.url });
  const { token } = await admin.putSource({ id: 'prometheus', format: 'prometheus', to: 'infra' });

  const send = async (what: string, alerts: Labels[], endsAt?: Date): Promise<void> => {
    const { ok, status } = await fetch(`${intakeUrl}/v1/sources/prometheus/api/v2/alerts`, {
      method: 'POST',
      headers: { authorization: `Bearer ${token}` },
      body: JSON.stringify(alerts.map((labels) => ({ labels: { ...labels, node: 'node-7' }, endsAt }))),
    });
    if (!ok) throw new AlertpostError('unavailable', `The demo's intake answered ${status}`);
    stage.say('source', what);
  };
  const count = async (): Promise<[firing: number, held: number]> => {
    const firing = await admin.alerts({ match: { sourceId: 'prometheus' } });
    return [firing.length, firing.filter(({ heldBy }) => heldBy.length > 0).length];
  };

  await send('node-7 is down', [CAUSE]);
  await stage.until('the cause to be listed', async () => (await count())[0] > 0);
  await send(`${SYMPTOMS.length} warnings about node-7 fire`, SYMPTOMS);
  await idle();
  await stage.until('the page', () => chat.accepted.length > 0);
  const [firing, held] = await count();
  stage.say(
    'alerts',
    `${firing} are firing and ${held} inhibited, after ${plural(chat.accepted.length, 'ping')}`,
  );

  await send(`all but ${LASTING} warnings resolve`, SYMPTOMS.slice(LASTING), new Date());
  await idle();
  await send('node-7 is back', [CAUSE], new Date());
  await stage.until('the resolve and the symptoms', () => chat.accepted.length >= 3);
}
