import { ScanCommand } from '@aws-sdk/client-dynamodb';
import { describe, expect, it } from 'vitest';
import { parseJob } from '../../functions/contract/api/job.js';
import { readStackConfig } from '../../functions/contract/stack/environment.js';
import { alertmanager } from '../../functions/sources/alertmanager.js';
import { prometheus } from '../../functions/sources/prometheus.js';
import { jsonBytes } from '../../functions/util/text.js';
import { localClients } from '../../infra/local/clients.js';
import { isAlertmanagerSkipped, startAlertmanager } from '../intake/real-alertmanager.js';
import { alert, group, T0 } from '../sources/payloads.js';
import { job } from '../support/jobs.js';
import { eventually, queueEmptied, startStack } from '../support/local.js';
import { startReceiver } from '../support/receiver.js';
import { groupJob } from './support/groups.js';
import { sender } from './support/send.js';

const SOURCE = { id: 's', to: 'ops', ignoreLabels: [] };
const jobsOf = (format, payload) => format(payload, SOURCE, Date.now()).updates.map((one) => one.job);

async function bodyOf(input, fields = {}) {
  const { url, requests } = await startReceiver();
  await sender({ url, format: 'alertmanager', ...fields })(input);
  return requests[0].json;
}

describe.skipIf(isAlertmanagerSkipped)('beside the real Alertmanager', () => {
  /** Less what names the sender, with times in one spelling and alerts in one order. */
  const comparable = ({ groupKey, externalURL, alerts, ...rest }) => ({
    ...rest,
    types: [typeof groupKey, typeof externalURL],
    alerts: alerts
      .map((one) => ({ ...one, startsAt: Date.parse(one.startsAt), endsAt: Date.parse(one.endsAt) }))
      .sort((a, b) => a.fingerprint.localeCompare(b.fingerprint)),
  });

  it.each([
    ['a lone alert', '...', ['web-1']],
    ['a group', 'alertname', ['web-1', 'wéb-2', 'web-3']],
  ])('%s has the same body, from Prometheus or from a webhook, until it resolves', async (_, by, hosts) => {
    const { url, requests } = await startReceiver();
    const route = { receiver: 'ops', group_by: [by], group_wait: '1s', group_interval: '1s' };
    const receivers = [{ name: 'ops', webhook_configs: [{ url }] }];
    const address = await startAlertmanager(() => ({ 'config.yml': JSON.stringify({ route, receivers }) }));
    const start = Date.now() - 60_000;
    let posted = hosts.map((host) => {
      const { status, fingerprint, ...rest } = alert({ host, start, end: start + 3_600_000 });
      return rest;
    });
    const resolving = (count) => (one, n) =>
      n < count ? { ...one, endsAt: new Date(start + 5000).toISOString() } : one;
    // Alertmanager forgets a resolved alert once it has sent it.
    for (const count of hosts.length > 1 ? [0, 1, 2] : [0, 1]) {
      posted = posted.map(resolving(count));
      const headers = { 'content-type': 'application/json' };
      await fetch(`http://${address}/api/v2/alerts`, {
        method: 'POST',
        headers,
        body: JSON.stringify(posted),
      });
      await eventually(() => expect(requests).toHaveLength(1));
      const { json: real } = requests.pop();
      for (const jobs of [jobsOf(prometheus, posted), jobsOf(alertmanager, real)]) {
        const ours = await bodyOf(by === '...' ? jobs[0] : groupJob(jobs, { groupLabels: real.groupLabels }));
        expect(comparable(ours)).toEqual(comparable(real));
      }
      posted = posted.slice(count);
    }
  });
});

it("makes an Alertmanager's alert of a job, with one key from its firing to its resolve", async () => {
  const message = {
    startTime: T0,
    endTime: T0 + 5000,
    labels: { team: 'db' },
    link: 'https://example.com/a',
  };
  const fired = await bodyOf(job('e1', 'ALERT', { group: 'web-1', message }));
  expect(fired.alerts).toEqual([
    {
      status: 'firing',
      labels: { alertname: 'a1', severity: 'critical', group: 'web-1', team: 'db' },
      annotations: { summary: 'CPU high', description: '97% for 5 min' },
      startsAt: '2026-12-25T09:30:00.000Z',
      endsAt: '0001-01-01T00:00:00Z',
      generatorURL: 'https://example.com/a',
      fingerprint: expect.stringMatching(/^[\da-f]{16}$/),
    },
  ]);
  const later = [
    job('e1', 'OK', { message: { severity: 'info' } }),
    job('e1', 'INSUFFICIENT_DATA'),
    job('e2'),
  ];
  const seen = [];
  for (const { status, groupKey, alerts } of await Promise.all(later.map((one) => bodyOf(one))))
    seen.push([status, groupKey === fired.groupKey, alerts[0].fingerprint === fired.alerts[0].fingerprint]);
  expect(seen).toEqual([
    ['resolved', true, true],
    ['resolved', false, false],
    ['firing', false, false],
  ]);
});

it('counts the members that it lacks, and has no resolved one with sendResolved: false', async () => {
  const input = groupJob([job('a'), job('b'), job('c', 'OK')], { firing: 700, resolved: 10 });
  const counts = ({ alerts, truncatedAlerts }) => [alerts.length, truncatedAlerts];
  expect(counts(await bodyOf(input))).toEqual([3, 707]);
  expect(counts(await bodyOf(input, { sendResolved: false }))).toEqual([2, 698]);
});

it('keeps 8,000 bytes of annotations, in which a long one costs no other its place', async () => {
  const annotations = {
    description: '漢'.repeat(9000),
    ...{ summary: 'Full', runbook_url: 'https://a.test/' },
  };
  const many = Object.fromEntries(Array.from({ length: 5000 }, (_, n) => [`a${n}`, 'x']));
  const [long, crowded] = jobsOf(alertmanager, group([alert({ annotations }), alert({ annotations: many })]));
  expect((await bodyOf(long)).alerts[0].annotations).toEqual({
    ...annotations,
    description: expect.stringMatching(/^漢{2500,}…$/),
  });
  for (const { message } of [long, crowded]) expect(jsonBytes(message.annotations)).toBeLessThanOrEqual(8000);
});

it('drops the annotations of a job that is too large, before its body', () => {
  const { message } = parseJob(job('e1', 'ALERT', { message: { annotations: { a: 'x'.repeat(400_000) } } }));
  expect([message.annotations, message.body.slice(0, 13)]).toEqual([undefined, '97% for 5 min']);
});

it.each([
  ['alertmanager', '', (one) => group([one])],
  ['prometheus', '/api/v2/alerts', ({ labels, annotations }) => [{ labels, annotations }]],
])(
  'passes on the annotations from a source of the format %s, and stores none but for reminders',
  async (format, path, payloadOf) => {
    const [{ admin, intakeUrl, env }, receiver] = [await startStack(), await startReceiver()];
    await admin.putDestination({
      id: 'ops',
      service: 'generic',
      url: receiver.url,
      format: 'alertmanager',
      remindSeconds: 0,
    });
    const { token } = await admin.putSource({ id: 's', format, to: 'ops' });
    // No body shows one of this name.
    const annotations = { summary: 'Disk full', __own__: 'only an annotation' };
    await fetch(`${intakeUrl}/v1/sources/s${path}`, {
      method: 'POST',
      headers: { authorization: `Bearer ${token}` },
      body: JSON.stringify(payloadOf(alert({ annotations }))),
    });
    await eventually(() => expect(receiver.requests[0]?.json.commonAnnotations).toEqual(annotations));
    await queueEmptied(admin);
    const scan = new ScanCommand({ TableName: readStackConfig(env).stateTable });
    const stored = JSON.stringify((await localClients(env).dynamodb.send(scan)).Items);
    expect(['Disk full', annotations.__own__].map((text) => stored.includes(text))).toEqual([true, false]);
  },
);
