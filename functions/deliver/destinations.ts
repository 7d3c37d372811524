import { LRUCache } from 'lru-cache';
import { type DestinationRecord, withSecrets } from '../contract/api/destination.js';
import { describeError } from '../contract/api/errors.js';
import { type FailedOutcome, rejected, retryable } from '../contract/api/failure.js';
import { rulesOf } from '../contract/api/route.js';
import type { Place } from '../contract/items/incident.js';
import type { Target } from '../receivers/attempt.js';
import { parseDestination, placeOf } from '../receivers/destination.js';
import type { DestinationItems } from '../store/destination/destinations.js';
import type { Secrets } from '../store/destination/secrets.js';
import type { Read, Table } from '../store/dynamo/table.js';

/** An edit takes effect within five seconds. */
const CACHE_MS = 3000;
export const EDIT_MS = 5000;
const FORGOTTEN = rejected('unknown_destination', 'its former address is no longer known');

export type StoredDestination = Read<DestinationRecord>;

export interface PlacedTarget extends Target {
  place: Place;
}

interface Cached {
  read: Promise<StoredDestination>;
  at: number;
  isEventual: boolean;
}

export class Destinations {
  readonly #items: DestinationItems;
  readonly #secrets: Secrets;
  readonly #cache = new LRUCache<string, Cached>({ max: 1000 });
  readonly #parsed = new WeakMap<DestinationRecord, PlacedTarget>();

  constructor(items: DestinationItems, secrets: Secrets) {
    this.#items = items;
    this.#secrets = secrets;
  }

  get table(): Table {
    return this.#items.table;
  }

  isCached(id: string): boolean {
    return Date.now() - (this.#cache.get(id)?.at ?? -Infinity) < CACHE_MS;
  }

  /** Takes an eventual read that began at `at`. */
  prime(id: string, decode: () => StoredDestination, at: number): void {
    if (!this.isCached(id))
      this.#remember(id, { read: Promise.resolve().then(decode), at, isEventual: true });
  }

  /** From the cache if that was filled lately and, with `since`, by a consistent read after then. */
  load(id: string, since?: number): Promise<StoredDestination> {
    const cached = this.#cache.get(id);
    if (cached && this.isCached(id) && (since === undefined || (cached.at > since && !cached.isEventual)))
      return cached.read;
    return this.#remember(id, { read: this.#items.get(id), at: Date.now(), isEventual: false });
  }

  #remember(id: string, cached: Cached): Promise<StoredDestination> {
    this.#cache.set(id, cached);
    cached.read.catch(() => this.#cache.delete(id));
    return cached.read;
  }

  /** The addresses to which a worker may have sent since then. */
  async placesSince(record: DestinationRecord | undefined, since: number): Promise<Place[]> {
    const former = record?.former?.filter(({ replacedAt }) => replacedAt + EDIT_MS >= since) ?? [];
    const versions = record && !rulesOf(record.definition) ? [record, ...former] : former;
    const targets = await Promise.all(versions.map((version) => this.resolve(version)));
    return targets.map((target) => ('kind' in target ? { address: '' } : target.place));
  }

  /** The destination as it was when it had this address, as far as its item and Secrets Manager can tell. */
  async resolveAt(record: DestinationRecord, address: string): Promise<PlacedTarget | FailedOutcome> {
    const { references = [], former = [] } = record;
    const isAt = (target: PlacedTarget | FailedOutcome): boolean =>
      'place' in target && target.place.address === address;
    const versions = await Promise.all([record, ...former].map((version) => this.resolve(version)));
    const known = versions.find(isAt);
    if (known) return known;
    const read = references.map(async (reference) => ({
      now: await this.#secrets.resolve(reference, 0).catch(() => undefined),
      before: await this.#secrets.previous(reference),
    }));
    const values = await Promise.all(read);
    // The cache may have been behind, one value may have been replaced, or all of them.
    const earlier = [{}, ...values, undefined].map((replaced) => {
      const chosen = values.map(
        (value) => (!replaced || value === replaced ? value.before : undefined) ?? value.now,
      );
      return this.resolve({ definition: withSecrets(record, chosen) as DestinationRecord['definition'] });
    });
    return (
      (await Promise.all(earlier)).find(isAt) ?? versions.find((target) => 'kind' in target) ?? FORGOTTEN
    );
  }

  /** Fills in the secrets. One that is unreadable or wrong is worth a retry, since mending it changes nothing here. */
  async resolve(record: DestinationRecord, freshSecrets = false): Promise<PlacedTarget | FailedOutcome> {
    const known = this.#parsed.get(record);
    if (known) return known;
    const { references = [], retiring } = record;
    try {
      const values = await Promise.all(
        references.map((reference) => this.#secrets.resolve(reference, freshSecrets ? 0 : undefined)),
      );
      const destination = parseDestination(withSecrets(record, values));
      const target = { destination, retiring, place: placeOf(destination) };
      if (references.length === 0) this.#parsed.set(record, target);
      return target;
    } catch (error) {
      return retryable('bad_secret', describeError(error));
    }
  }
}
