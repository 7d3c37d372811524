import type { Failure } from '../../contract/api/failure.js';
import { type Parked, parkedSchema } from '../../contract/items/event-record.js';
import { hashOf, ownerOf } from '../../contract/messages/ids.js';
import { RETENTION_SECONDS } from '../../contract/stack/resources.js';
import { inChunks } from '../../util/lists.js';
import { allEnded, type Key, type Table } from '../dynamo/table.js';

const PREFIX = 'parked#';
const SWEEP_PAGE = 25;

const tallySchema = parkedSchema.pick({ parkedAt: true, envelope: true, failure: true });

interface Tally {
  count: number;
  /** How many are for former addresses. */
  former: number;
  since: number;
  /** The failure of the one that was parked last. A former address's counts only if there is no other. */
  cause?: Failure;
}

export function parkedExpiry(parked: Parked): number {
  return parked.parkedAt + RETENTION_SECONDS * 1000;
}

/** Empty for the key of any other kind of item. */
export const parkedEventKey = ({ pk, sk }: Key): string =>
  pk.startsWith(PREFIX) ? sk.replace(/#.*/, '') : '';

/** A parked item as it is listed. */
export type ListedParked = Parked & { eventKey: string; cursor: string };

/** One destination's parked notifications, with those of its former addresses, sorted by event and then by position. */
export class ParkedItems {
  readonly #table: Table;
  readonly #pk: string;

  constructor(table: Table, destinationId: string) {
    this.#table = table;
    this.#pk = PREFIX + hashOf(ownerOf(destinationId));
  }

  async put(eventKey: string, parked: Parked): Promise<void> {
    const key = this.#key(eventKey, parked.position);
    await this.#table.put(key, parked, { expiresAt: parkedExpiry(parked) });
  }

  async get(eventKey: string, position: number): Promise<Parked | undefined> {
    return (await this.#table.get(this.#key(eventKey, position), parkedSchema)).value;
  }

  async delete(eventKey: string, position: number): Promise<void> {
    await this.#table.delete(this.#key(eventKey, position));
  }

  /** Deletes an event's notifications up to a position. Returns false if time ran out first. */
  async sweep(eventKey: string, position: number, stopAt: number): Promise<boolean> {
    const items = this.#table.query(this.#pk, parkedSchema, { prefix: `${eventKey}#`, limit: SWEEP_PAGE });
    for await (const chunk of inChunks(items, SWEEP_PAGE)) {
      const due = chunk.filter(({ value }) => value.position <= position);
      await allEnded(due.map(({ key }) => this.#table.delete(key)));
      if (due.length < SWEEP_PAGE) break;
      if (Date.now() >= stopAt) return false;
    }
    return true;
  }

  /** It goes on after a cursor, and reads `limit` at a time. */
  async *all(
    options: { after?: string; limit?: number; descending?: boolean } = {},
  ): AsyncGenerator<ListedParked> {
    for await (const { key, value } of this.#table.query(this.#pk, parkedSchema, options))
      yield { ...value, eventKey: parkedEventKey(key), cursor: key.sk };
  }

  /** The newest of each event. */
  async *newest(): AsyncGenerator<ListedParked> {
    let previous: string | undefined;
    for await (const parked of this.all({ descending: true })) {
      if (parked.eventKey !== previous) yield parked;
      previous = parked.eventKey;
    }
  }

  /** It decodes no job, and stops at `limit`. */
  async tally(limit?: number): Promise<Tally> {
    const tally: Tally = { count: 0, former: 0, since: Infinity };
    let latest = 0;
    for await (const { value } of this.#table.query(this.#pk, tallySchema, { limit })) {
      tally.count++;
      const isFormer = value.envelope.closes?.isFormer;
      if (isFormer) tally.former++;
      const at = isFormer ? 0 : value.parkedAt;
      if (at >= latest) [latest, tally.cause] = [at, value.failure];
      tally.since = Math.min(tally.since, value.parkedAt);
      if (tally.count === limit) break;
    }
    return tally;
  }

  #key(eventKey: string, position: number): Key {
    return { pk: this.#pk, sk: `${eventKey}#${String(position).padStart(20, '0')}` };
  }
}
