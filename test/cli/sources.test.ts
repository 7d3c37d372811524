import { expect, it, vi } from 'vitest';
import { alert, group } from '../sources/payloads.js';
import { job } from '../support/jobs.js';
import { startReceiver } from '../support/receiver.js';
import { connected } from './run.js';

// Each test starts many processes.
vi.setConfig({ testTimeout: 300_000 });

it('saves, lists, rotates and deletes a source, and shows its truncated group in status', async () => {
  const { run, json, admin } = await connected();
  await admin.putDestination({ id: 'ops', service: 'generic', url: (await startReceiver()).url });
  const { url, token } = await json('sources put prom --format Alertmanager --to ops --repeat-after 2h');
  const post = async (bearer) =>
    (
      await fetch(url, {
        method: 'POST',
        headers: { authorization: `Bearer ${bearer}` },
        body: JSON.stringify(group([alert()], { truncatedAlerts: 3 })),
      })
    ).status;
  expect(await post(token)).toBe(202);
  expect((await run('status')).stdout).toMatch(
    /\nprom +alertmanager +ops +20\S+ +3 alerts truncated by the sender\n/,
  );
  expect(await json('sources list')).toEqual([
    { id: 'prom', format: 'alertmanager', to: 'ops', repeatAfterSeconds: 7200, declared: false },
  ]);
  const rotated = await json('sources rotate-token prom');
  expect([await post(token), await post(rotated.token)]).toEqual([401, 202]);
  expect(await run('destinations delete ops')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('the source "prom"'),
  });
  await json('sources delete prom');
  expect((await run('sources delete prom')).code).toBe(3);
});

it('saves a source for Prometheus, and refuses its options for another format', async () => {
  const { run, json, admin } = await connected();
  await admin.putDestination({ id: 'ops', service: 'none' });
  const put =
    'sources put prod --to ops --ignore-label replica --ignore-label pod --every 5m --manage --format';
  expect((await run(`${put} prometheus`)).stdout).toMatch(/\/v1\/sources\/prod as an Alertmanager's address/);
  expect(await json('sources list')).toMatchObject([
    { format: 'prometheus', ignoreLabels: ['replica', 'pod'], everySeconds: 300, manage: true },
  ]);
  expect((await run(`${put} heartbeat`)).stderr).toContain('ignoreLabels');
});

it('says where a route would send a job, and sends nothing', async () => {
  const route = { id: 'r', service: 'route', rules: [{ match: { labels: { team: 'db' } }, to: 'ops' }] };
  const files = {
    'route.json': JSON.stringify(route),
    'job.json': JSON.stringify(job('e', 'ALERT', { message: { labels: { team: 'db' } } })),
  };
  const [{ run, json, admin }, { url, requests }] = [await connected({ files }), await startReceiver()];
  await admin.putDestination({ id: 'ops', service: 'generic', url });
  await json('destinations put --file route.json');
  expect(await run('destinations test r --label team=db')).toMatchObject({
    code: 0,
    stdout: 'r would send it to ops.\n',
  });
  expect(await json('destinations test r --job job.json')).toEqual({ targets: ['ops'] });
  expect(await run('destinations test r')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('would park it'),
  });
  expect(requests).toEqual([]);
});

it('routes labels as the source that sends them would', async () => {
  const { json, admin } = await connected();
  await admin.putDestination({ id: 'ops', service: 'none' });
  const match = { severity: 'warning', alertId: 'DiskFull', group: 'instance=web-1' };
  await admin.putDestination({ id: 'r', service: 'route', rules: [{ match, to: 'ops' }] });
  const labels = '--label severity=warning --label alertname=DiskFull --label instance=web-1';
  expect(await json(`destinations test r ${labels}`)).toEqual({ targets: ['ops'] });
});
