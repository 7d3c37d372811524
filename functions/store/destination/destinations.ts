import { type DestinationRecord, destinationRecordSchema } from '../../contract/api/destination.js';
import { AlertpostError } from '../../contract/api/errors.js';
import { SOURCE_PARTITIONS } from '../../contract/stack/resources.js';
import { take } from '../../util/lists.js';
import type { Found, Key, Read, Table } from '../dynamo/table.js';

/** A destination's partition key. It is quoted, since a job may name a destination with any text at all. */
export const partitionOf = (id: string): string => JSON.stringify(id);

export const destinationKey = (id: string): Key => ({ pk: partitionOf(id), sk: '-' });

export class DestinationItems {
  readonly table: Table;

  constructor(table: Table) {
    this.table = table;
  }

  get(id: string): Promise<Read<DestinationRecord>> {
    return this.table.get(destinationKey(id), destinationRecordSchema);
  }

  async put(record: DestinationRecord, over: Read<DestinationRecord>): Promise<void> {
    const { id } = record.definition;
    if (await this.table.put(destinationKey(id), { ...record, savedAt: Date.now() }, { over })) return;
    throw new AlertpostError(
      'conflict',
      `Destination "${id}" was changed by someone else meanwhile. Try again`,
    );
  }

  /** An edit since the read wins. The revision stays, since a new one would retry what the destination has rejected. */
  async dropFormer(over: Found<DestinationRecord>, isDropped: readonly boolean[]): Promise<void> {
    const kept = over.value.former?.filter((_, index) => !isDropped[index]);
    const record = { ...over.value, former: kept?.length ? kept : undefined };
    await this.table.put(over.key, record, { over, keepsRevision: true });
  }

  async delete(id: string): Promise<void> {
    await this.table.delete(destinationKey(id));
  }

  all(): AsyncGenerator<Found<DestinationRecord>> {
    return this.table.scan(destinationRecordSchema, undefined, ({ pk }) => pk !== SOURCE_PARTITIONS.sources);
  }

  async list(): Promise<DestinationRecord[]> {
    const records = (await take(this.all())).map(({ value }) => value);
    return records.sort((a, b) => a.definition.id.localeCompare(b.definition.id));
  }
}
