import { LRUCache } from 'lru-cache';
import * as z from 'zod';
import {
  type DestinationHealth,
  healthSchema,
  type Streak,
  streakSchema,
} from '../../contract/items/health-record.js';
import { type WakeUpState, wakeUpStateSchema } from '../../contract/items/scheduler.js';
import { isFormerId } from '../../contract/messages/ids.js';
import { IDLE_KEPT_MS, RETENTION_SECONDS } from '../../contract/stack/resources.js';
import { HEALTHY, statusOf } from '../../policy/destination/health.js';
import { NO_STREAK } from '../../policy/destination/streak.js';
import { NEVER_WOKEN } from '../../policy/scheduler/wake-up-state.js';
import { RECOVER_PARTITION } from '../cursors.js';
import type { Fetched } from '../dynamo/batch-get.js';
import { type ItemKind, SharedItem } from '../dynamo/shared-item.js';
import type { Key, Table } from '../dynamo/table.js';
import { ACTIONS_PARTITION } from '../journals.js';
import { partitionOf } from './destinations.js';

/** The sort keys of the health and of the wake-up state, as they are stored. */
const HEALTH_SK = 'standing';
const WAKE_UP_SK = 'chain';

const whileIdle = (): number => Date.now() + IDLE_KEPT_MS;

const HEALTH: ItemKind<DestinationHealth> = {
  schema: healthSchema,
  empty: HEALTHY,
  // A job may name any destination at all, and each name would otherwise leave an item for ever.
  expiresAt: (health) => (statusOf(health) === 'healthy' ? whileIdle() : undefined),
};

const WAKE_UP_STATE: ItemKind<WakeUpState> = {
  schema: wakeUpStateSchema,
  empty: NEVER_WOKEN,
  expiresAt: whileIdle,
};

const STREAK: ItemKind<Streak> = {
  schema: streakSchema,
  empty: NO_STREAK,
  // The TTL is the window's end, unless an event is unpublished or a reset may still meet a late failure.
  expiresAt: ({ expiresAt, resetAt, outbox }) =>
    Math.max(expiresAt + (outbox.length > 0 ? RETENTION_SECONDS * 1000 : 0), resetAt + 3_600_000),
};

export interface HealthItems {
  health: SharedItem<DestinationHealth>;
  streak: SharedItem<Streak>;
}

export function healthKey(destinationId: string): Key {
  return { pk: partitionOf(destinationId), sk: HEALTH_SK };
}

export function healthItems(table: Table, destinationId: string): HealthItems {
  const key = healthKey(destinationId);
  const kind = isFormerId(destinationId) ? { ...HEALTH, expiresAt: whileIdle } : HEALTH;
  return {
    health: new SharedItem(table, key, kind),
    streak: new SharedItem(table, { ...key, sk: 'streak' }, STREAK),
  };
}

/** Each call gives an item that has read nothing yet. */
export function wakeUpItem(table: Table, destinationId: string): SharedItem<WakeUpState> {
  return new SharedItem(table, { ...healthKey(destinationId), sk: WAKE_UP_SK }, WAKE_UP_STATE);
}

/** Lets the batches that one process runs at once share their writes, rather than race each other. */
export class HealthTable {
  readonly table: Table;
  readonly #items = new LRUCache<string, HealthItems>({ max: 1000 });

  constructor(table: Table) {
    this.table = table;
  }

  /** `fetched` holds the health, from a read that began at `at`. */
  open(destinationId: string, fetched: Fetched, at: number): HealthItems {
    const items = this.#items.get(destinationId) ?? healthItems(this.table, destinationId);
    this.#items.set(destinationId, items);
    const read = fetched(healthKey(destinationId), healthSchema);
    // That read may be stale, and a disable that was just lifted must park nothing.
    items.health.prime(statusOf(read.value ?? HEALTHY) === 'disabled' ? undefined : read, at);
    return items;
  }
}

/** What one item of the health table says of its destination. */
export interface Trouble {
  key: Key;
  destinationId: string;
  hasUnpublished: boolean;
  wakeUps: WakeUpState;
  failing?: DestinationHealth['failing'];
}

const troubleSchema = z.looseObject({
  outbox: z.array(z.unknown()).default([]),
  failing: healthSchema.shape.failing,
});

/** Walks the health table, which has items only for destinations that have had trouble. */
export async function* troubles(table: Table, after?: Key, limit?: number): AsyncGenerator<Trouble> {
  const others = [RECOVER_PARTITION, ACTIONS_PARTITION];
  for await (const { key, value } of table.scanExcept(others, troubleSchema, { after, limit })) {
    yield {
      key,
      destinationId: JSON.parse(key.pk),
      hasUnpublished: value.outbox.length > 0,
      wakeUps: key.sk === WAKE_UP_SK ? wakeUpStateSchema.parse(value) : NEVER_WOKEN,
      failing: value.failing,
    };
  }
}

/** The destinations that may hold anything. */
export async function holdersIn(table: Table): Promise<string[]> {
  const ids: string[] = [];
  for await (const { destinationId, wakeUps } of troubles(table))
    if (wakeUps.isHolding) ids.push(destinationId);
  return ids;
}
