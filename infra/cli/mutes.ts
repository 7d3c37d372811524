import type { Command } from 'commander';
import { describeMatch } from '../../functions/admin/words.js';
import type { Match } from '../../functions/index.js';
import { invalidInput, parseDuration, repeatable, splitPair } from './input.js';
import { examples, print, printable, table } from './output.js';
import { openSession } from './target.js';

interface MuteFlags {
  for?: string;
  until?: string;
  to?: string;
  alert?: string[];
  team?: string[];
  group?: string[];
  severity?: string[];
  label?: string[];
  reason?: string;
  all?: boolean;
}

export function addMuteCommands(program: Command): void {
  program
    .command('mute')
    .description('hold back firings for a while; in a pattern, * stands for any text')
    .option('--for <duration>', 'how long, such as 30m, 2h or 1d12h; 7d at most')
    .option('--until <time>', 'or until when, in ISO 8601 with an offset')
    .option('--to <destination>', 'only for this destination')
    .option('--alert <pattern>', 'only this alert; may be repeated', repeatable)
    .option('--team <pattern>', 'only this team; may be repeated', repeatable)
    .option('--group <pattern>', 'only this group; may be repeated', repeatable)
    .option('--severity <pattern>', 'only this severity; may be repeated', repeatable)
    .option('--label <name=pattern>', 'only with this label; may be repeated', repeatable)
    .option('--all', 'every firing, for every destination')
    .option('--reason <text>', 'why, for whoever lists the mutes')
    .addHelpText(
      'after',
      examples(
        'mute --for 2h --alert cpu --reason "kernel update"',
        `mute --for 30m --to ops --label 'host=web-*'`,
      ),
    )
    .action(mute);
  program
    .command('mutes')
    .description('list the mutes that are in force')
    .addHelpText('after', examples('mutes'))
    .action(list);
  program
    .command('unmute <id>')
    .description('end a mute now; what is still firing goes out')
    .addHelpText('after', examples('unmute 3f9c2a7b41d0'))
    .action(unmute);
}

async function mute(flags: MuteFlags, command: Command): Promise<void> {
  const { to: destinationId, reason } = flags;
  if ((flags.for === undefined) === (flags.until === undefined))
    throw invalidInput('Say when the mute ends, with either --for or --until');
  const until = flags.until ?? Date.now() + parseDuration(flags.for ?? '', '--for') * 1000;
  const match = matchOf(flags);
  if (Boolean(flags.all) === Boolean(match || destinationId !== undefined))
    throw invalidInput(
      'Say what to mute: either --all, or any of --to, --alert, --team, --group, --severity and --label',
    );
  const { admin, json } = await openSession(command);
  const result = await admin.mute({ destinationId, match, until, reason });
  print(json, result, () => [`Muted. To end it early, run "alertpost unmute ${result.id}".`]);
}

function matchOf({
  alert: alertId,
  team: teamId,
  group,
  severity,
  label = [],
}: MuteFlags): Match | undefined {
  const labels = new Map<string, string[]>();
  for (const [name, pattern] of label.map((pair) => splitPair(pair, '--label')))
    labels.set(name, [...(labels.get(name) ?? []), pattern]);
  const match = {
    alertId,
    teamId,
    group,
    severity,
    labels: labels.size > 0 ? Object.fromEntries(labels) : undefined,
  };
  return Object.values(match).some(Boolean) ? match : undefined;
}

async function list(_: unknown, command: Command): Promise<void> {
  const { admin, json } = await openSession(command);
  const mutes = await admin.mutes();
  const rows = mutes.map(({ id, until, destinationId, createdBy, reason, match }) => [
    id,
    until,
    destinationId ?? 'all',
    createdBy,
    reason,
    describeMatch(match),
  ]);
  print(json, mutes, () =>
    mutes.length === 0
      ? ['Nothing is muted.']
      : table(['ID', 'UNTIL', 'DESTINATION', 'BY', 'REASON', 'MATCH'], rows),
  );
}

async function unmute(id: string, _: unknown, command: Command): Promise<void> {
  const { admin, json } = await openSession(command);
  await admin.unmute(id);
  print(json, { id, result: 'unmuted' }, () => [
    `Ended mute ${printable(id)}. What is still firing goes out now.`,
  ]);
}
