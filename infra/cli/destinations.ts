import type { Command } from 'commander';
import { stringify } from 'yaml';
import { addImportCommand } from './import.js';
import { invalidInput, readText, readVariable } from './input.js';
import { examples, print, printable, table } from './output.js';
import { addPutCommand } from './put.js';
import { openSession } from './target.js';
import { addTestCommand } from './test.js';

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
  addPutCommand(group);
  addImportCommand(group);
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
  withId('get', 'show all its fields, without its secrets').action(get);
  addTestCommand(group);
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
    one.url ?? (one.topicArn as string | undefined),
  ]);
  print(json, all, () =>
    all.length === 0
      ? ['No destinations.']
      : table(['ID', 'SERVICE', 'NAME', 'TEAM', 'FALLBACK', 'EDITED', 'URL'], rows),
  );
}

async function get(id: string, _: unknown, command: Command): Promise<void> {
  const { admin, json } = await openSession(command);
  const destination = await admin.getDestination(id);
  print(json, destination, () =>
    stringify(destination, { lineWidth: 0 }).trimEnd().split('\n').map(printable),
  );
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
