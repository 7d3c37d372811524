import type { Command } from 'commander';
import { describeMatch, plural } from '../../functions/admin/words.js';
import { invalidInput, parseDuration } from './input.js';
import { type MatchFlags, matchOf, withMatch } from './match.js';
import { examples, print, printable, table } from './output.js';
import { openSession } from './target.js';

interface MuteFlags extends MatchFlags {
  from?: string;
  dryRun?: boolean;
  for?: string;
  until?: string;
  to?: string;
  reason?: string;
  all?: boolean;
}

export function addMuteCommands(program: Command): void {
  withMatch(program.command('mute'))
    .description('hold back firings for a while; in a pattern, * stands for any text')
    .option('--from <time>', 'when it begins, in ISO 8601 with an offset; without it, now')
    .option('--for <duration>', 'how long, such as 30m, 2h or 1d12h; it ends within 366d')
    .option('--until <time>', 'or until when, in ISO 8601 with an offset')
    .option('--to <destination>', 'only for this destination')
    .option('--all', 'every firing, for every destination')
    .option('--reason <text>', 'why, for whoever lists the mutes')
    .option('--dry-run', 'save nothing, and say how many firing alerts it fits')
    .addHelpText(
      'after',
      examples(
        `mute 'team=~"db|infra"' --for 2h`,
        'mute --for 2h --alert cpu --reason "kernel update"',
        `mute --for 30m --to ops --label 'host=web-*'`,
      ),
    )
    .action(mute);
  program
    .command('mutes')
    .description('list the mutes and silences that have not ended')
    .addHelpText('after', examples('mutes'))
    .action(list);
  program
    .command('unmute <id>')
    .description('end a mute or a silence now; what is still firing goes out')
    .addHelpText('after', examples('unmute 3f9c2a7b41d0'))
    .action(unmute);
}

async function mute(matchers: string[], flags: MuteFlags, command: Command): Promise<void> {
  const { to: destinationId, from, reason, dryRun } = flags;
  if ((flags.for === undefined) === (flags.until === undefined))
    throw invalidInput('Say when the mute ends, with either --for or --until');
  // A start that is no time is refused by name below.
  const start = Math.max(Date.now(), Date.parse(from ?? '') || 0);
  const until = flags.until ?? start + parseDuration(flags.for ?? '', '--for') * 1000;
  const match = matchOf(matchers, flags);
  if (Boolean(flags.all) === Boolean(match || destinationId !== undefined))
    throw invalidInput(
      'Say what to mute: either --all, or matchers, or any of --to, --alert, --team, --group, --severity, --source and --label',
    );
  const { admin, json } = await openSession(command);
  const result = await admin.mute({ destinationId, match, from, until, reason, dryRun });
  const fits = `It fits ${plural(result.matching, 'firing alert')} now.`;
  const done = start > Date.now() ? `Muted from ${new Date(start).toISOString()}.` : 'Muted.';
  print(json, result, () => [
    dryRun
      ? `Nothing was saved. ${fits}`
      : `${done} ${fits} To end it early, run "alertpost unmute ${result.id}".`,
  ]);
}

async function list(_: unknown, command: Command): Promise<void> {
  const { admin, json } = await openSession(command);
  const mutes = await admin.mutes();
  const rows = mutes.map(({ id, from, until, destinationId, createdBy, reason, match }) => [
    id,
    from ?? 'now',
    until,
    destinationId ?? 'all',
    createdBy,
    reason,
    describeMatch(match),
  ]);
  print(json, mutes, () =>
    mutes.length === 0
      ? ['Nothing is muted.']
      : table(['ID', 'FROM', 'UNTIL', 'DESTINATION', 'BY', 'REASON', 'MATCH'], rows),
  );
}

async function unmute(id: string, _: unknown, command: Command): Promise<void> {
  const { admin, json } = await openSession(command);
  await admin.unmute(id);
  print(json, { id, result: 'unmuted' }, () => [
    `Ended mute ${printable(id)}. What is still firing goes out now.`,
  ]);
}
