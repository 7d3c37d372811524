import { Webhook } from 'standardwebhooks';
import width from 'string-width';
import { expect, it, vi } from 'vitest';
import { table } from '../../infra/cli/output.js';
import { job } from '../support/jobs.js';
import { eventually } from '../support/local.js';
import { startReceiver } from '../support/receiver.js';
import { connected } from './run.js';

// Each test starts many processes.
vi.setConfig({ testTimeout: 300_000 });

it('saves, lists, rotates, tests and deletes a destination, and shows none of its secrets', async () => {
  const receiver = await startReceiver();
  const { run, json } = await connected({
    env: { HOOK: `${receiver.url}/s3cret` },
    files: {
      'ops.json': '{"id": "ops", "service": "generic", "headers": {"X-Team": "core"}}',
      'token.txt': 'Bearer s3cret\r\n',
    },
  });
  await json(
    'destinations put --file ops.json --from-env url=HOOK --from-file headers.Authorization=token.txt',
  );
  const listed = await run('destinations list');
  expect(listed.stdout).toMatch(/^ID +SERVICE.*\nops +generic .*http:\/\/127/);
  expect(listed.stdout + JSON.stringify(await json('destinations list'))).not.toContain('s3cret');

  const { secret } = await json('destinations rotate-secret ops');
  expect(await json('destinations test ops')).toMatchObject({ delivered: true, status: 200 });
  const [{ url, headers, body }] = receiver.requests;
  expect(url).toBe('/hook/s3cret');
  expect(headers).toMatchObject({ authorization: 'Bearer s3cret', 'x-team': 'core' });
  expect(new Webhook(secret).verify(body, headers)).toEqual(JSON.parse(body));

  receiver.answer = () => ({ status: 404, body: 'no_service' });
  expect(await run('destinations test ops')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/not delivered.*404.*no_service/),
  });
  await json('destinations delete ops');
  expect(await run('parked ops')).toEqual({
    code: 3,
    stdout: '',
    stderr: 'alertpost: There is no destination "ops"\n',
  });
});

it('follows a page from parked to replayed, and lets no control character through', async () => {
  const receiver = await startReceiver(() => ({ status: 400, body: 'invalid_blocks' }));
  const { run, json, admin, dispatcher } = await connected();
  await admin.putDestination({ id: 'ops', service: 'generic', url: receiver.url });
  const title = 'CPU\x1b[2J\x9b\r\u202ehigh';
  await dispatcher.dispatch(job(title, 'ALERT', { message: { title } }));
  await eventually(async () => {
    expect((await admin.history('a1'))[0].notifications[0].outcome).toBe('parked');
    expect((await admin.health('ops')).status).toBe('failing');
  });

  const shown = await Promise.all(
    ['status', 'parked ops', 'history a1', 'parked ops --json'].map((args) => run(args)),
  );
  const [status, parked, history, parkedJson] = shown.map(({ stdout }) => stdout);
  expect(status).toMatch(
    /^Firing: 1 critical.*\nQueue: .*0 dead letters\n.*\nops +generic +failing +1 .*400.*invalid_blocks/s,
  );
  expect(parked).toMatch(/a1 +ALERT +CPU\\u001b\[2J\\u009b\\u000d\\u202ehigh +rejected +1 /);
  expect(history).toMatch(/ALERT +parked +\S+Z +[\d.]+ s +1 .*rejected.*400/);
  expect(JSON.parse(parkedJson)[0].job.message.title).toBe(title);
  for (const { stdout } of shown) expect(stdout.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);

  await json('destinations disable ops');
  expect((await admin.health('ops')).status).toBe('disabled');
  // Enabling tries it once more.
  await json('destinations enable ops');
  await eventually(async () => expect((await admin.parked('ops'))[0].attempts).toBe(2));
  receiver.answer = () => 200;
  expect(await json('replay ops')).toEqual({ replayed: 1 });
  await eventually(() => expect(receiver.accepted()).toHaveLength(1));
  expect(await json('redrive')).toEqual({ redriven: 0, unreadable: 0 });
});

it('shows what a held page waits for, and discards it', async () => {
  const receiver = await startReceiver(() => ({ status: 429, headers: { 'retry-after': '600' } }));
  const { run, json, admin, dispatcher } = await connected();
  await admin.putDestination({ id: 'ops', service: 'generic', url: receiver.url });
  await Promise.all([job('e1'), job('e1', 'OK'), job('e2')].map((one) => dispatcher.dispatch(one)));
  await eventually(async () =>
    expect((await admin.history('a1')).flatMap(({ notifications }) => notifications)).toHaveLength(3),
  );
  expect((await run('history a1')).stdout).toMatch(
    /ALERT +waiting .*waits for the receiver's pace; next attempt in 10 min.*\n.*OK +waiting .*waits for an earlier/,
  );
  expect((await run('discard ops --event e1')).stdout).toBe('Discarded 2 notifications held for ops.\n');
  expect(await json('discard ops')).toEqual({ discarded: 1 });
  expect((await run('history a1')).stdout).toMatch(/ALERT +superseded .*discarded/);
});

it('mutes, lists and unmutes, and saves a rate', async () => {
  const receiver = await startReceiver();
  const { run, json, admin, dispatcher } = await connected({ env: { HOOK: receiver.url } });
  await json(
    'destinations put ops --service slack --from-env url=HOOK --rate 10/1m --no-digest --fallback-from Error',
  );
  expect(await json('destinations list')).toMatchObject([
    { rateLimit: { count: 10, perSeconds: 60 }, digest: false, fallbackFrom: 'error' },
  ]);
  const { id } = await json('mute --for 1h30m --label host=web-* --label host=db-1 --reason update');
  const [{ until, createdAt }] = await admin.mutes();
  expect(Math.round((until - createdAt) / 60_000)).toBe(90);
  expect((await run('mutes')).stdout).toMatch(
    new RegExp(`${id} .* all +\\S+ +update +labels.host=web-\\*\\|db-1`),
  );

  await dispatcher.dispatch(job('e1', 'ALERT', { message: { labels: { host: 'web-1' } } }));
  await eventually(async () =>
    expect((await run('history a1')).stdout).toContain(`waits for the end of the mute ${id}`),
  );
  expect(receiver.requests).toEqual([]);
  expect((await run('status')).stdout).toContain(`1 held by mute ${id}`);
  await json(`unmute ${id}`);
  await eventually(() => expect(receiver.requests).toHaveLength(1));

  const refusals = await Promise.all(
    [
      `unmute ${id}`,
      'mute --for 2h',
      'mute --all',
      'mute --all --for 2',
      'mute --all --for 367d',
      'mute --all --until 2020-01-01T00:00Z',
    ].map((args) => run(args)),
  );
  expect(refusals.map(({ code, stderr }) => `${code} ${stderr}`)).toEqual(
    [
      /^3 .*no mute/,
      /^2 .*what to mute/,
      /^2 .*--for or --until/,
      /^2 .*with its unit/,
      /^2 .*within 366 days/,
      /^2 .*in the past/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
});

it('counts what a mute fits, and plans one', async () => {
  const { run, json, admin } = await connected();
  expect((await run('mute --for 1h --alert none --dry-run')).stdout).toBe(
    'Nothing was saved. It fits 0 firing alerts now.\n',
  );
  expect(await admin.mutes()).toEqual([]);
  const from = new Date(Date.now() + 86_400_000);
  const { id } = await json(`mute --all --from ${from.toISOString()} --for 2h`);
  expect(await admin.mutes()).toMatchObject([{ from, until: new Date(from.getTime() + 7_200_000) }]);
  await admin.unmute(id);
});

it('mutes by matchers, and says how to write one that is given as a label', async () => {
  const { run, json, admin } = await connected();
  await json('mute team=~"db|infra" env!=dev --source prom* --for 2h');
  expect(await admin.mutes()).toMatchObject([
    { match: { sourceId: ['prom*'], matchers: ['team=~"db|infra"', 'env!=dev'] } },
  ]);
  expect((await run('mutes')).stdout).toContain('sourceId=prom* team=~"db|infra" env!=dev');
  for (const [args, message] of [
    ['--label env!=prod', 'Write the matcher env!="prod"'],
    ['--label team=db|infra', 'Write the matcher team=~"db|infra"'],
    ['--label team=~"db.*"', 'Write the matcher team=~"db.*"'],
    ['--label team!~db', 'Write the matcher team!~"db"'],
    ['team=~(', 'The matcher team=~( needs a regular expression'],
  ])
    expect(await run(`mute --for 2h ${args}`)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(message),
    });
  expect(await admin.mutes()).toHaveLength(1);
});

it('says where a route with matchers would send a job of a source', async () => {
  const { json, admin } = await connected();
  for (const id of ['db', 'rest']) await admin.putDestination({ id, service: 'none' });
  const rules = [
    { match: { sourceId: 'prom', matchers: ['alertname=~"Disk.*"'] }, to: 'db' },
    { to: 'rest' },
  ];
  await admin.putDestination({ id: 'r', service: 'route', rules });
  expect(await json('destinations test r --alert DiskFull --source prom')).toEqual({ targets: ['db'] });
  expect(await json('destinations test r --alert DiskFull')).toEqual({ targets: ['rest'] });
});

it('aligns a table by what the terminal shows', () => {
  const rows = table(
    ['NAME', '|'],
    ['日本語', '🔥', 'e\u0301', 'x'.repeat(500)].map((name) => [name, '|']),
  );
  expect(new Set(rows.map((row) => width(row)))).toEqual(new Set([103]));
});

it('status --check exits with 1 while something is wrong, and the other views say what and who', async () => {
  const { run, dispatcher, idle } = await connected({ env: { USER: 'oncall' } });
  expect((await run('status --check')).code).toBe(0);
  await dispatcher.dispatch(job('e1', 'ALERT', { to: 'opps', group: 'web-1' }));
  await idle();
  expect(await run('status --check')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/opps +- +unknown .*1 parked/),
  });
  expect((await run('status')).code).toBe(0);
  for (const command of ['history --title cpu --to opps --group web-1 --outcome parked', 'backlog opps'])
    expect((await run(command)).stdout).toMatch(
      /for the group web-1\n.*\n.*parked .*CPU high .*no destination/,
    );
  expect((await run('history --outcome delivered')).stdout).toBe('No notifications on record.\n');
  expect((await run('parked opps --limit 1')).stdout).toContain('add --after');
  await run('discard opps');
  expect((await run('actions')).stdout).toMatch(/oncall@\S+ +discard +opps/);
  expect((await run('status --check')).code).toBe(0);
});
