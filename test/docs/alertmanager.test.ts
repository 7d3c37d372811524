import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { commandLine } from '../cli/run.js';
import { isSkipped, startPrometheus, withSourceUrl } from '../intake/programs.js';
import { startAlertmanager } from '../intake/real-alertmanager.js';
import { eventually, startStack } from '../support/local.js';
import { startReceiver } from '../support/receiver.js';
import { blocks, ROOT } from './markdown.js';

const codeIn = (language) => blocks('docs/alertmanager.md', language).map(({ code }) => code);
const [ALERTMANAGER, PROMETHEUS, DRILL] = codeIn('yaml');
const [IMPORT, RUN, COPY_SILENCES] = codeIn('sh');
const TOKEN = 'a-token-of-32-random-characters!';

it.skipIf(isSkipped)(
  'leads from an alertmanager.yml to a page from the real Prometheus',
  { tags: 'slow' },
  async () => {
    const [, variable] = /export (\w+)/.exec(RUN);
    const { cwd, start } = commandLine({
      env: { [variable]: TOKEN },
      files: { 'alertmanager.yml': ALERTMANAGER },
    });
    const script = IMPORT.replaceAll('npx alertpost', `"${process.execPath}" "${ROOT}dist/cli/index.mjs"`);
    const { stdout, stderr } = await promisify(execFile)('sh', ['-ec', script], { cwd });
    expect(stderr).toBe(codeIn('text')[0]);
    expect(stdout).toContain('It goes to pager.');

    // On ports that are free.
    const { output } = start(/npx alertpost (.*) --port/.exec(RUN)[1]);
    const [, host] = await eventually(() => [.../takes alerts at http:\/\/([\d.:]+)/.exec(output.stdout)]);
    const old = await startReceiver();
    await startPrometheus({
      'prometheus.yml': PROMETHEUS.replace('127.0.0.1:9095', host)
        .replace('127.0.0.1:9093', new URL(old.url).host)
        .replace('15s', '1s'),
      'drill.yml': DRILL,
      'alertpost-token': `${TOKEN}\n`,
    });
    await eventually(() => expect(output.stdout).toMatch(/printed +pager\n.*FIRING.*Drill/));
    expect(old.requests[0].json).toMatchObject([{ labels: { alertname: 'Drill' } }]);
  },
);

it.skipIf(isSkipped)("copies the real Alertmanager's silences", async () => {
  const { admin, intakeUrl } = await startStack();
  await admin.putDestination({ id: 'ops', service: 'none' });
  const { token } = await admin.putSource({ id: 'prod', format: 'prometheus', to: 'ops', manage: true });
  const old = await startAlertmanager(() => ({
    'config.yml': '{ route: { receiver: nobody }, receivers: [{ name: nobody }] }',
  }));
  const add = `amtool --alertmanager.url http://${old} silence add 'instance=~"web-.*"' --comment repair`;
  const script = [`cd "${commandLine().cwd}"`, add, COPY_SILENCES.replace('127.0.0.1:9093', old)];
  await withSourceUrl(script.join('\n'), intakeUrl, 'prod', token);
  expect(await admin.mutes()).toMatchObject([
    { match: { matchers: ['instance=~"web-.*"'] }, reason: 'repair' },
  ]);
});
