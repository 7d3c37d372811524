import { type Command, Option } from 'commander';
import { plural } from '../../functions/admin/words.js';
import { readValues } from './input.js';
import { examples, print, printable } from './output.js';
import { openSession } from './target.js';

export function addImportCommand(group: Command): void {
  group
    .command('import')
    .description("save another system's webhooks as destinations, and say what will differ")
    .argument('<file>', 'a JSON array, or one document on each line; - for standard input')
    .addOption(
      new Option('--format <format>', 'the system that they come from')
        .choices(['hyperdx'])
        .makeOptionMandatory(),
    )
    .option('--dry-run', 'check and report, and save nothing')
    .addHelpText('after', examples('destinations import --format hyperdx webhooks.json --dry-run'))
    .action(run);
}

async function run(
  file: string,
  flags: { format: 'hyperdx'; dryRun?: boolean },
  command: Command,
): Promise<void> {
  const documents = await readValues(file);
  // Here too, so that a mistake is named by its line.
  await (await import('../../functions/admin/import.js')).convertDocuments(documents);
  const { admin, json } = await openSession(command);
  const imported = await admin.importDestinations(
    documents.map(({ value }) => value),
    flags,
  );
  print(json, imported, () => [
    ...imported.flatMap(({ id, service, name, notes }) =>
      [`${id}  ${service}${name ? `  ${name}` : ''}`, ...notes.map((note) => `  ${note}`)].map(printable),
    ),
    `${flags.dryRun ? 'Would import' : 'Imported'} ${plural(imported.length, 'destination')}.`,
  ]);
}
