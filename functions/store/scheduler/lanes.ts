import { type LaneEntry, laneEntrySchema, type Seen } from '../../contract/items/scheduler.js';
import { hashOf } from '../../contract/messages/ids.js';
import { HELD_PREFIX, lanePrefix } from '../../policy/scheduler/lanes.js';
import { take } from '../../util/lists.js';
import { getAll } from '../dynamo/batch-get.js';
import type { Key, Table } from '../dynamo/table.js';

/** As many entries as one read unit covers. */
export const SMALL_PAGE = 8;
export const LARGE_PAGE = 100;

/** One destination's lane entries, in the order of their keys. */
export class LaneItems {
  readonly #table: Table;
  readonly #pk: string;

  constructor(table: Table, destinationId: string) {
    this.#table = table;
    this.#pk = `backlog#${hashOf(destinationId)}`;
  }

  async put({ key, ...entry }: LaneEntry): Promise<void> {
    await this.#table.put(this.#key(key), entry, { expiresAt: entry.expiresAt });
  }

  async delete(key: string): Promise<void> {
    await this.#table.delete(this.#key(key));
  }

  async getMany(keys: readonly string[]): Promise<(Seen | undefined)[]> {
    const itemKeys = keys.map((key) => this.#key(key));
    const reads = await getAll(this.#table, itemKeys, laneEntrySchema);
    return reads.map(
      ({ value, revision = '' }, index) =>
        value && { ...value, key: keys[index] ?? '', itemRevision: revision },
    );
  }

  /** The first `limit` whose keys start with `prefix`, expired ones too. Fewer means that there are no more. */
  page(prefix: string, limit: number, after?: string): Promise<Seen[]> {
    return take(this.#read(prefix, limit, after), limit);
  }

  /** One for each event that has something waiting, other than what is on hold. It reads `limit` at a time. */
  async *waiting(limit?: number): AsyncGenerator<Seen> {
    yield* this.#read(lanePrefix('fallback'), limit);
    yield* this.#read(lanePrefix('deadline'), limit);
  }

  /** One for each notification that is on hold. */
  held(): AsyncGenerator<Seen> {
    return this.#read(HELD_PREFIX);
  }

  async *#read(prefix: string, limit?: number, after?: string): AsyncGenerator<Seen> {
    const options = { prefix, limit, after, keepsExpired: true };
    for await (const { key, value, revision } of this.#table.query(this.#pk, laneEntrySchema, options))
      yield { ...value, key: key.sk, itemRevision: revision };
  }

  #key(key: string): Key {
    return { pk: this.#pk, sk: key };
  }
}
