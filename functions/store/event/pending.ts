import * as z from 'zod';
import { type Payload, payloadSchema } from '../../contract/items/event-record.js';
import { entrySchema } from '../../contract/items/pending.js';
import { hashOf, ownerOf } from '../../contract/messages/ids.js';
import { type Entry, expiryOf } from '../../policy/event/notification.js';
import { getAll } from '../dynamo/batch-get.js';
import { Busy, type Key, type Read, type Table } from '../dynamo/table.js';
import { eventItemKey } from './events.js';

const pendingSchema = z.object({
  entries: z.array<z.ZodType<Entry>>(entrySchema),
  groupId: z.string(),
  /** That of the destination that they are held for. Absent if there was none. */
  generation: z.string().optional(),
  /** The key of each of its lane entries, with a hash of what that says. */
  lanes: z.record(z.string(), z.string()),
  /** Who is sending from it: a digest, by its id, or its own worker. */
  claimedBy: z.string().optional(),
});

/** What is held of one event, without the jobs. */
export type PendingList = z.output<typeof pendingSchema>;

/** One destination's pending lists, with those of its former addresses, and the jobs that wait in them. A parked job is in its parked item instead. */
export class PendingItems {
  readonly #table: Table;
  readonly #pk: string;

  constructor(table: Table, destinationId: string) {
    this.#table = table;
    this.#pk = `line#${hashOf(ownerOf(destinationId))}`;
  }

  get(eventKey: string): Promise<Read<PendingList>> {
    return this.#table.get(this.#key(eventKey), pendingSchema);
  }

  async getMany(eventKeys: readonly string[]): Promise<(PendingList | undefined)[]> {
    const keys = eventKeys.map((eventKey) => this.#key(eventKey));
    return (await getAll(this.#table, keys, pendingSchema)).map(({ value }) => value);
  }

  /** It goes on after the event named, and reads `limit` at a time. */
  async *all(after?: string, limit?: number): AsyncGenerator<{ eventKey: string; list: PendingList }> {
    for await (const { key, value } of this.#table.query(this.#pk, pendingSchema, { after, limit }))
      yield { eventKey: key.sk, list: value };
  }

  /** Replaces the list that was read as `over`. One without entries is deleted. */
  async save(
    eventKey: string,
    list: PendingList,
    over: Read<PendingList> | undefined,
  ): Promise<Read<PendingList> | undefined> {
    const key = this.#key(eventKey);
    if (list.entries.length === 0) {
      if (over?.revision === undefined) return over;
      if (!(await this.#table.delete(key, over.revision))) throw new Busy();
      return {};
    }
    if (JSON.stringify(list) === JSON.stringify(over?.value)) return over;
    const revision = await this.#table.put(key, list, {
      over,
      expiresAt: Math.max(...list.entries.map(expiryOf)),
    });
    if (!revision) throw new Busy();
    return { value: list, revision };
  }

  async getJob(eventKey: string, { position }: Entry): Promise<Payload | undefined> {
    return (await this.#table.get(jobKey(eventKey, position), payloadSchema)).value;
  }

  async putJob(eventKey: string, entry: Entry, payload: Payload): Promise<void> {
    await this.#table.put(jobKey(eventKey, entry.position), payload, { expiresAt: expiryOf(entry) });
  }

  async deleteJob(eventKey: string, { position }: Entry): Promise<void> {
    await this.#table.delete(jobKey(eventKey, position));
  }

  #key(eventKey: string): Key {
    return { pk: this.#pk, sk: eventKey };
  }
}

function jobKey(eventKey: string, position: number): Key {
  return { ...eventItemKey(eventKey), sk: `job#${position}` };
}
