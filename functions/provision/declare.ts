import { incarnationFor } from '../admin/destinations.js';
import { checkReferences, checkUnused, checkUsers } from '../admin/references.js';
import { checkSource, createdAtFor, noteChange } from '../admin/sources.js';
import { type DestinationRecord, destinationRecordSchema } from '../contract/destination.js';
import { AlertpostError, describeError } from '../contract/errors.js';
import { parse } from '../contract/parse.js';
import { type DeclaredSource, declaredSourceSchema, type SourceRecord } from '../contract/source.js';
import type { Sender } from '../messaging/sender.js';
import { checkDeclared } from '../receivers/destination.js';
import { formerOf } from '../receivers/former.js';
import type { DestinationItems } from '../store/destinations.js';
import type { SourceItems } from '../store/sources.js';

interface Stores {
  destinations: DestinationItems;
  sources: SourceItems;
  queue: Sender;
}

const taken = (kind: string): string =>
  `id: a saved ${kind} has it. Delete that one first, or choose another`;

/**
 * Makes the declared destinations and sources exactly these. Nothing is written unless all of them are valid.
 * Returns the ids of the destinations that changed.
 */
export async function declare(
  stores: Stores,
  input: { destinations: unknown; sources: unknown },
): Promise<string[]> {
  const records = parse(
    destinationRecordSchema.array(),
    input.destinations,
    'invalid_destination',
    'destinations',
  );
  const given = parse(declaredSourceSchema.array(), input.sources, 'invalid_input', 'sources');
  const [stored, storedSources] = await Promise.all([stores.destinations.list(), stores.sources.list()]);
  const saved = stored.filter(({ references }) => !references).map(({ definition }) => definition);
  const savedSources = storedSources
    .filter(({ isDeclared }) => !isDeclared)
    .map(({ definition }) => definition);
  const remaining = [...records.map(({ definition }) => definition), ...saved];
  const find = (id: string): DestinationRecord['definition'] | undefined =>
    remaining.find((one) => one.id === id);
  const removed = stored.map(({ definition }) => definition.id).filter((id) => !find(id));
  // With none declared, the stack is being deleted or rolled back, which nothing may hold up.
  if (records.length + given.length > 0) for (const id of removed) checkUnused(id, saved, savedSources);
  for (const record of records) {
    const { definition } = record;
    try {
      // Taken over, it would be deleted by a rollback, and its secrets with it.
      if (saved.some(({ id }) => id === definition.id)) throw new Error(taken('destination'));
      await checkDeclared(record);
      checkReferences(definition, remaining);
      checkUsers(definition, saved, savedSources);
    } catch (error) {
      throw new AlertpostError(
        'invalid_destination',
        `Destination "${definition.id}": ${describeError(error)}`,
      );
    }
  }
  const sources = given.map(({ definition, token }) => {
    if (savedSources.some(({ id }) => id === definition.id))
      throw new AlertpostError('invalid_input', `Source "${definition.id}": ${taken('source')}`);
    return { definition: checkSource(definition, find(definition.to)), token };
  });

  const changed = await putDestinations(stores.destinations, records);
  await putSources(stores, sources, storedSources);
  for (const id of removed) await stores.destinations.delete(id);
  return [...removed, ...changed];
}

async function putDestinations(
  items: DestinationItems,
  records: readonly DestinationRecord[],
): Promise<string[]> {
  const changed: string[] = [];
  for (const declared of records) {
    const current = await items.get(declared.definition.id);
    const record = {
      ...declared,
      former: formerOf(current.value, declared),
      incarnation: incarnationFor(current),
    };
    // A new revision would bring another attempt at what the destination has rejected.
    if (JSON.stringify(current.value) === JSON.stringify(record)) continue;
    await items.put(record, current);
    changed.push(declared.definition.id);
  }
  return changed;
}

async function putSources(
  { sources, queue }: Stores,
  declared: readonly DeclaredSource[],
  stored: readonly SourceRecord[],
): Promise<void> {
  for (const source of declared) {
    const current = await sources.get(source.definition.id);
    const record = {
      ...source,
      isDeclared: true,
      createdAt: createdAtFor(current.value, source.definition),
      hashes: [],
    };
    await sources.put(record, current);
    await noteChange(queue, record, current.value);
  }
  for (const old of stored) {
    const { id } = old.definition;
    if (!old.isDeclared || declared.some(({ definition }) => definition.id === id)) continue;
    await sources.delete(id);
    await noteChange(queue, old);
  }
}
