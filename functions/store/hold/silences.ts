import { LRUCache } from 'lru-cache';
import {
  type Silence,
  type SilencedSources,
  type SourceSilences,
  silencedSourcesSchema,
  sourceSilencesSchema,
} from '../../contract/items/silence.js';
import { SOURCE_PARTITIONS } from '../../contract/stack/resources.js';
import { EXPIRED_KEPT_MS } from '../../policy/hold/silence.js';
import { SharedItem } from '../dynamo/shared-item.js';
import type { Table } from '../dynamo/table.js';

/** The one partition that `intake` may write. The operators' mutes are in another. */
const pk = SOURCE_PARTITIONS.sourceStatus;

/** Each source's silences in an item of the health table, and a small one that says which sources have any. Reads are kept for two seconds. */
export class SilenceItems {
  readonly #table: Table;
  readonly sources: SharedItem<SilencedSources>;
  readonly #items = new LRUCache<string, SharedItem<SourceSilences>>({ max: 100 });

  constructor(health: Table) {
    this.#table = health;
    this.sources = new SharedItem(
      health,
      { pk, sk: 'silenced' },
      {
        schema: silencedSourcesSchema,
        empty: { sources: [] },
      },
    );
  }

  of(sourceId: string): SharedItem<SourceSilences> {
    const item =
      this.#items.get(sourceId) ??
      new SharedItem<SourceSilences>(
        this.#table,
        { pk, sk: `silences#${sourceId}` },
        {
          schema: sourceSilencesSchema,
          empty: { silences: [] },
          expiresAt: ({ silences }) =>
            Math.max(Date.now(), ...silences.map(({ until }) => until)) + EXPIRED_KEPT_MS,
        },
      );
    this.#items.set(sourceId, item);
    return item;
  }

  /** The sources that may have a silence which has not ended. */
  async sourceIds(since?: number): Promise<string[]> {
    const { sources } = await this.sources.current(since);
    return sources.filter(({ until }) => until > Date.now()).map(({ id }) => id);
  }

  /** It comes before a silence is saved, so that none is saved and then not found. */
  async noteSource(id: string, until: number): Promise<void> {
    await this.sources.update((item) =>
      item.sources.some((one) => one.id === id && one.until >= until)
        ? item
        : {
            sources: [
              ...item.sources.filter((one) => one.id !== id && one.until > Date.now()),
              { id, until },
            ],
          },
    );
  }

  /** Those of every source that have not ended. */
  async list(): Promise<{ sourceId: string; silence: Silence }[]> {
    const found = (await this.sourceIds()).map(async (sourceId) => {
      const { silences } = await this.of(sourceId).current();
      return silences.filter(({ until }) => until > Date.now()).map((silence) => ({ sourceId, silence }));
    });
    return (await Promise.all(found)).flat();
  }
}
