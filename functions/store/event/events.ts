import { type EventRecord, encodeRecord, eventRecordSchema } from '../../contract/items/event-record.js';
import { ALERT_INDEX, FIRING_KEPT_MS, MAY_COME_BACK_MS } from '../../contract/stack/resources.js';
import { isOpen } from '../../policy/event/event.js';
import { take } from '../../util/lists.js';
import { getAll } from '../dynamo/batch-get.js';
import { type Key, keyOf, type Read, type Table, writtenElsewhere } from '../dynamo/table.js';

const PREFIX = 'event#';

export function eventItemKey(eventKey: string): Key {
  return { pk: PREFIX + eventKey, sk: '-' };
}

export const isRecordKey = ({ pk, sk }: Key): boolean => pk.startsWith(PREFIX) && sk === '-';

export const eventKeyOf = ({ pk }: Key): string => pk.slice(PREFIX.length);

export interface KeyedRecord {
  eventKey: string;
  record: EventRecord;
}

/** One event's record, in the hands of the worker that holds its message group. */
export class EventItem {
  readonly #table: Table;
  readonly #key: Key;
  #revision?: string;
  #record: EventRecord;

  constructor(table: Table, eventKey: string, read: Read<EventRecord>, empty: EventRecord) {
    this.#table = table;
    this.#key = eventItemKey(eventKey);
    this.#revision = read.revision;
    this.#record = read.value ?? empty;
  }

  get record(): EventRecord {
    return this.#record;
  }

  async save(record: EventRecord): Promise<void> {
    if (record === this.#record) return;
    const revision = await putRecord(this.#table, this.#key, record, this.#revision);
    if (!revision) throw writtenElsewhere(this.#key);
    this.#revision = revision;
    this.#record = record;
  }
}

function putRecord(
  table: Table,
  key: Key,
  record: EventRecord,
  revision?: string,
): Promise<string | undefined> {
  return table.put(key, encodeRecord(record), {
    over: { revision },
    expiresAt: Date.now() + (isOpen(record) ? FIRING_KEPT_MS : MAY_COME_BACK_MS),
    indexed: { [ALERT_INDEX.partitionKey]: record.alertKey },
  });
}

/** Stores this record unless the event has one, and returns the one that it has now. */
export async function createRecord(
  table: Table,
  eventKey: string,
  value: EventRecord,
): Promise<Read<EventRecord>> {
  const key = eventItemKey(eventKey);
  for (let read: Read<EventRecord> = {}; ; ) {
    const revision = await putRecord(table, key, value, read.revision);
    read = revision ? { value, revision } : await table.get(key, eventRecordSchema);
    if (read.value) return read;
  }
}

/** The records, in the order of their keys. */
export async function readEvents(
  table: Table,
  eventKeys: readonly string[],
): Promise<(EventRecord | undefined)[]> {
  return (await getAll(table, eventKeys.map(eventItemKey), eventRecordSchema)).map(({ value }) => value);
}

export async function eventKeysOfAlert(table: Table, alertKey: string): Promise<string[]> {
  const items = table.items({
    IndexName: ALERT_INDEX.name,
    KeyConditionExpression: `${ALERT_INDEX.partitionKey} = :alert`,
    ExpressionAttributeValues: { ':alert': { S: alertKey } },
  });
  return (await take(items)).map((item) => eventKeyOf(keyOf(item)));
}

/** Every event's record, from after the one named. */
export async function* scanEvents(
  table: Table,
  afterEventKey?: string,
): AsyncGenerator<{ eventKey: string; record: EventRecord }> {
  const after = afterEventKey === undefined ? undefined : eventItemKey(afterEventKey);
  for await (const { key, value } of table.scan(eventRecordSchema, after, isRecordKey))
    yield { eventKey: eventKeyOf(key), record: value };
}
