import { expect, it } from 'vitest';
import { createProgram } from '../../infra/cli/program.js';
import { outputsOf, startCloudFormation } from '../support/cloudformation.js';
import { job } from '../support/jobs.js';
import { startStack } from '../support/local.js';
import { commandLine } from './run.js';

it('every command has help with an example', () => {
  const leaves = (command) => (command.commands.length > 0 ? command.commands.flatMap(leaves) : [command]);
  const commands = leaves(createProgram());
  expect(commands).toHaveLength(40);
  for (const command of commands) {
    let help = '';
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    expect(help).toMatch(
      new RegExp(`Examples:\n  alertpost (config |destinations |sources |inhibitions )?${command.name()}`),
    );
  }
});

it.each([
  ['stat\x1b[2Jus', /unknown command 'stat\\u001b/],
  ['send --to ops --title High', /--alert or --event/],
  ['send missing.json', /Cannot read missing.json: there is no such file/],
  ['destinations put ops --url https://example.com/s3cret', /A URL is a secret/],
  ['destinations put ops --from-env url=https://example.com/s3cret', /name of a variable/],
  ['destinations put ops --from-env routingKey=R0S3CRET0123456789ABCDEF01234567', /name of a variable/],
  ['destinations put ops --from-file url=https://example.com/s3cret', /the file for url/],
])('%j exits with 2, and shows no stack trace or secret', async (args, message) => {
  const { code, stdout, stderr } = await commandLine().run(args);
  expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/s3cret|\n +at /i);
});

it('prints a usage error as JSON too', async () => {
  const { code, stderr } = await commandLine().run('parked --json');
  expect(code).toBe(2);
  expect(JSON.parse(stderr)).toEqual({
    error: { code: 'invalid_input', message: "missing required argument 'destination'" },
  });
});

it('exits with 1 and says how much was queued when SQS is down', async () => {
  const stack = await startStack();
  await stack.stop();
  const { code, stderr } = await commandLine({ env: stack.env }).run('send --json', JSON.stringify(job()));
  expect(code).toBe(1);
  expect(JSON.parse(stderr).error).toEqual({
    code: 'dispatch_failed',
    message: expect.stringContaining('Queued 0 of 1 job'),
  });
});

it("--stack takes the target from CloudFormation's outputs, and exits with 3 if there is none", async () => {
  const { env, admin } = await startStack();
  await admin.putDestination({ id: 'ops', service: 'generic', url: 'http://127.0.0.1:1/' });
  const { run, json } = commandLine({ env: await startCloudFormation(env, outputsOf(env)) });
  expect((await json('status --stack prod')).destinations).toMatchObject([{ id: 'ops', status: 'healthy' }]);
  expect(await run('status --stack typo')).toMatchObject({
    code: 3,
    stderr: expect.stringContaining('no stack "typo"'),
  });
});
