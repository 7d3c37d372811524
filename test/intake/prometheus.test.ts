import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it, onTestFinished, vi } from 'vitest';
import { parseConfig } from '../../infra/config/config.js';
import { startConfigured } from '../../infra/local/configured.js';
import { blocks } from '../docs/markdown.js';
import { eventually, startStack } from '../support/local.js';
import { startReceiver } from '../support/receiver.js';
import { isSkipped, startPrometheus, withSourceUrl } from './programs.js';

const [FILE, CONFIG, WATCHDOG] = blocks('README.md', 'yaml').map(({ code }) => code);

const rule = (expr) => `groups: [{ name: own, interval: 2s, rules: [{ alert: DiskFull, expr: '${expr}' }] }]`;

/** The README's, for the embedded stack's address. */
const configFor = (intakeUrl) => CONFIG.replace('127.0.0.1:9400', new URL(intakeUrl).host);

async function start() {
  const [stack, receiver] = [await startStack(), await startReceiver()];
  await stack.admin.putDestination({ id: 'ops', service: 'generic', url: receiver.url });
  return { ...stack, receiver, heard: () => receiver.accepted().map(({ json }) => json.text) };
}

/** The README's alertpost.yaml, as `alertpost local` runs it, but in this process so that its clock can be moved. */
async function startOnFile() {
  const receiver = await startReceiver(() => ({ status: 200, body: 'ok' }));
  vi.stubEnv('ALERTPOST_SECRET_ALERTS_SLACK', receiver.url);
  onTestFinished(() => vi.unstubAllEnvs());
  const config = parseConfig(FILE, 'alertpost.yaml');
  const stack = await startConfigured(config, { tokenOf: () => 'a-token-of-32-random-characters!' });
  onTestFinished(() => stack.stop());
  const [{ token }] = (await stack.load(config)).sources;
  return { ...stack, token, heard: () => receiver.accepted().map(({ json }) => json.blocks[0].text.text) };
}

/** Two replicas, whose rule fires while the disk that they scrape is full. */
async function startReplicas() {
  const stack = await start();
  const source = { id: 'prod', format: 'prometheus', to: 'ops', ignoreLabels: ['replica'] };
  const { token } = await stack.admin.putSource(source);
  const disk = { used: 97 };
  const exporter = await startReceiver(() => ({
    status: 200,
    headers: { 'content-type': 'text/plain; version=0.0.4' },
    body: `disk_used ${disk.used}\n`,
  }));
  const scrape = `{ job_name: node, scrape_interval: 1s, static_configs: [{ targets: ['${new URL(exporter.url).host}'] }] }`;
  const startReplica = (name) =>
    startPrometheus({
      'prometheus.yml': `${configFor(stack.intakeUrl).replace('global:', `global:\n  external_labels: { replica: ${name} }`)}scrape_configs: [${scrape}]`,
      'rules/own.yml': rule('disk_used > 90'),
      'alertpost-token': token,
    });
  return { ...stack, disk, replicas: [await startReplica('a'), await startReplica('b')] };
}

const [FIRING, RESOLVED] = ['[FIRING] DiskFull', '[RESOLVED] DiskFull'];

it.skipIf(isSkipped)(
  'pages once for two replicas, as their rule fires, resolves and fires again',
  { tags: 'slow' },
  async () => {
    const { disk, heard, receiver } = await startReplicas();
    for (const [index, used] of [97, 40, 97].entries()) {
      disk.used = used;
      await eventually(() => expect(heard()).toHaveLength(index + 1));
      // Both replicas resend it meanwhile.
      await sleep(4000);
    }
    expect(heard()).toEqual([FIRING, RESOLVED, FIRING]);
    const [firing, resolve] = receiver.accepted().map(({ json }) => json);
    expect(Object.keys(firing.labels).sort()).toEqual(['alertname', 'instance', 'job']);
    expect(resolve.body).not.toContain('silent');
  },
);

it.skipIf(isSkipped)(
  'keeps an alert while one replica lives, and says so when both are dead',
  { tags: 'slow' },
  async () => {
    const { replicas, heard, receiver } = await startReplicas();
    await eventually(() => expect(heard()).toEqual([FIRING]));
    await sleep(3000);
    await replicas[0].kill();
    // A lease is four evaluations, and we keep it for three.
    await sleep(26_000);
    expect(heard()).toEqual([FIRING]);
    await replicas[1].kill();
    await eventually(() => expect(heard()).toEqual([FIRING, RESOLVED]));
    expect(receiver.accepted()[1].json.body).toContain('fell silent');
  },
);

it.skipIf(isSkipped)(
  "pages with the README's configuration, and again when Prometheus is killed",
  { tags: 'slow' },
  async () => {
    const { intakeUrl, admin, heard, token } = await startOnFile();
    const prometheus = await startPrometheus({
      'prometheus.yml': configFor(intakeUrl),
      'rules/watchdog.yml': WATCHDOG,
      'rules/own.yml': rule('vector(1)'),
      'alertpost-token': token,
    });
    await eventually(async () => expect(await admin.history('Watchdog')).not.toEqual([]));
    await eventually(() => expect(heard()).toEqual([FIRING]));

    await prometheus.kill();
    // The stack's clock runs fast through the five minutes.
    vi.useFakeTimers({ toFake: ['Date'] });
    const ticking = setInterval(() => vi.setSystemTime(Date.now() + 2000), 100);
    onTestFinished(() => {
      clearInterval(ticking);
      vi.useRealTimers();
    });
    await eventually(() => expect(heard()).toContain('[FIRING] No heartbeat from prod'));
    expect(heard().join()).not.toContain('Watchdog');
  },
);

it.skipIf(isSkipped)('lets amtool add an alert and, with manage, find it', async () => {
  const { admin, intakeUrl, heard } = await start();
  const source = { id: 'prod', format: 'prometheus', to: 'ops' };
  const { token } = await admin.putSource(source);
  const [add, query] = blocks('docs/prometheus.md', 'sh')[0].code.split('\n');
  const run = (script) => withSourceUrl(script, intakeUrl, 'prod', token);
  expect(await run(add)).toEqual({ stdout: '', stderr: '' });
  await eventually(() => expect(heard()).toEqual(['[FIRING] Drill: Only a drill']));
  await expect(run(query)).rejects.toThrow('403');

  await admin.putSource({ ...source, manage: true });
  await run(add);
  await eventually(async () =>
    expect((await run(query)).stdout).toMatch(/\nDrill +20.* Only a drill +active/),
  );
  expect((await run(query.replace('Dr.*', 'Other'))).stdout).not.toContain('Drill');
  await run(`${add} --end ${new Date().toISOString()}`);
  await eventually(() => expect(heard().slice(1)).toEqual(['[RESOLVED] Drill: Only a drill']));
});

it.skipIf(isSkipped)('lets amtool add, query, update and expire a silence', async () => {
  const { admin, intakeUrl, heard } = await start();
  const { token } = await admin.putSource({ id: 'prod', format: 'prometheus', to: 'ops', manage: true });
  const run = async (script) => (await withSourceUrl(script, intakeUrl, 'prod', token)).stdout.trim();
  const amtool = (args) => run(`amtool --alertmanager.url "$SOURCE_URL" ${args}`);
  const [add, query] = blocks('docs/prometheus.md', 'sh')[1].code.split('\n');
  const id = await run(add);
  expect(await run(query)).toMatch(new RegExp(`${id} +instance=~"web-\\.\\*" .* kernel update`));
  expect(await amtool('silence query -q instance=db-1')).toBe('');
  await expect(amtool(`silence add team=${'a'.repeat(2000)} --comment bad`)).rejects.toThrow('is too long');

  await amtool('alert add alertname=Down instance=web-1');
  await eventually(async () =>
    expect((await admin.history('Down'))[0]?.notifications).toMatchObject([{ waitingFor: 'mute' }]),
  );
  expect(await amtool('alert query')).not.toContain('Down');
  expect(await amtool('alert query --silenced')).toMatch(/Down .*suppressed/);
  expect((await admin.alerts())[0].heldBy).toEqual([{ kind: 'mute', id }]);

  expect(await amtool(`silence update ${id} --duration 3h --comment longer`)).toContain(id);
  const [{ until, createdAt, reason }] = await admin.mutes();
  expect([Math.round((until - createdAt) / 3_600_000), reason, heard()]).toEqual([3, 'longer', []]);

  await amtool(`silence expire ${id}`);
  await eventually(() => expect(heard()).toEqual([expect.stringContaining('[FIRING] Down')]));
  expect([await amtool('silence query -q'), await amtool('silence query -q --expired')]).toEqual(['', id]);
});
