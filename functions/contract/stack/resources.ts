import type { Settings } from '../api/settings.js';

/** How long queues keep a message, and the store a parked notification. */
export const RETENTION_SECONDS = 14 * 86_400;
/** A record must outlast whatever can come back: a message may sit out its time in both queues. */
export const MAY_COME_BACK_MS = (2 * RETENTION_SECONDS + 2 * 86_400) * 1000;
export const MAX_RECEIVE_COUNT = 1000;
/** Stated, since an update of a queue may otherwise set it back to 256 KiB. */
export const MAX_MESSAGE_BYTES = 1024 * 1024;
export const BATCH_SIZE = 10;
export const DEFAULT_MAX_CONCURRENCY = 50;
export const RECOVER_TIMEOUT_SECONDS = 50;
/** Inside the 30 seconds that API Gateway waits. */
export const INTAKE_TIMEOUT_SECONDS = 28;
export const SCHEDULE_TIMEOUT_SECONDS = 15;
export const SCHEDULE_CONCURRENCY = 20;
/** How long an item that says nothing lasting is kept after its last change. It outlasts all that is held. */
export const IDLE_KEPT_MS = 30 * 86_400_000;
/** How long it is kept where a firing went. CloudWatch says nothing more of an alarm for as long as it is on. */
export const FIRING_KEPT_MS = 400 * 86_400_000;
/** A wake-up that is older has been replaced by one from `recover`. */
export const TIMER_RETENTION_SECONDS = 2 * 86_400;

/**
 * Lambda stops a function that keeps invoking itself through SQS, unless it allows that. These two do so by
 * design. Their own bound: one run a second for a destination, and none once nothing is held; one timer
 * at a time for a heartbeat, and one for a source's leases.
 */
export const FUNCTIONS = {
  deliver: { allowsRecursion: true },
  schedule: { allowsRecursion: true },
} as const;

/** Every table has these keys. */
export const ATTRIBUTES = { partitionKey: 'pk', sortKey: 'sk', timeToLive: 'expiresAt' } as const;

/** Finds an alert's events. It holds keys alone, so that only an event's first notification writes to it. */
export const ALERT_INDEX = { name: 'byAlert', partitionKey: 'alert' } as const;

/** Starts the only partition keys that an evaluator may touch. */
export const FEEDBACK_PREFIX = 'feedback#';

/** Starts the partition keys of alerts from Prometheus, the only ones in the state table that `intake` may read. */
export const LEASES_PREFIX = 'leases#';

/** Names the partitions of the list of firing alerts, the only ones in the state table that `provision` may read. */
export const FIRING_LIST = 'firing';

/** Starts the partition keys of the index of causes, the only ones in the state table that an operator or `provision` may write. */
export const CAUSES_PREFIX = 'causes#';

/** Of the destinations table and of the health table. They are quoted as a destination's is, and no destination's id has a slash. */
export const SOURCE_PARTITIONS = { sources: '"/sources"', sourceStatus: '"/source-status"' } as const;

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

/** Room for two slow attempts and their records. It is short because a crashed batch waits it out. */
export function deliverTimeoutSeconds(settings: Settings): number {
  return Math.ceil(2 * settings.attemptTimeoutSeconds) + 10;
}

/** AWS advises six times the time-out, to save receives while throttled. With 1,000 allowed there is no need. */
export function visibilitySecondsFor(timeoutSeconds: number): number {
  return timeoutSeconds + 15;
}
