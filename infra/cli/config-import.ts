import { type Command, Option } from 'commander';
import type { Imported } from '../config/alertmanager/import.js';
import { readText, sourceName } from './input.js';
import { addCommand, print, printable } from './output.js';

export function addConfigImport(config: Command): void {
  addCommand(
    config,
    'import <file>',
    "print another system's configuration as a file of ours, and list its secrets and what differs",
    'config import --format alertmanager alertmanager.yml > alertpost.yaml',
  )
    .addOption(
      new Option('--format <format>', 'the system that it comes from')
        .choices(['alertmanager'])
        .makeOptionMandatory(),
    )
    .action(run);
}

async function run(path: string, _: unknown, command: Command): Promise<void> {
  const { importAlertmanager } = await import('../config/alertmanager/import.js');
  const imported = importAlertmanager(await readText(path), sourceName(path));
  const { json } = command.optsWithGlobals();
  print(json, imported, () => imported.config.trimEnd().split('\n').map(printable));
  if (!json) console.error(reportOf(imported, sourceName(path)).map(printable).join('\n'));
}

function reportOf({ secrets, notes }: Imported, file: string): string[] {
  return [
    `Create these secrets, or set their variables for "alertpost local". Lines are those of ${file}.`,
    ...secrets.flatMap(({ name, variable, from }) => [`  ${name}  ${variable}`, `    ${from}`]),
    ...(notes.length > 0 ? ['', 'Left out or changed:'] : []),
    ...notes.map(({ lines, text }) => `  line${lines.length > 1 ? 's' : ''} ${lines.join(', ')}: ${text}`),
  ];
}
