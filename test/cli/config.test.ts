import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { commandLine } from './run.js';

const EXAMPLE = readFileSync('examples/alertpost.yaml', 'utf8');

it('check exits with 0, with 1 for a test that fails, and with 2 for a mistake', async () => {
  const files = {
    good: EXAMPLE,
    failing: EXAMPLE.replace('- match: { severity: critical }\n        to', '- to').replace(
      'continue: true',
      '',
    ),
    bad: EXAMPLE.replace('to: ops', 'to: "o\\e[2J"'),
  };
  const { run } = commandLine({ files });
  const [good, failing, bad] = await Promise.all(
    Object.keys(files).map((name) => run(`config check ${name}`)),
  );
  expect(good).toEqual({
    code: 0,
    stdout: '3 destinations, 1 source, 1 inhibition, 2 tests: ok\n',
    stderr: '',
  });
  expect(failing.code).toBe(1);
  expect(failing.stdout).toContain('Warning: failing, line 19: in by-severity, rules.1 can never be reached');
  expect(failing.stdout).toContain('failing, line 36: the test failed. Expected ops, but it goes to pager.');
  expect(bad).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('bad, line 20: ') });
});

it('route says where an alert goes, and by which rules', async () => {
  const two = EXAMPLE.replace(
    'sources:',
    'sources:\n  other: { format: jobs, to: ops, token: { secret: a } }',
  );
  const { run, json } = commandLine({ files: { one: EXAMPLE, two } });
  expect((await run('config route one severity=critical')).stdout).toBe(`It goes to pager, ops.
  one, line 17: by-severity.rules.0 to pager
  one, line 20: by-severity.rules.1 to ops; groupBy: ["alertname","cluster"]
`);
  expect(await json('config route two severity=critical --source other')).toEqual({ targets: ['ops'] });
  expect(await run('config route two a=b')).toMatchObject({
    code: 2,
    stderr: 'alertpost: Say which source: other, prometheus\n',
  });
});
