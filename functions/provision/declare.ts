import { isDeepStrictEqual } from 'node:util';
import { generationFor } from '../admin/destinations.js';
import { checkReferences, checkUnused, checkUsers } from '../admin/references.js';
import { checkSource, createdAtFor, noteChange } from '../admin/sources.js';
import { type DestinationRecord, destinationRecordSchema } from '../contract/api/destination.js';
import { AlertpostError, describeError } from '../contract/api/errors.js';
import type { Ownership } from '../contract/api/ownership.js';
import { parse } from '../contract/api/parse.js';
import { type DeclaredSource, declaredSourceSchema, type SourceRecord } from '../contract/api/source.js';
import type { PROVISION_RESOURCES, Resources } from '../contract/stack/environment.js';
import { applyOperator } from '../health/operator.js';
import { deleteSilences } from '../health/silences.js';
import { wakeHolders } from '../health/wake.js';
import type { AwsClients } from '../messaging/clients.js';
import { Sender } from '../messaging/sender.js';
import { checkDeclared } from '../receivers/destination.js';
import { formerOf } from '../receivers/former.js';
import { SourceItems } from '../store/alert/sources.js';
import { DestinationItems } from '../store/destination/destinations.js';
import { type Read, Table } from '../store/dynamo/table.js';
import { type Deployment, divide } from './divide.js';
import { planInhibitions } from './inhibitions.js';

export type ProvisionConfig = Pick<Resources, (typeof PROVISION_RESOURCES)[number]> & AwsClients;

interface Stores {
  destinations: DestinationItems;
  sources: SourceItems;
  state: Table;
  health: Table;
  queue: Sender;
}

export function storesOf({ dynamodb, sqs, ...names }: ProvisionConfig): Stores {
  const health = new Table(dynamodb, names.healthTable);
  const destinations = new Table(dynamodb, names.destinationsTable);
  return {
    destinations: new DestinationItems(destinations),
    sources: new SourceItems(destinations, health),
    state: new Table(dynamodb, names.stateTable),
    health,
    queue: new Sender(sqs, names.queueUrl),
  };
}

const parseRecords = (input: unknown): DestinationRecord[] =>
  parse(destinationRecordSchema.array(), input, 'invalid_destination', 'destinations');

const taken = (kind: string): string =>
  `id: a saved ${kind} has it, or one of another stack. Delete that one first, or choose another. To move it, deploy the construct's stack before the change, and first after it`;

/**
 * Makes one stack's declared destinations, sources and inhibitions exactly these. Nothing is written unless all of them are valid.
 * They may name the `expected` ones of other stacks. Until those are there, what is sent to them is parked.
 */
export async function declare(
  stores: Stores,
  input: Deployment & { destinations: unknown; sources: unknown; inhibitions?: unknown; expected?: unknown },
): Promise<void> {
  const [stored, storedSources] = await Promise.all([stores.destinations.list(), stores.sources.list()]);
  const ofDestinations = divide(
    'destinations',
    parseRecords(input.destinations),
    stored,
    ({ references }) => references !== undefined,
    input,
  );
  const ofSources = divide(
    'sources',
    parse(declaredSourceSchema.array(), input.sources, 'invalid_input', 'sources'),
    storedSources,
    ({ isDeclared }) => isDeclared,
    input,
  );
  const [records, given] = [ofDestinations.written, ofSources.written];
  // Those of other stacks count as saved.
  const saved = ofDestinations.kept.map(({ definition }) => definition);
  const savedSources = ofSources.kept.map(({ definition }) => definition);
  const remaining = [...records.map(({ definition }) => definition), ...saved];
  const removed = ofDestinations.removed.map(({ definition }) => definition.id);
  const expected = parseRecords(input.expected ?? []);
  const known = [...expected.map(({ definition }) => definition), ...remaining];
  // With none declared, the stack is being deleted or rolled back, which nothing may hold up.
  if (records.length + given.length > 0) for (const id of removed) checkUnused(id, saved, savedSources);
  for (const record of records) {
    const { definition } = record;
    try {
      // If it were taken over, a rollback would delete it, and its secrets with it.
      if (saved.some(({ id }) => id === definition.id)) throw new Error(taken('destination'));
      await checkDeclared(record);
      checkReferences(definition, known);
      checkUsers(definition, saved, savedSources);
    } catch (error) {
      throw new AlertpostError(
        'invalid_destination',
        `Destination "${definition.id}": ${describeError(error)}`,
      );
    }
  }
  const sources = given.map(({ definition, ...rest }) => {
    if (savedSources.some(({ id }) => id === definition.id))
      throw new AlertpostError('invalid_input', `Source "${definition.id}": ${taken('source')}`);
    const to = known.find(({ id }) => id === definition.to);
    return { ...rest, definition: checkSource(definition, to) };
  });
  // Only the construct's own stack has any.
  const putInhibitions =
    input.owner === undefined ? await planInhibitions(stores, input.inhibitions ?? []) : undefined;

  const changed = await putDestinations(stores.destinations, records);
  await putSources(stores, sources, ofSources.removed);
  await move(stores.destinations, ofDestinations.moved);
  await move(stores.sources, ofSources.moved);
  for (const id of removed) await stores.destinations.delete(id);
  await putInhibitions?.();
  // This is not worth a failed deployment: `recover` wakes them too.
  const ids = [...removed, ...changed];
  await Promise.allSettled([
    ...ids.map((id) => applyOperator(stores.health, stores.queue, id, 'saved')),
    ids.length > 0 && wakeHolders(stores.queue),
  ]);
}

async function move<Stored extends Ownership>(
  items: { get(id: string): Promise<Read<Stored>>; put(record: Stored, over: Read<Stored>): Promise<void> },
  moved: ReadonlyMap<string, Ownership>,
): Promise<void> {
  for (const [id, ownership] of moved) {
    const current = await items.get(id);
    if (current.value) await items.put({ ...current.value, ...ownership }, current);
  }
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
      generation: generationFor(current),
      savedAt: current.value?.savedAt,
    };
    // A new revision would bring another attempt at what the destination has rejected.
    if (isSame(current.value, destinationRecordSchema.parse(record))) continue;
    await items.put(record, current);
    changed.push(declared.definition.id);
  }
  return changed;
}

/** As they are stored, in any order of keys: CloudFormation keeps none. */
function isSame(stored: object | undefined, given: object): boolean {
  return isDeepStrictEqual(JSON.parse(JSON.stringify(stored ?? null)), JSON.parse(JSON.stringify(given)));
}

async function putSources(
  { sources, health, queue }: Stores,
  declared: readonly DeclaredSource[],
  removed: readonly SourceRecord[],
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
  for (const old of removed) {
    await deleteSilences(health, queue, old.definition.id);
    await sources.delete(old.definition.id);
    await noteChange(queue, old);
  }
}
