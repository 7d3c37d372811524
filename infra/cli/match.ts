import type { Command } from 'commander';
import { type Match, matchSchema } from '../../functions/contract/api/mute.js';
import { parse } from '../../functions/contract/api/parse.js';
import { splitPattern } from '../../functions/util/pattern.js';
import { repeatable, splitPair } from './input.js';

export type MatchFlags = Partial<
  Record<'alert' | 'team' | 'group' | 'severity' | 'source' | 'label', string[]>
>;

/** Gives a command the arguments and options that `matchOf` reads. */
export function withMatch(
  command: Command,
  name = 'matchers',
  description = `such as 'team=~"db|infra"' or 'env!="dev"'; all must fit`,
): Command {
  return command
    .argument(`[${name}...]`, description)
    .option('--alert <pattern>', 'only this alert; may be repeated', repeatable)
    .option('--team <pattern>', 'only this team; may be repeated', repeatable)
    .option('--group <pattern>', 'only this group; may be repeated', repeatable)
    .option('--severity <pattern>', 'only this severity; may be repeated', repeatable)
    .option('--source <pattern>', 'only from this source; may be repeated', repeatable)
    .option('--label <name=pattern>', 'only with this label; may be repeated', repeatable);
}

/** Nothing, if none was given. A bad one throws. */
export function matchOf(matchers: string[], flags: MatchFlags): Match | undefined {
  const labels = new Map<string, string[]>();
  for (const [name, pattern] of (flags.label ?? []).map(
    (pair) => splitPattern(pair) ?? splitPair(pair, '--label'),
  ))
    labels.set(name, [...(labels.get(name) ?? []), pattern]);
  const match = {
    alertId: flags.alert,
    teamId: flags.team,
    group: flags.group,
    severity: flags.severity,
    sourceId: flags.source,
    labels: labels.size > 0 ? Object.fromEntries(labels) : undefined,
    matchers: matchers.length > 0 ? matchers : undefined,
  };
  return Object.values(match).some(Boolean) ? parse(matchSchema, match, 'invalid_input', 'match') : undefined;
}
