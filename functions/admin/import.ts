import { AlertpostError, describeError, describeProblems } from '../contract/api/errors.js';
import { checkDestination } from '../receivers/destination.js';
import type { SourceItems } from '../store/alert/sources.js';
import type { DestinationItems } from '../store/destination/destinations.js';
import { checkEdit, withSigningSecret } from './destinations.js';
import { fromHyperdx } from './hyperdx.js';

const MAX_DOCUMENTS = 10_000;

export interface ImportOptions {
  format: 'hyperdx';
  /** Checks everything and gives the same result, but saves nothing. */
  dryRun?: boolean;
}

export interface ImportedDestination {
  id: string;
  service: string;
  name?: string;
  /** How what it sends differs from what was sent before. */
  notes: string[];
}

/** A document, and the words that say where it is. */
export interface Placed {
  value: unknown;
  where: string;
}

interface Checked extends ImportedDestination {
  definition: Awaited<ReturnType<typeof checkDestination>>;
}

/** Throws unless all are valid. It needs no stack. */
export async function convertDocuments(documents: readonly Placed[]): Promise<Checked[]> {
  if (documents.length > MAX_DOCUMENTS)
    throw new AlertpostError('invalid_input', `Expected at most ${MAX_DOCUMENTS} documents. Split them`);
  const converted = new Map<string, Checked>();
  const problems: string[] = [];
  for (const { value, where } of documents) {
    try {
      const { destination, notes } = await fromHyperdx(value);
      const definition = await checkDestination(destination);
      const { id, service, name } = definition;
      if (converted.has(id)) throw new Error(`_id: "${id}" is used twice`);
      converted.set(id, { id, service, name, notes, definition });
    } catch (error) {
      problems.push(`${where}: ${describeError(error)}`);
    }
  }
  if (problems.length > 0)
    throw new AlertpostError('invalid_destination', `${describeProblems(problems)}. Nothing was imported`);
  return [...converted.values()];
}

/** `save` is called only once every document has been checked, also against what is stored. */
export async function importDocuments(
  items: DestinationItems,
  sources: SourceItems,
  documents: readonly unknown[],
  { format, dryRun }: ImportOptions,
  save: (definition: Checked['definition']) => Promise<unknown>,
): Promise<ImportedDestination[]> {
  if (format !== 'hyperdx')
    throw new AlertpostError('invalid_input', 'Invalid options: format: expected "hyperdx"');
  if (!Array.isArray(documents)) throw new AlertpostError('invalid_input', 'Expected an array of documents');
  const all = await convertDocuments(
    documents.map((value, index) => ({ value, where: `Item ${index + 1}` })),
  );
  for (const { definition, notes } of all) {
    const old = (await checkEdit(items, sources, definition)).value?.definition;
    const next = withSigningSecret(definition, old);
    const lost = Object.keys(old ?? {}).filter((field) => next[field] === undefined);
    if (lost.length > 0) notes.push(`It replaces a saved destination, and so drops its ${lost.join(', ')}.`);
  }
  if (!dryRun) for (const { definition } of all) await save(definition);
  return all.map(({ definition: _, ...imported }) => imported);
}
