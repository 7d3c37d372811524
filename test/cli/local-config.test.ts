import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { startMailServer } from '../receivers/support/mail-server.js';
import { eventually } from '../support/local.js';
import { startReceiver } from '../support/receiver.js';
import { commandLine } from './run.js';

const TEXT = `
destinations:
  hook: { service: generic, url: { secret: alerts/hook-1, jsonField: url } }
  chat: { service: slack, url: { secret: alerts/chat }, titleTemplate: "Look: {{title}}" }
  route: { service: route, rules: [{ to: [hook, chat] }] }
sources:
  ci: { format: jobs, to: route, token: { secret: alerts/ci } }
  given: { format: jobs, to: route, token: { secret: given } }
`;

async function setUp() {
  const receiver = await startReceiver();
  const env = {
    ALERTPOST_SECRET_ALERTS_HOOK_1: JSON.stringify({ url: receiver.url }),
    ALERTPOST_SECRET_GIVEN: 'hush',
  };
  const cli = commandLine({ env, files: { 'a.yaml': TEXT } });
  async function startOn(port = 0) {
    const local = cli.start(`local --config a.yaml --port ${port}`);
    await eventually(() => expect(local.output.stdout + local.output.stderr).toContain('Ctrl-C'), 20_000);
    const [, base, token] = /ci takes alerts at (\S+)ci with the token (\S+)/.exec(local.output.stdout);
    const shows = (pattern) => eventually(() => expect(local.output.stdout).toMatch(pattern), 20_000);
    return { ...local, base, token, shows };
  }
  return { ...cli, receiver, startOn };
}

async function post(url, token, title) {
  const message = { title, state: 'ALERT', startTime: Date.now(), endTime: Date.now() };
  const headers = { authorization: `Bearer ${token}` };
  return (await fetch(url, { method: 'POST', headers, body: JSON.stringify({ eventId: title, message }) }))
    .status;
}

it('sends where a secret is set, prints where none is, and keeps its port and tokens over a restart', async () => {
  const { startOn, receiver, run } = await setUp();
  const first = await startOn();
  expect(first.output.stdout).toContain(
    'chat prints its messages and sends nothing, without ALERTPOST_SECRET_ALERTS_CHAT',
  );
  expect(first.output.stdout).toContain('These send for real: hook.');
  const { port } = new URL(first.base);
  expect(await run(`local --port ${port}`)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`Cannot use the port ${port}`),
  });
  first.child.kill('SIGINT');
  expect(await first.ended).toMatchObject({ code: 0, stderr: '' });

  const second = await startOn(port);
  expect(await post(`${first.base}given`, first.token, 'Wrong')).toBe(401);
  expect(await post(`${first.base}ci`, first.token, 'One')).toBe(202);
  expect(await post(`${first.base}given`, 'hush', 'Two')).toBe(202);
  await second.shows(/printed +chat\n.*Look: One/);
  await eventually(() => expect(receiver.accepted()).toHaveLength(2));
  expect(second.output.stdout).not.toMatch(/hush|printed +hook/);
});

it('follows a file that is replaced, removed and written again, and keeps the last good configuration', async () => {
  const { startOn, cwd, json, receiver } = await setUp();
  const { shows, base, token, output } = await startOn();
  const path = join(cwd, 'a.yaml');
  const replace = (text) => {
    writeFileSync(`${path}.new`, text);
    renameSync(`${path}.new`, path);
  };
  replace(TEXT.replace('to: [hook', 'to: [hok'));
  await shows(/not loaded +a\.yaml, line 5: .*"hok"\. The last good configuration stays/);
  rmSync(path);
  await shows(/not loaded +Cannot read a\.yaml/);
  await post(`${base}ci`, token, 'Kept');
  await eventually(() => expect(receiver.accepted()).toHaveLength(1));

  const smaller = TEXT.replace(/ +(chat|given): .*\n/g, '').replace(', chat]', ']');
  writeFileSync(path, `settings: { attemptTimeoutSeconds: 0.2 }${smaller}`);
  await shows(/not loaded.*\d +loaded/s);
  expect((await json('destinations list')).map(({ id }) => id)).toEqual(['hook', 'route']);
  expect((await json('sources list')).map(({ id }) => id)).toEqual(['ci']);
  receiver.answer = () => undefined;
  await post(`${base}ci`, token, 'Slow');
  await shows(/timed out after 0\.2 s/);
  expect(output.stdout.match(/not loaded/g)).toHaveLength(2);
});

it('prints e-mail that has no secret, unless --send names it', async () => {
  const { destination, mails } = await startMailServer({ disabledCommands: ['STARTTLS'] });
  const mailTo = (address) => ({ ...destination, ca: undefined, to: [address] });
  const file = {
    destinations: {
      team: mailTo('team@example.com'),
      mine: mailTo('me@example.com'),
      both: { service: 'route', rules: [{ to: ['team', 'mine'] }] },
    },
    sources: { ci: { format: 'jobs', to: 'both', token: { secret: 'alerts/ci' } } },
  };
  const { output } = commandLine({ files: { 'a.yaml': JSON.stringify(file) } }).start(
    'local --config a.yaml --send mine typo',
  );
  await eventually(() => expect(output.stdout + output.stderr).toContain('Ctrl-C'), 20_000);
  expect(output.stdout).toContain('team prints its messages and sends nothing, without --send team.');
  expect(output.stdout.match(/--send \w+ has no effect/g)).toEqual(['--send typo has no effect']);
  const [, url, token] = /ci takes alerts at (\S+) with the token (\S+)/.exec(output.stdout);
  await post(url, token, 'Disk');
  await eventually(() => expect(output.stdout.match(/delivered +(team|mine)/g)).toHaveLength(2), 20_000);
  expect(output.stdout).toMatch(/printed +team\n.*Disk/);
  expect(mails.map(({ to }) => to)).toEqual([['me@example.com']]);
});
