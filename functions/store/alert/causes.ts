import * as z from 'zod';
import type { ListedInhibition } from '../../contract/api/inhibition.js';
import { type Listing, listingSchema } from '../../contract/items/listing.js';
import { CAUSES_PREFIX, FIRING_KEPT_MS } from '../../contract/stack/resources.js';
import {
  BELIEVED_MS,
  type CausePlace,
  type Causes,
  inhibits,
  isBelieved,
  placeOfListed,
} from '../../policy/hold/inhibition.js';
import { take } from '../../util/lists.js';
import { batchGet } from '../dynamo/batch-get.js';
import type { Key, Table } from '../dynamo/table.js';
import { lastFiringOf } from './last-heard.js';
import { Listings, listedIdOf, listingKey } from './listing.js';

/** A symptom looks past this many causes that are out of date, and then pages. */
const MAX_CHECKED = 100;
/** The last end, a cause, and one more in case that is the symptom itself. */
const FIRST_PAGE = 3;

/** `id` is the alert's in the list. Of those that have ended, only the last has an entry. */
const entrySchema = z.discriminatedUnion('state', [
  z.object({ state: z.literal('firing'), id: z.string() }),
  z.object({ state: z.literal('ended'), id: z.string(), at: z.number() }),
]);

const waiterSchema = z.object({ destinationId: z.string(), at: z.number() });

type Entry = z.output<typeof entrySchema>;

const ENTRIES = 'cause#';
const partitionKeyOf = (partition: string): string => CAUSES_PREFIX + partition;
const prefixOf = (fitsBoth: boolean): string => `${ENTRIES}${Number(fitsBoth)}#`;
const waitersOf = (id: string): string => `waiter#${id}#`;

/** Without an id it is the key of the last end, which sorts first. */
function keyOf({ partition, fitsBoth }: CausePlace, id = ''): Key {
  return { pk: partitionKeyOf(partition), sk: prefixOf(fitsBoth) + id };
}

/** Finds the alerts that inhibit a symptom. An entry counts only while its alert's listing bears it out. */
export class CauseIndex {
  readonly #table: Table;

  constructor(table: Table) {
    this.#table = table;
  }

  async enter(place: CausePlace, id: string): Promise<void> {
    const entry: Entry = { state: 'firing', id };
    await this.#table.put(keyOf(place, id), entry, { expiresAt: Date.now() + FIRING_KEPT_MS });
  }

  async remove(place: CausePlace, id: string): Promise<void> {
    await this.#table.delete(keyOf(place, id));
  }

  /** Returns the destinations to wake. The end is noted first, so that no symptom finds neither it nor its cause. */
  async end(place: CausePlace, id: string, at: number): Promise<string[]> {
    const entry: Entry = { state: 'ended', id, at };
    await this.#table.put(keyOf(place), entry, { expiresAt: at + BELIEVED_MS });
    await this.remove(place, id);
    const waiters = this.#table.query(keyOf(place).pk, waiterSchema, { prefix: waitersOf(id) });
    return (await take(waiters)).map(({ value }) => value.destinationId);
  }

  /** For the symptom `ownId`, which stands at `place`. */
  async find(inhibition: ListedInhibition, place: CausePlace, ownId: string): Promise<Causes> {
    let endedAt: number | undefined;
    for await (const page of this.#pages(place)) {
      const others = page.filter(({ id }) => id !== ownId);
      for (const entry of others) if (entry.state === 'ended') endedAt = Math.max(entry.at, endedAt ?? 0);
      const ids = others.flatMap(({ state, id }) => (state === 'firing' ? id : []));
      const firing = await this.#firstBelieved(inhibition, place, ids);
      if (firing) return { firing };
    }
    return { endedAt };
  }

  /** Whether this alert still inhibits such a symptom. If so, its end will wake the destination's scheduler. */
  async awaitEnd(
    inhibition: ListedInhibition,
    symptom: CausePlace,
    id: string,
    destinationId: string,
  ): Promise<boolean> {
    const { partition } = symptom;
    const waiterKey = { pk: partitionKeyOf(partition), sk: waitersOf(id) + destinationId };
    const entryKeys = [false, true].map((fitsBoth) => keyOf({ partition, fitsBoth }, id));
    const fetched = await batchGet({ table: this.#table, keys: [waiterKey, listingKey(id), ...entryKeys] });
    const place = placeOfListed(inhibition, fetched(listingKey(id), listingSchema).value);
    if (!place || !inhibits(place, symptom) || !fetched(keyOf(place, id), entrySchema).value) return false;
    // No hold lasts for longer than its cause is believed, so the waiter outlasts each that begins now.
    const now = Date.now();
    if (isBelieved(fetched(waiterKey, waiterSchema).value?.at ?? 0, now)) return true;
    await this.#table.put(waiterKey, { destinationId, at: now }, { expiresAt: now + 2 * BELIEVED_MS });
    // It may have ended before the waiter was there.
    return (await this.#table.get(keyOf(place, id), entrySchema)).value !== undefined;
  }

  /** The first cause is nearly always believed, so the first page is short. */
  async *#pages({ partition, fitsBoth }: CausePlace): AsyncGenerator<Entry[]> {
    const prefix = fitsBoth ? prefixOf(false) : ENTRIES;
    let after: string | undefined;
    for (const limit of [FIRST_PAGE, MAX_CHECKED]) {
      const entries = this.#table.query(partitionKeyOf(partition), entrySchema, { prefix, limit, after });
      const page = await take(entries, limit);
      yield page.map(({ value }) => value);
      if (page.length < limit) return;
      after = page.at(-1)?.key.sk;
    }
  }

  async #firstBelieved(
    inhibition: ListedInhibition,
    symptom: CausePlace,
    ids: readonly string[],
  ): Promise<Causes['firing']> {
    const listings = await new Listings(this.#table).getMany(ids);
    const causes = listings.filter((listing): listing is Listing =>
      inhibits(placeOfListed(inhibition, listing), symptom),
    );
    // One that began lately has been heard of lately, which takes no more reads.
    const recent = causes.find(({ openedAt }) => isBelieved(openedAt, Date.now()));
    if (recent) return { id: listedIdOf(recent.eventId), heardAt: recent.openedAt };
    const heard = await lastFiringOf(this.#table, causes);
    return causes
      .map(({ eventId }, index) => ({ id: listedIdOf(eventId), heardAt: heard[index] ?? 0 }))
      .find(({ heardAt }) => isBelieved(heardAt, Date.now()));
  }
}
