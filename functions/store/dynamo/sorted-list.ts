import type * as z from 'zod';
import { take } from '../../util/lists.js';
import type { Found, Key, Table } from './table.js';

/** A partition takes 1,000 write units a second, and a storm brings more. */
const PARTITIONS = 8;
/** More than this is about the megabyte at which a page ends anyway. */
const MAX_LIMIT = 2000;
const LATEST_TIME = 8.64e15;

/** A time as a part of a sort key. */
export const newestFirst = (time: number): string => String(LATEST_TIME - Math.floor(time)).padStart(16, '0');

/** Items in the order of their sort keys, spread over several partitions. Each key ends in a hex digit, which picks one. */
export class SortedList<T> {
  readonly #table: Table;
  readonly #name: string;
  readonly #schema: z.ZodType<T>;

  constructor(table: Table, name: string, schema: z.ZodType<T>) {
    this.#table = table;
    this.#name = name;
    this.#schema = schema;
  }

  keyOf(sk: string): Key {
    return { pk: `${this.#name}#${Number.parseInt(sk.slice(-1), 16) % PARTITIONS}`, sk };
  }

  /** Reads about `first` items, and then ever more at a time, but no further than the caller goes. */
  async *read(after?: string, first = Infinity): AsyncGenerator<Found<T>> {
    const limit = Math.ceil((1.5 * first) / PARTITIONS);
    const parts = Array.from({ length: PARTITIONS }, (_, index) => this.#readPart(index, after, limit));
    const nextOf = async (part: AsyncGenerator<Found<T>>): Promise<[Found<T>, typeof part][]> => {
      const next = await part.next();
      return next.done ? [] : [[next.value, part]];
    };
    for (let heads = (await Promise.all(parts.map(nextOf))).flat(); heads.length > 0; ) {
      const first = heads.reduce((a, b) => (a[0].key.sk < b[0].key.sk ? a : b));
      yield first[0];
      heads = [...heads.filter((head) => head !== first), ...(await nextOf(first[1]))];
    }
  }

  async *#readPart(index: number, after: string | undefined, limit: number): AsyncGenerator<Found<T>> {
    const pk = `${this.#name}#${index}`;
    if (limit > MAX_LIMIT) return yield* this.#table.query(pk, this.#schema, { after });
    const page = await take(this.#table.query(pk, this.#schema, { after, limit }), limit);
    yield* page;
    if (page.length === limit) yield* this.#readPart(index, page.at(-1)?.key.sk, 4 * limit);
  }
}
