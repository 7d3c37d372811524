import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { blocks } from '../docs/markdown.js';
import { eventually, queueEmptied, startStack } from '../support/local.js';
import { startReceiver } from '../support/receiver.js';
import { isAlertmanagerSkipped, startAlertmanager } from './real-alertmanager.js';

/** Alertmanager with the manual's configuration and short intervals, in front of an embedded stack. */
async function start(answer) {
  const [{ admin, intakeUrl }, receiver] = [await startStack(), await startReceiver(answer)];
  await admin.putDestination({ id: 'ops', service: 'generic', url: receiver.url });
  const { token } = await admin.putSource({ id: 'prometheus', format: 'alertmanager', to: 'ops' });
  const address = await startAlertmanager((folder) => ({
    'config.yml': blocks('docs/sources.md', 'yaml')[0]
      .code.replace(/https:\/\/[^/]+/, intakeUrl)
      .replace('/etc/alertmanager', folder)
      .replace('route:\n', 'route:\n  group_wait: 0s\n  group_interval: 1s\n'),
    'alertpost-token': token,
  }));

  const startsAt = new Date(Date.now() - 60_000);
  let notified = 0;
  /** Pushes an alert as Prometheus would, and waits until Alertmanager has sent its group. */
  const push = async (instance, endsAt) => {
    const body = JSON.stringify([{ labels: { alertname: 'DiskFull', instance }, startsAt, endsAt }]);
    await fetch(`http://${address}/api/v2/alerts`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body,
    });
    notified++;
    await eventually(async () =>
      expect(await (await fetch(`http://${address}/metrics`)).text()).toContain(
        `alertmanager_notification_latency_seconds_count{integration="webhook"} ${notified}\n`,
      ),
    );
  };
  await push('web-1');
  await push('web-2');
  await push('web-1', new Date());
  const heard = () => receiver.accepted().map(({ json }) => `${json.group} ${json.state}`);
  return { admin, receiver, heard };
}

const EXPECTED = ['instance=web-1 ALERT', 'instance=web-2 ALERT', 'instance=web-1 OK'];

it.skipIf(isAlertmanagerSkipped)(
  'makes two firings and one resolve of a group that two alerts join and one leaves',
  async () => {
    const { admin, heard } = await start();
    await eventually(() => expect(heard()).toHaveLength(3));
    await sleep(2000);
    await queueEmptied(admin);
    expect(heard()).toEqual(EXPECTED);
  },
);

it.skipIf(isAlertmanagerSkipped)(
  'delivers them late and in order to a receiver that was down meanwhile',
  async () => {
    const { admin, receiver, heard } = await start(() => 503);
    await eventually(async () => expect((await admin.health('ops')).waiting).toBe(3));
    receiver.answer = () => 200;
    await eventually(() => expect(heard()).toHaveLength(3));
    await queueEmptied(admin);
    expect(heard().toSorted()).toEqual(EXPECTED.toSorted());
    expect(heard().indexOf(EXPECTED[0])).toBeLessThan(heard().indexOf(EXPECTED[2]));
  },
);
