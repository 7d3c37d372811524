import { expect, it, vi } from 'vitest';
import { connected } from './run.js';

// Each test starts many processes.
vi.setConfig({ testTimeout: 300_000 });

it('saves, lists and deletes an inhibition', async () => {
  const { run, json } = await connected();
  const put = 'inhibitions put down --when alertname=NodeDown --hold severity=~warning|info';
  await json(`${put} --equal node,env --equal zone --when-source prom --wait 0`);
  expect(await json('inhibitions list')).toEqual([
    {
      id: 'down',
      when: { sourceId: ['prom'], matchers: ['alertname=NodeDown'] },
      hold: { matchers: ['severity=~warning|info'] },
      equal: ['node', 'env', 'zone'],
      waitSeconds: 0,
      declared: false,
    },
  ]);
  expect((await run('inhibitions list')).stdout).toMatch(
    /\ndown +here +0 s +node,env,zone +sourceId=prom alertname/,
  );
  expect(await run(`${put} --wait 2h`)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('waitSeconds'),
  });
  await json('inhibitions delete down');
  expect((await run('inhibitions delete down')).code).toBe(3);
});
