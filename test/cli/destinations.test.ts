import { expect, it, vi } from 'vitest';
import { startMailServer } from '../receivers/support/mail-server.js';
import { startVendor } from '../receivers/vendors/index.js';
import { connected } from './run.js';

// Each test starts many processes.
vi.setConfig({ testTimeout: 300_000 });

it("sets a service's own fields, by their types, and takes none of its secrets as an argument", async () => {
  const { url, destination } = await startVendor('telegram');
  const { run, json, admin } = await connected({ env: { TOKEN: destination.token } });
  const settings = `url=${url} chatId=-100 threadId=7 trustMarkup=true mention=@ana mention=@bo fallbackAfterSeconds=5`;
  const put = `destinations put ops --service telegram ${settings.replace(/\S+/g, '--set $&')}`;
  await json(`${put} --from-env token=TOKEN`);
  expect(await admin.listDestinations()).toMatchObject([
    {
      chatId: '-100',
      threadId: 7,
      trustMarkup: true,
      mention: ['@ana', '@bo'],
      fallbackAfterSeconds: 5,
      token: '[redacted]',
    },
  ]);
  expect(await json('destinations test ops')).toMatchObject({ delivered: true });
  expect(await run(`${put} --set token=hush`)).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/^(?!.*hush).*token is a secret/),
  });
});

it('saves an e-mail destination, and tests it', async () => {
  const { destination, mails, logins } = await startMailServer();
  const { run, json } = await connected({ env: { PASSWORD: 'hush' }, files: { 'ca.pem': destination.ca } });
  const settings = `host=127.0.0.1 port=${destination.port} user=ana from=a@example.com to=b@example.com to=c@example.com`;
  const put = `destinations put ops --service email ${settings.replace(/\S+/g, '--set $&')}`;
  await json(`${put} --from-env password=PASSWORD --from-file ca=ca.pem`);
  expect((await run('destinations test ops')).stdout).toContain('delivered (SMTP 250');
  expect([logins, mails]).toMatchObject([
    [{ password: 'hush' }],
    [{ to: ['b@example.com', 'c@example.com'] }],
  ]);
  expect((await run(`${put} --set password=hush`)).stderr).toContain('password is a secret');
});

it("imports HyperDX's webhooks from an array or from lines, and names a bad one's line", async () => {
  const webhooks = ['slack', 'generic'].map((service) => ({
    _id: { $oid: service },
    name: 'Ops\x1b[2J',
    service,
    url: 'https://hooks.test/hush',
  }));
  const lines = webhooks.map((one) => JSON.stringify(one));
  const { run, json, admin } = await connected({
    files: {
      'all.json': JSON.stringify(webhooks),
      'all.jsonl': lines.join('\r\n'),
      'bad.jsonl': `${lines[0]}\n\n{"_id":"x"}\n`,
    },
  });
  const command = 'destinations import --format hyperdx';
  expect(await run(`${command} bad.jsonl`)).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/bad.jsonl, line 3: .*service.*Nothing was imported/),
  });
  expect((await run(`${command} all.json --dry-run`)).stdout).toMatch(
    /^slack {2}slack {2}Ops\\u001b\[2J\n {2}The message.*\ngeneric.*\nWould import 2 destinations/,
  );
  expect(await admin.listDestinations()).toEqual([]);
  expect(await json(`${command} all.jsonl`)).toMatchObject([{ id: 'slack' }, { id: 'generic', notes: [] }]);
  expect(await admin.listDestinations()).toHaveLength(2);
});

it('takes the notify options and the wording', async () => {
  const { run, admin } = await connected({ env: { URL: (await startVendor('slack')).url } });
  const put = (...more) =>
    run([...'destinations put ops --service slack --from-env url=URL'.split(' '), ...more]);
  await put(
    ...'--hold-resolve 2m --no-send-resolved --set showLabels=host --set titleTemplate={{title}}!'.split(' '),
    ...['--mute-during', 'times=22:00-24:00, 00:00-06:00 timeZone=Europe/Berlin'],
    ...['--mute-during', 'daysOfMonth=-1', '--active-during', 'weekdays=monday:friday'],
  );
  expect(await admin.getDestination('ops')).toMatchObject({
    holdResolveSeconds: 120,
    sendResolved: false,
    showLabels: ['host'],
    titleTemplate: '{{title}}!',
    muteDuring: [
      { times: ['22:00-24:00', '00:00-06:00'], timeZone: 'Europe/Berlin' },
      { daysOfMonth: ['-1'] },
    ],
    activeDuring: [{ weekdays: ['monday:friday'] }],
  });
  expect((await put('--mute-during', 'sunday')).stderr).toContain('--mute-during takes fields');
  expect((await put('--mute-during', 'days=1')).stderr).toContain('muteDuring.0: Unrecognized key: "days"');
});

it("follows a route's nested rules, and warns of one that can never be reached", async () => {
  const rules = [{ to: 'ops', rules: [{ match: { severity: 'info' }, to: 'drop' }] }, { to: 'ops' }];
  const { run, json, admin } = await connected({
    files: { 'r.json': JSON.stringify({ id: 'r', service: 'route', rules }) },
  });
  expect(await admin.putDestination({ id: 'ops', service: 'none' })).toEqual({ warnings: [] });
  expect((await run('destinations put --file r.json')).stderr).toContain('there is no destination "drop"');
  await admin.putDestination({ id: 'drop', service: 'none' });
  expect((await run('destinations put --file r.json')).stdout).toMatch(
    /^Warning: rules.1 can never be reached.*\nSaved r/,
  );
  expect(await json('destinations test r --severity info')).toEqual({ targets: ['drop'] });
  await expect(admin.deleteDestination('drop')).rejects.toThrow('a target of the route "r"');
});

it("says that a route parks another team's job for its team, and not for want of a rule", async () => {
  const { run, admin } = await connected();
  await admin.putDestination({ id: 'ops', service: 'none' });
  await admin.putDestination({ id: 'r', service: 'route', teamId: 'db', rules: [{ to: 'ops' }] });
  expect(await admin.previewRoute('r', { teamId: 'web' })).toEqual({ targets: [], wrongTeam: ['r'] });
  const { stdout } = await run('destinations test r --team web');
  expect(stdout.trim()).toBe('r would park it, since it belongs to another team.');
});

it('get shows every field but the secrets, and exits with 3 for an unknown id', async () => {
  const { run, json, admin } = await connected();
  const fields = { id: 'ops', service: 'slack', name: 'Ops\u202e', channel: 'C1' };
  await admin.putDestination({ ...fields, token: 'xoxb-hush' });
  expect(await json('destinations get ops')).toEqual({ ...fields, token: '[redacted]', declared: false });
  const { stdout } = await run('destinations get ops');
  expect(stdout).toMatch(/^name: Ops\\u202e\n.*^channel: C1$/ms);
  expect(stdout).not.toContain('hush');
  expect((await run('destinations get typo')).code).toBe(3);
});
