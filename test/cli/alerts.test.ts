import { expect, it, vi } from 'vitest';
import { job } from '../support/jobs.js';
import { eventually } from '../support/local.js';
import { startReceiver } from '../support/receiver.js';
import { connected } from './run.js';

// It starts many processes.
vi.setConfig({ testTimeout: 300_000 });

it('lists, shows and resolves alerts, counts their noise, and lets no control character through', async () => {
  const receiver = await startReceiver();
  const { run, json, admin, dispatcher } = await connected();
  await admin.putDestination({ id: 'ops', service: 'generic', url: receiver.url });
  expect((await run('alerts')).stdout).toBe('Nothing is firing.\n');
  const hostile = 'Disk\x1b[2J\u202efull';
  const fire = (event, to, message) => dispatcher.dispatch(job(event, 'ALERT', { to, message }));
  await fire('a', 'ops', {
    title: hostile,
    body: hostile,
    severity: 'warning',
    labels: { team: 'db', hostile },
  });
  await fire('b', 'opps', { title: 'CPU high', labels: { team: 'web' } });
  await eventually(async () =>
    expect((await admin.alerts()).map(({ told }) => told[0]?.outcome)).toEqual(['parked', 'delivered']),
  );
  const [cpu, disk] = await admin.alerts();

  const listed = (await run('alerts')).stdout;
  expect(listed).toMatch(/critical.*CPU high.*nobody; parked for opps\n.*warning.*Disk.*ops\n$/);
  expect(await json('alerts team=~"db|infra" --text disk')).toMatchObject([{ id: disk.id }]);
  const shown = (await run(`alert ${disk.id}`)).stdout;
  expect(shown).toMatch(/fires as warning.*\n.*firing +ops +delivered +after [\d.]+ s\n$/);
  expect((await run('status')).stdout).toContain('Firing: 1 critical, 1 warning.');

  for (const [args, code] of [
    ['resolve', 2],
    ['resolve host=""', 2],
    [`resolve ${cpu.id} team=db`, 2],
    [`resolve ${cpu.id} cpu`, 3],
  ])
    expect(await run(args)).toMatchObject({ code, stdout: '' });
  const resolved = (await run(['resolve', 'team="db"', '--reason', 'disk replaced'])).stdout;
  expect(resolved).toContain('Resolved 1 alert.');
  await eventually(() => expect(receiver.requests.at(-1).body).toContain('disk replaced'));
  expect(await json(`resolve ${cpu.id} ${disk.id}`)).toEqual({ resolved: [cpu.id] });
  expect(await json('alerts --state resolved --since 1h')).toHaveLength(2);
  expect((await run('noise --since 7d')).stdout).toMatch(/\na1 +1 +2 +2 /);
  for (const text of [listed, shown, resolved])
    expect(text.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
});
