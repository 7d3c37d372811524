import { type DestinationRecord, withSecrets } from '../contract/destination.js';
import { describeError } from '../contract/errors.js';
import { type FailedOutcome, retryable } from '../contract/failure.js';
import type { DestinationItems } from '../store/destinations.js';
import type { Secrets } from '../store/secrets.js';
import type { Read } from '../store/table.js';
import type { Target } from '../webhook/attempt.js';
import { parseDestination } from '../webhook/destination.js';

/** An edit takes effect within five seconds. */
const CACHE_MS = 3000;

export type StoredDestination = Read<DestinationRecord>;

export class Destinations {
  readonly #items: DestinationItems;
  readonly #secrets: Secrets;
  readonly #cache = new Map<string, { read: Promise<StoredDestination>; at: number }>();
  readonly #parsed = new WeakMap<DestinationRecord, Target>();

  constructor(items: DestinationItems, secrets: Secrets) {
    this.#items = items;
    this.#secrets = secrets;
  }

  /** From the cache, if that was filled lately and after `since`. */
  load(id: string, since = 0): Promise<StoredDestination> {
    const now = Date.now();
    const cached = this.#cache.get(id);
    if (cached && cached.at > Math.max(since, now - CACHE_MS)) return cached.read;
    this.#cache.delete(id);
    for (const [oldId, { at }] of this.#cache) {
      if (at > now - CACHE_MS) break;
      this.#cache.delete(oldId);
    }
    const read = this.#items.get(id);
    this.#cache.set(id, { read, at: now });
    read.catch(() => this.#cache.delete(id));
    return read;
  }

  /** Fills in the secrets. One that is unreadable or wrong is worth a retry, since mending it changes nothing here. */
  async resolve(record: DestinationRecord, freshSecrets = false): Promise<Target | FailedOutcome> {
    const known = this.#parsed.get(record);
    if (known) return known;
    const { references = [], retiring } = record;
    try {
      const values = await Promise.all(
        references.map((reference) => this.#secrets.resolve(reference, freshSecrets)),
      );
      const target = { destination: parseDestination(withSecrets(record, values)), retiring };
      if (references.length === 0) this.#parsed.set(record, target);
      return target;
    } catch (error) {
      return retryable('bad_secret', describeError(error));
    }
  }
}
