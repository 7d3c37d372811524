import * as z from 'zod';
import { AlertpostError } from '../../contract/api/errors.js';
import { type SourceRecord, sourceRecordSchema } from '../../contract/api/source.js';
import { type Heartbeat, heartbeatSchema } from '../../contract/items/heartbeat.js';
import { type Sweep, sweepSchema } from '../../contract/items/sweep.js';
import { SOURCE_PARTITIONS } from '../../contract/stack/resources.js';
import { take } from '../../util/lists.js';
import { SharedItem } from '../dynamo/shared-item.js';
import type { Read, Table } from '../dynamo/table.js';
import { EarlierSources } from '../migrations/sources.js';

const { sources: pk, sourceStatus } = SOURCE_PARTITIONS;

const SWEEP_PREFIX = 'sweep#';
/** It outlasts the longest lease that our lateness can prolong. */
const IDLE_SWEEP_KEPT_MS = 2 * 86_400_000;

const tallySchema = z.object({ count: z.number(), at: z.number() });

const statusSchema = z.object({
  /** To the minute. */
  heardAt: z.number().optional(),
  /** When we last failed to take a request that may have renewed leases. */
  missedAt: z.number().optional(),
  /** To the minute. Anyone can cause it, so it is kept apart from what the source itself has sent. */
  wrongTokenAt: z.number().optional(),
  refused: tallySchema.extend({ reason: z.string() }).optional(),
  truncated: tallySchema.optional(),
  stale: tallySchema.optional(),
});

export type Tally = z.output<typeof tallySchema>;
export type StoredStatus = z.output<typeof statusSchema>;

export function addTo(tally: Tally | undefined, count: number): Tally {
  return { count: (tally?.count ?? 0) + count, at: Date.now() };
}

/** The sources, and what each has met with. They are kept with the destinations, to be restored with them. */
export class SourceItems {
  readonly #table: Table;
  readonly #health: Table;
  readonly #earlier: EarlierSources;
  readonly #statuses = new Map<string, SharedItem<StoredStatus>>();

  constructor(destinations: Table, health: Table) {
    this.#table = destinations;
    this.#health = health;
    this.#earlier = new EarlierSources(health);
  }

  async get(id: string): Promise<Read<SourceRecord>> {
    const read = await this.#table.get({ pk, sk: id }, sourceRecordSchema);
    return read.revision ? read : { value: await this.#earlier.get({ pk, sk: id }) };
  }

  async list(): Promise<SourceRecord[]> {
    const found = await Promise.all([this.#earlier.list(), take(this.#table.query(pk, sourceRecordSchema))]);
    const byId = new Map(found.flat().map(({ key, value }) => [key.sk, value]));
    return [...byId.keys()].sort().flatMap((id) => byId.get(id) ?? []);
  }

  async put(record: SourceRecord, over: Read<SourceRecord>): Promise<void> {
    const { id } = record.definition;
    if (await this.#table.put({ pk, sk: id }, record, { over })) return;
    throw new AlertpostError('conflict', `Source "${id}" was changed by someone else meanwhile. Try again`);
  }

  async delete(id: string): Promise<void> {
    await this.#earlier.delete({ pk, sk: id });
    // An expired item is read as absent, and keeps out a copy that `recover` is about to write.
    await this.#table.put({ pk, sk: id }, {}, { expiresAt: Date.now() - 60_000 });
    await this.#health.delete({ pk: sourceStatus, sk: `status#${id}` });
  }

  async readStatus(id: string): Promise<StoredStatus> {
    return (await this.#health.get({ pk: sourceStatus, sk: `status#${id}` }, statusSchema)).value ?? {};
  }

  /** Changes that are made together share one write. */
  async updateStatus(id: string, change: (status: StoredStatus) => StoredStatus): Promise<void> {
    const item =
      this.#statuses.get(id) ??
      new SharedItem(
        this.#health,
        { pk: sourceStatus, sk: `status#${id}` },
        { schema: statusSchema, empty: {} },
      );
    this.#statuses.set(id, item);
    await item.update(change);
  }

  noteMissed(id: string): Promise<void> {
    return this.updateStatus(id, (status) => ({ ...status, missedAt: Date.now() }));
  }

  /** Only the worker that holds the sweep's group writes it. It outlives its source, whose leases must still run out. */
  sweep(id: string): SharedItem<Sweep> {
    return new SharedItem<Sweep>(
      this.#health,
      { pk: sourceStatus, sk: SWEEP_PREFIX + id },
      {
        schema: sweepSchema,
        empty: { state: 'idle', lateAt: 0 },
        expiresAt: ({ state }) => (state === 'idle' ? Date.now() + IDLE_SWEEP_KEPT_MS : undefined),
      },
    );
  }

  /** The ids of those that have had leases lately, deleted or not. */
  async listSwept(): Promise<string[]> {
    const found = await take(this.#health.query(sourceStatus, sweepSchema, { prefix: SWEEP_PREFIX }));
    return found.map(({ key }) => key.sk.slice(SWEEP_PREFIX.length));
  }

  /** Only the worker that holds the heartbeat's group writes it. An unwatched one expires. */
  heartbeat(id: string): SharedItem<Heartbeat> {
    return new SharedItem<Heartbeat>(
      this.#health,
      { pk: sourceStatus, sk: `watch#${id}` },
      {
        schema: heartbeatSchema,
        empty: { state: 'unwatched' },
        expiresAt: ({ state }) => (state === 'unwatched' ? Date.now() : undefined),
      },
    );
  }
}
