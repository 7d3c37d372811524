import { SEVERITIES } from '../../contract/api/severity.js';
import {
  type Ended,
  endedSchema,
  type Listing,
  listingSchema,
  type Ping,
  pingSchema,
  type Summary,
  summarySchema,
} from '../../contract/items/listing.js';
import { hashOf } from '../../contract/messages/ids.js';
import type { ListUpdate } from '../../contract/messages/list-update.js';
import { FIRING_KEPT_MS, FIRING_LIST, IDLE_KEPT_MS } from '../../contract/stack/resources.js';
import { advance } from '../../policy/alert/listing.js';
import { inChunks } from '../../util/lists.js';
import { shownId } from '../../util/text.js';
import { getAll, MAX_KEYS_PER_GET } from '../dynamo/batch-get.js';
import { newestFirst, SortedList } from '../dynamo/sorted-list.js';
import { allEnded, type Found, type Key, nameOf, type Table, writtenElsewhere } from '../dynamo/table.js';

const MAX_CONFLICTS = 5;

/** The `id` by which operators know an alert. */
export const listedIdOf = (eventId: string): string => hashOf('alert', eventId).slice(0, 16);

/** Each key in the lists of incidents ends in that id. */
export const listedIdIn = ({ sk }: Key): string => sk.slice(-16);

export const listingKey = (id: string): Key => ({ pk: `alert#${id}`, sk: '-' });

/** Each alert's listing, and the lists that find it without a scan. */
export class Listings {
  /** The most severe first, and then the newest. */
  readonly firing: SortedList<Summary>;
  /** Each incident that has ended in the last 30 days, the latest first. */
  readonly ended: SortedList<Ended>;
  /** Those of the last 30 days, the latest first. */
  readonly pings: SortedList<Ping>;
  readonly #table: Table;

  constructor(table: Table) {
    this.#table = table;
    this.firing = new SortedList(table, FIRING_LIST, summarySchema);
    this.ended = new SortedList(table, 'ended', endedSchema);
    this.pings = new SortedList(table, 'pings', pingSchema);
  }

  async getMany(ids: readonly string[]): Promise<(Listing | undefined)[]> {
    return (await getAll(this.#table, ids.map(listingKey), listingSchema)).map(({ value }) => value);
  }

  /** Each firing alert once. Faults can leave a stray entry, which would stand out among few, so the first are checked. With `most`, it ends each severity after that many. */
  async *allFiring(most?: number): AsyncGenerator<Summary> {
    const seen = new Set<string>();
    for await (const chunk of inChunks(
      most ? this.#firstOfEachSeverity(most) : this.firing.read(),
      MAX_KEYS_PER_GET,
    )) {
      const listings =
        seen.size === 0 ? await this.getMany(chunk.map(({ key }) => listedIdIn(key))) : undefined;
      for (const [index, { key, value }] of chunk.entries()) {
        const isNew = !seen.has(listedIdIn(key)) && seen.add(listedIdIn(key));
        const summary = listings ? listings[index]?.state === 'firing' && listings[index] : value;
        if (isNew && summary) yield summary;
      }
    }
  }

  async *#firstOfEachSeverity(most: number): AsyncGenerator<Found<Summary>> {
    for (const rank of SEVERITIES.keys()) {
      let count = 0;
      for await (const found of this.firing.read(`${rank}-`, most)) {
        if (!found.key.sk.startsWith(`${rank}-`)) break;
        yield found;
        if (++count === most) break;
      }
    }
  }

  /** Where an incident stands in its list. */
  #placeOf(listing: Listing): Key {
    const id = listedIdOf(listing.eventId);
    return listing.state === 'firing'
      ? this.firing.keyOf(`${SEVERITIES.indexOf(listing.severity)}-${newestFirst(listing.since)}-${id}`)
      : this.ended.keyOf(`${newestFirst(listing.resolvedAt)}-${newestFirst(listing.openedAt)}-${id}`);
  }

  /**
   * The lists are written first, and then `index` is called, so that the same update makes up for a crash. Two workers
   * meet here only for an update that was put off, or where an event's records belong to different message groups. The one that
   * loses sets the lists right, so they are written even for an update that changes nothing.
   */
  async take(
    update: ListUpdate,
    index: (former: Listing[], listing: Listing) => Promise<void>,
  ): Promise<void> {
    const key = listingKey(listedIdOf(update.job.eventId));
    for (let conflicts = 0, written: Listing[] = []; conflicts < MAX_CONFLICTS; conflicts++) {
      const read = await this.#table.get(key, listingSchema);
      const { listing, replaced } = advance(read.value, update);
      const incidents = replaced ? [listing, replaced] : [listing];
      const places = incidents.map((one) => this.#placeOf(one));
      const former = [...written, ...(read.value?.state === 'firing' ? [read.value] : [])];
      await allEnded(incidents.map((one) => this.#enter(one)));
      await allEnded(
        [...former, ...(listing === read.value ? mayHaveEntered(listing, update) : [])]
          .map((one) => this.#placeOf(one))
          .filter((one) => !places.map(nameOf).includes(nameOf(one)))
          .map((one) => this.#table.delete(one)),
      );
      await index(former, listing);
      if (await this.#table.put(key, listing, { over: read, expiresAt: expiryOf(listing) })) return;
      written = incidents;
    }
    throw writtenElsewhere(key);
  }

  /** With the same `at` and `notificationId`, it is the same ping. */
  async addPing(ping: Ping, notificationId: string): Promise<void> {
    const key = this.pings.keyOf(`${newestFirst(ping.at)}-${notificationId}`);
    await this.#table.put(key, ping, { expiresAt: ping.at + IDLE_KEPT_MS });
  }

  #enter(listing: Listing): Promise<unknown> {
    const schema = listing.state === 'firing' ? summarySchema : endedSchema;
    const summary = schema.parse({ ...listing, eventId: shownId(listing.eventId) });
    return this.#table.put(this.#placeOf(listing), summary, { expiresAt: expiryOf(listing) });
  }
}

/** Where an earlier try of an update that has been overtaken may have left the alert. */
function mayHaveEntered(listing: Listing, { job }: ListUpdate): Listing[] {
  return [...new Set([listing.since, job.message.startTime])].flatMap((since) =>
    SEVERITIES.map((severity): Listing => ({ ...listing, state: 'firing', severity, since })),
  );
}

function expiryOf(listing: Listing): number {
  return listing.state === 'firing' ? Date.now() + FIRING_KEPT_MS : listing.resolvedAt + IDLE_KEPT_MS;
}
