import type { Settings } from './settings.js';

/** How long queues keep a message, and the store a parked notification. */
export const RETENTION_SECONDS = 14 * 86_400;
export const MAX_RECEIVE_COUNT = 1000;
export const BATCH_SIZE = 10;
export const DEFAULT_MAX_CONCURRENCY = 50;
export const RECOVER_TIMEOUT_SECONDS = 50;

/** Every table has these keys. */
export const ATTRIBUTES = { partitionKey: 'pk', sortKey: 'sk', timeToLive: 'expiresAt' } as const;

/** Finds an alert's events. It holds keys alone, so that only an event's first notification writes to it. */
export const ALERT_INDEX = { name: 'byAlert', partitionKey: 'alert' } as const;

/** Starts the only partition keys that an evaluator may touch. */
export const FEEDBACK_PREFIX = 'feedback#';

export const TABLES = {
  stateTable: { indexes: [ALERT_INDEX], pointInTimeRecovery: false },
  healthTable: { indexes: [], pointInTimeRecovery: false },
  destinationsTable: { indexes: [], pointInTimeRecovery: true },
} as const;

/** High-throughput FIFO. */
export const QUEUE = {
  deduplicationScope: 'messageGroup',
  fifoThroughputLimit: 'perMessageGroupId',
} as const;

/** Room for two slow attempts and their records. It is short because a crash costs six times as long. */
export function deliverTimeoutSeconds(settings: Settings): number {
  return Math.ceil(2 * settings.attemptTimeoutSeconds) + 10;
}

export function visibilityTimeoutSeconds(settings: Settings): number {
  return 6 * deliverTimeoutSeconds(settings);
}
