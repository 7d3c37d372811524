import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { eventually } from '../support/local.js';
import { startReceiver } from '../support/receiver.js';
import { commandLine } from './run.js';

it('the demo shows order through a 503, feedback that clears, recovery from an outage, and a dead node', {
  tags: 'slow',
}, async () => {
  const { code, stdout, stderr } = await commandLine().run('demo');
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  const [, order, feedback, outage, , , node] = stdout.split(/^\d\. /m);
  expect(order.match(/ops +\d{3}/g).map((line) => line.slice(-3))).toEqual(['503', '503', '200', '200']);
  expect(feedback).toMatch(/WEBHOOK_ERROR.*is back.*no errors/s);
  expect(outage).toMatch(/slack +200 to \[FIRING/);
  expect(outage).toMatch(/is back.*pager +200 to \[RESOLVED/s);
  expect(outage).toMatch(/history +pager: .*OK delivered/);
  expect(node).toContain('41 are firing and 40 inhibited, after 1 ping');
  expect(node.match(/200 to/g)).toHaveLength(3);
  expect(node).toMatch(/is down.*\[FIRING\] NodeDown.*is back.*\[FIRING\] .*PodNotReady/s);
  expect(stdout).not.toContain('\x1b');
});

it('other commands find a running local, which shows their deliveries and leaves no note behind', async () => {
  const receiver = await startReceiver();
  const { start, run, cwd } = commandLine();
  const local = start('local');
  await eventually(() => expect(local.output.stdout).toContain('Ctrl-C'));
  expect(local.output.stdout).toMatch(/export ALERTPOST_QUEUE_URL=http/);

  await run('destinations put ops --service generic --from-file url=-', `${receiver.url}\n`);
  await run('send --to ops --alert cpu\x1b[2J --title High');
  await eventually(() => expect(local.output.stdout).toMatch(/delivered +ops +ALERT +cpu\\u001b\[2J/));
  expect(receiver.accepted()).toHaveLength(1);

  local.child.kill('SIGINT');
  expect(await local.ended).toMatchObject({ code: 0, stderr: '' });
  expect(readdirSync(join(cwd, 'alertpost', 'running'))).toEqual([]);
});

it('of two, other commands find the later local, and the earlier again once that has ended', async () => {
  const { start, run, json } = commandLine();
  const startLocal = async (id) => {
    const local = start('local');
    await eventually(() => expect(local.output.stdout).toContain('Ctrl-C'));
    await run(`destinations put ${id} --service none`);
    return local;
  };
  await startLocal('earlier');
  const later = await startLocal('later');
  expect(await json('destinations list')).toMatchObject([{ id: 'later' }]);
  later.child.kill('SIGINT');
  await later.ended;
  expect(await json('destinations list')).toMatchObject([{ id: 'earlier' }]);
});

it('local --json prints its variables, and is not found once it has been killed', async () => {
  const { start, run, cwd } = commandLine();
  const local = start('local --json');
  const ready = await eventually(() => JSON.parse(local.output.stdout));
  expect(ready).toMatchObject({ message: 'ready', env: { ALERTPOST_QUEUE_URL: expect.any(String) } });
  local.child.kill('SIGKILL');
  await local.ended;
  expect(await run('status')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('No stack to talk to'),
  });

  const next = start('local --json');
  await eventually(() => JSON.parse(next.output.stdout));
  expect(readdirSync(join(cwd, 'alertpost', 'running'))).toEqual([
    expect.stringContaining(`-${next.child.pid}.`),
  ]);
});

it('local refuses a bad setting by name', async () => {
  const { code, stderr } = await commandLine().run('local --settings -', '{"failureLimit": 0}');
  expect(code).toBe(2);
  expect(stderr).toMatch(/^alertpost: .*failureLimit.*\n$/);
});
