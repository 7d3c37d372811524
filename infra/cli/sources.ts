import type { Command } from 'commander';
import { INTAKE_PATH } from '../../functions/contract/api/source.js';
import type { Source } from '../../functions/index.js';
import { parseDuration, repeatable } from './input.js';
import { addCommand, print, table } from './output.js';
import { NO_INTAKE, openSession } from './target.js';

interface PutFlags {
  format: string;
  to: string;
  team?: string;
  every?: string;
  repeatAfter?: string;
  ignoreLabel?: string[];
  manage?: boolean;
}

export function addSourceCommands(program: Command): void {
  const group = program.command('sources').description('save and list the senders of alerts');
  const add = (usage: string, description: string, ...shown: string[]): Command =>
    addCommand(group, usage, description, ...shown.map((example) => `sources ${example}`));
  add(
    'put <id>',
    "create or replace a source; a new one's token is printed once",
    'put prometheus --format prometheus --to ops --ignore-label replica --every 5m',
    'put alertmanager --format alertmanager --to ops',
    'put evaluator --format heartbeat --to ops --every 5m',
  )
    .requiredOption('--format <format>', 'jobs, prometheus, alertmanager, grafana or heartbeat')
    .requiredOption('--to <destination>', 'the destination or route that gets its notifications')
    .option('--team <id>', "the team of all its jobs; by default the destination's")
    .option('--every <duration>', 'for a heartbeat or prometheus: the silence that fires, such as 5m')
    .option('--repeat-after <duration>', 'when an unchanged alert is a reminder; 1h by default')
    .option(
      '--ignore-label <name>',
      'for prometheus: a label that tells replicas apart; repeat it for more',
      repeatable,
    )
    .option(
      '--manage',
      'for prometheus: let its token read its alerts and manage its silences, as amtool does',
    )
    .action(put);
  add('list', 'list sources, without their tokens', 'list --json').action(list);
  add('rotate-token <id>', 'make a new token, and print it once', 'rotate-token prometheus --keep-old 1h')
    .option('--keep-old <duration>', 'let the old token work for this long; by default it ends now')
    .action(rotate);
  add('delete <id>', 'delete a source', 'delete prometheus').action(
    async (id: string, _: unknown, command: Command) => {
      const { admin, json } = await openSession(command);
      await admin.deleteSource(id);
      print(json, { id, result: 'deleted' }, () => [`Deleted ${id}. Its sender now gets 401.`]);
    },
  );
}

async function put(
  id: string,
  { format, to, team, every, repeatAfter, ignoreLabel, manage }: PutFlags,
  command: Command,
): Promise<void> {
  const source = {
    id,
    format,
    to,
    teamId: team,
    ...(every !== undefined && { everySeconds: parseDuration(every, '--every') }),
    ...(repeatAfter !== undefined && { repeatAfterSeconds: parseDuration(repeatAfter, '--repeat-after') }),
    ...(ignoreLabel && { ignoreLabels: ignoreLabel }),
    ...(manage && { manage }),
  };
  const { admin, json, intakeUrl, isLocalStack } = await openSession(command);
  const { token } = await admin.putSource(source as Source);
  const url = intakeUrl && intakeUrl + INTAKE_PATH + id;
  const withoutUrl = isLocalStack
    ? NO_INTAKE
    : `Its sender posts to ${INTAKE_PATH}${id} at the stack's HTTP API, which "intake: true" makes.`;
  const isPrometheus = format.toLowerCase() === 'prometheus';
  const withUrl = isPrometheus
    ? `Prometheus and amtool take ${url} as an Alertmanager's address`
    : `Its sender posts to ${url}`;
  print(json, { id, result: 'saved', url, token }, () => [
    `Saved ${id}. ${url ? withUrl : withoutUrl}`,
    token ? `Its token is shown only now: ${token}` : 'It keeps its token.',
    ...(isPrometheus && every === undefined
      ? ['It has no --every, so nobody is paged if Prometheus dies.']
      : []),
  ]);
}

async function list(_: unknown, command: Command): Promise<void> {
  const { admin, json } = await openSession(command);
  const all = await admin.listSources();
  const rows = all.map((one) => [
    one.id,
    'everySeconds' in one ? `${one.format}, every ${one.everySeconds} s` : one.format,
    one.to,
    one.teamId,
    one.declared ? 'in CDK' : 'here',
  ]);
  print(json, all, () =>
    all.length === 0 ? ['No sources.'] : table(['ID', 'FORMAT', 'TO', 'TEAM', 'EDITED'], rows),
  );
}

async function rotate(id: string, { keepOld }: { keepOld?: string }, command: Command): Promise<void> {
  const keepOldForSeconds = keepOld === undefined ? 0 : parseDuration(keepOld, '--keep-old');
  const { admin, json } = await openSession(command);
  const { token } = await admin.rotateSourceToken(id, { keepOldForSeconds });
  print(json, { id, result: 'rotated', token }, () => [
    `Rotated the token of ${id}. The old one ${keepOldForSeconds > 0 ? `works for ${keepOldForSeconds} s more` : 'no longer works'}.`,
    `The new one is shown only now: ${token}`,
  ]);
}
