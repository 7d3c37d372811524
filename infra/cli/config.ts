import type { Command } from 'commander';
import type { Config } from '../config/model.js';
import { addConfigImport } from './config-import.js';
import { readText, sourceName, splitPair } from './input.js';
import { addCommand, paint, print, printable } from './output.js';

type RouteFlags = Partial<Record<'source' | 'to' | 'team' | 'group', string>>;

export function addConfigCommands(program: Command): void {
  const config = program
    .command('config')
    .description('check a configuration file, and ask where an alert goes');
  addCommand(
    config,
    'check <file>',
    'validate a file, warn of rules that cannot be reached, and run its tests',
    'config check alertpost.yaml',
  ).action(check);
  addCommand(
    config,
    'route <file> [name=value...]',
    'say where an alert with these labels goes, and by which rules',
    'config route alertpost.yaml alertname=DiskFull severity=critical',
  )
    .option('--source <id>', 'the source that it comes from, if there are several')
    .option('--to <id>', "for an evaluator's job: the destination or route that it names")
    .option('--team <id>', 'for a job: its team')
    .option('--group <group>', 'for a job: its group')
    .action(route);
  addConfigImport(config);
}

/** The reader is loaded here, since it would slow the start of every other command. */
async function loadConfig(path: string): Promise<Config> {
  const { parseConfig } = await import('../config/config.js');
  return parseConfig(await readText(path), sourceName(path));
}

async function check(path: string, _: unknown, command: Command): Promise<void> {
  const config = await loadConfig(path);
  const warnings = (await import('../config/config.js')).warningsOf(config);
  const failures = (await import('../config/route.js')).failuresOf(config);
  const counts = (['destinations', 'sources', 'inhibitions', 'tests'] as const).map(
    (name) => [name, config[name].length] as const,
  );
  const counted = counts.map(([name, count]) => `${count} ${count === 1 ? name.slice(0, -1) : name}`);
  print(command.optsWithGlobals().json, { ...Object.fromEntries(counts), warnings, failures }, () => [
    ...warnings.map((warning) => `${paint('yellow', 'Warning:')} ${printable(warning)}.`),
    ...failures.map((failure) => `${printable(failure)}.`),
    `${counted.join(', ')}: ${failures.length > 0 ? paint('red', `${failures.length} failed`) : paint('green', 'ok')}`,
  ]);
  if (failures.length > 0) process.exitCode = 1;
}

async function route(
  path: string,
  pairs: string[],
  { team, ...flags }: RouteFlags,
  command: Command,
): Promise<void> {
  const labels = Object.fromEntries(pairs.map((pair) => splitPair(pair, 'A label')));
  const config = await loadConfig(path);
  const { routeOf } = await import('../config/route.js');
  const { targets, wrongTeam, rules } = routeOf(config, { ...flags, teamId: team, labels });
  print(command.optsWithGlobals().json, { targets, ...(wrongTeam.length > 0 && { wrongTeam }) }, () =>
    [
      ...(targets.length > 0 ? [`It goes to ${targets.join(', ')}.`] : []),
      ...wrongTeam.map((id) => `${id} would park it, since it belongs to another team.`),
      ...(targets.length + wrongTeam.length === 0 ? ['It would be parked, since no rule takes it.'] : []),
      ...rules.map(({ path: at, to, options }) => {
        const shown = Object.entries(options).map(([name, value]) => `${name}: ${JSON.stringify(value)}`);
        return `  ${config.where(at)}: ${[`${at.slice(1).join('.')} to ${to.join(', ')}`, ...shown].join('; ')}`;
      }),
    ].map(printable),
  );
  if (targets.length === 0 || wrongTeam.length > 0) process.exitCode = 1;
}
