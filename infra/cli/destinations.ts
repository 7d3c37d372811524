import { type Command, Option } from 'commander';
import type { Destination } from '../../functions/index.js';
import {
  invalidInput,
  parseDuration,
  readObject,
  readText,
  readVariable,
  repeatable,
  splitPair,
} from './input.js';
import { describeCause, examples, paintStatus, print, printable, table } from './output.js';
import { openSession } from './target.js';

interface PutFlags {
  file?: string;
  service?: string;
  name?: string;
  team?: string;
  fallback?: string;
  fallbackAfter?: number;
  fallbackFrom?: string;
  rate?: string;
  digest: boolean;
  fromEnv?: string[];
  fromFile?: string[];
  url?: string;
}

interface RotateFlags {
  fromEnv?: string;
  fromFile?: string;
  revokeOld?: boolean;
}

const CHANGES = [
  {
    name: 'enable',
    method: 'enable',
    description: 'lift a manual or automatic disable, and reset the streak',
    done: 'Enabled',
    consequence: 'What was parked goes out now.',
  },
  {
    name: 'disable',
    method: 'disable',
    description: 'park its notifications until it is enabled',
    done: 'Disabled',
    consequence: 'Its notifications are parked until it is enabled.',
  },
  {
    name: 'delete',
    method: 'deleteDestination',
    description: 'delete a destination',
    done: 'Deleted',
    consequence: 'What it held stays parked until it expires or you discard it.',
  },
] as const;

export function addDestinationCommands(program: Command): void {
  const group = program.command('destinations').description('save, list, test and switch destinations');
  group
    .command('put')
    .description(
      'create or replace a destination; secrets come from the environment, a file or standard input',
    )
    .argument('[id]', "the destination's id")
    .option('--file <file>', 'the destination as JSON, or - for standard input')
    .option('--service <service>', 'generic, slack, pagerduty, incidentio, teams or discord')
    .option('--from-env <field=VARIABLE>', 'take a field from a variable; may be repeated', repeatable)
    .option(
      '--from-file <field=file>',
      'take a field from a file, or - for standard input; may be repeated',
      repeatable,
    )
    .option('--name <name>', 'a name for people')
    .option('--team <id>', "take only this team's jobs")
    .option('--fallback <id>', 'the destination that also gets late and parked firings')
    .option('--fallback-after <seconds>', 'when a firing is late; 60 by default', Number)
    .option('--fallback-from <severity>', 'the lowest severity that goes to the fallback; info by default')
    .option(
      '--rate <count/period>',
      "the most requests that it takes, such as 10/1m; by default its vendor's",
    )
    .option('--no-digest', 'never let notifications share a chat message')
    .addOption(new Option('--url <url>').hideHelp())
    .addHelpText(
      'after',
      examples(
        'destinations put ops --service slack --from-env url=SLACK_URL',
        'destinations put pager --service pagerduty --from-file routingKey=key.txt --fallback ops',
        'destinations put api --service generic --from-env url=API_URL --from-env headers.Authorization=API_AUTH',
        'destinations put --file ops.json',
      ),
    )
    .action(put);
  group
    .command('list')
    .description('list destinations, without their secrets')
    .addHelpText('after', examples('destinations list --json'))
    .action(list);
  const withId = (name: string, description: string): Command =>
    group
      .command(name)
      .description(description)
      .argument('<id>', "the destination's id")
      .addHelpText('after', examples(`destinations ${name} ops`));
  withId('test', 'send a test message from the deployed function, and report how it went').action(test);
  for (const { name, method, description, done, consequence } of CHANGES) {
    withId(name, description).action(async (id: string, _: unknown, command: Command) => {
      const { admin, json } = await openSession(command);
      await admin[method](id);
      print(json, { id, result: done.toLowerCase() }, () => [`${done} ${id}. ${consequence}`]);
    });
  }
  withId('rotate-secret', 'set a new signing secret; the old one signs too for 24 hours')
    .option('--from-env <VARIABLE>', 'take the secret from a variable, rather than making one')
    .option('--from-file <file>', 'take the secret from a file, or - for standard input')
    .option('--revoke-old', 'stop signing with the old secret now')
    .action(rotate);
}

async function put(id: string | undefined, flags: PutFlags, command: Command): Promise<void> {
  if (flags.url !== undefined) {
    throw invalidInput(
      'A URL is a secret, and arguments show in shell history. Use --from-env url=VARIABLE or --from-file url=FILE',
    );
  }
  const { service, name, team: teamId, fallback: fallbackId, fallbackAfter: fallbackAfterSeconds } = flags;
  const storms = {
    fallbackFrom: flags.fallbackFrom,
    rateLimit: flags.rate === undefined ? undefined : parseRate(flags.rate),
    digest: flags.digest ? undefined : false,
  };
  const given = Object.entries({
    id,
    service,
    name,
    teamId,
    fallbackId,
    fallbackAfterSeconds,
    ...storms,
  }).filter(([, value]) => value !== undefined);
  const destination: Record<string, unknown> = {
    ...(flags.file && (await readObject(flags.file))),
    ...Object.fromEntries(given),
  };
  const set = (path: string, value: string): void => {
    const [, field = path, key] = /^(headers|queryParams)\.(.+)$/.exec(path) ?? [];
    destination[field] = key === undefined ? value : { ...(destination[field] as object), [key]: value };
  };
  for (const [field, variable] of (flags.fromEnv ?? []).map((pair) => splitPair(pair, '--from-env'))) {
    set(field, readVariable(variable, '--from-env'));
  }
  for (const [field, path] of (flags.fromFile ?? []).map((pair) => splitPair(pair, '--from-file'))) {
    set(field, (await readText(path, `the file for ${field}`)).trim());
  }
  const { admin, json } = await openSession(command);
  await admin.putDestination(destination as Destination);
  print(json, { id: destination.id, result: 'saved' }, () => [
    `Saved ${destination.id}. Try it with "alertpost destinations test ${destination.id}".`,
  ]);
}

function parseRate(text: string): { count: number; perSeconds: number } {
  const [, count, period = ''] = /^\s*(\d+)\s*\/\s*(.+)$/.exec(text) ?? [];
  if (count === undefined)
    throw invalidInput('--rate takes a count and a period, such as 1/s, 10/1m or 25/5m');
  return {
    count: Number(count),
    perSeconds: parseDuration(period.replace(/^(?=\D)/, '1'), "--rate's period"),
  };
}

async function list(_: unknown, command: Command): Promise<void> {
  const { admin, json } = await openSession(command);
  const all = await admin.listDestinations();
  const rows = all.map((one) => [
    one.id,
    one.service,
    one.name,
    one.teamId,
    one.fallbackId,
    one.declared ? 'in CDK' : 'here',
    one.url,
  ]);
  print(json, all, () =>
    all.length === 0
      ? ['No destinations.']
      : table(['ID', 'SERVICE', 'NAME', 'TEAM', 'FALLBACK', 'EDITED', 'URL'], rows),
  );
}

async function test(id: string, _: unknown, command: Command): Promise<void> {
  const { admin, json } = await openSession(command);
  const result = await admin.testDestination(id);
  print(json, result, () => [
    result.delivered
      ? `${id}: ${paintStatus('delivered')} (HTTP ${result.status}, ${result.durationMs} ms)`
      : `${id}: not delivered: ${printable(describeCause(result.failure) ?? '')}`,
  ]);
  if (!result.delivered) process.exitCode = 1;
}

async function rotate(
  id: string,
  { fromEnv, fromFile, revokeOld }: RotateFlags,
  command: Command,
): Promise<void> {
  if (fromEnv !== undefined && fromFile !== undefined)
    throw invalidInput('Give --from-env or --from-file, not both');
  const given =
    fromEnv === undefined
      ? fromFile && (await readText(fromFile, "the secret's file"))
      : readVariable(fromEnv, '--from-env');
  const { admin, json } = await openSession(command);
  const secret = await admin.rotateSecret(id, { secret: given, revokeOld });
  const made = given === undefined ? secret : undefined;
  print(json, { id, result: 'rotated', secret: made }, () => [
    `Rotated the signing secret of ${id}. ${revokeOld ? 'Any old one is revoked.' : 'Any old one signs too for 24 hours.'}`,
    ...(made ? [`The new one is shown only now: ${made}`] : []),
  ]);
}
