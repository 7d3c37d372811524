import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { isSkipped } from '../intake/programs.js';
import { amtoolRoutes } from '../support/amtool.js';
import { commandLine } from './run.js';

const CLUSTER = readFileSync(new URL('../config/alertmanager/cluster.yml', import.meta.url), 'utf8');
const IMPORT = 'config import --format alertmanager -';

it('prints a file that passes the check, and lists its secrets and what differs', async () => {
  const { run, json } = commandLine();
  const { code, stdout, stderr } = await run(IMPORT, CLUSTER);
  expect(code).toBe(0);
  expect(stdout + stderr).not.toContain('s3cret');
  expect(stderr).toContain(
    '  alerts/Watchdog/url  ALERTPOST_SECRET_ALERTS_WATCHDOG_URL\n    the value on line 24 ',
  );
  expect(stderr).toContain('  line 21: title: left out');
  expect(await json('config check -', stdout)).toMatchObject({
    destinations: 7,
    inhibitions: 2,
    warnings: [],
  });
  expect((await json(IMPORT, `\ufeff${CLUSTER.replaceAll('\n', '\r\n')}`)).config).toBe(stdout);
});

it.skipIf(isSkipped)('gives a file that config route reads as amtool does the original', async () => {
  const { run, json } = commandLine();
  const { stdout } = await run(IMPORT, CLUSTER);
  const receiversOf = amtoolRoutes(parse(CLUSTER));
  const renamed = {
    Critical: ['Critical-pagerduty', 'Critical-slack'],
    'shop/checkout/on call': 'shop-checkout-on-call',
  };
  for (const labels of [
    { alertname: 'NoSeverity' },
    { namespace: 'shop', service: 'cart', severity: 'critical' },
  ]) {
    const pairs = Object.entries(labels).map((pair) => pair.join('='));
    expect((await json(`config route - ${pairs.join(' ')}`, stdout)).targets).toEqual(
      (await receiversOf(labels)).flatMap((name) => renamed[name] ?? name),
    );
  }
});

it("keeps a file's text from acting on the terminal or on the YAML", async () => {
  const text = 'a\x1b[2J\x9b\u202e\u2028\n#: "b';
  const route = { receiver: text, routes: [{ match: { team: text }, receiver: 'b' }] };
  const { run } = commandLine();
  const { stdout, stderr } = await run(
    IMPORT,
    JSON.stringify({ route, receivers: [{ name: text }, { name: 'b' }] }),
  );
  expect((stdout + stderr).replaceAll('\n', '')).toMatch(/^[ -~]+$/);
  expect((await run(['config', 'route', '-', `team=${text}`], stdout)).stdout).toContain('It goes to b.');
});

it('exits with 2 for a bad file, and prints none of it', async () => {
  expect(await commandLine().run(IMPORT, 'global:\n  slack_api_url: s3cret: x\n')).toEqual({
    code: 2,
    stdout: '',
    stderr: expect.stringMatching(/^alertpost: standard input, line 2: not valid YAML(?!.*s3cret)/),
  });
});
