import { eventRecordSchema } from '../contract/event-record.js';
import type { Notification } from '../contract/message.js';
import { DestinationHealth } from '../health/destination-health.js';
import { emptyRecord } from '../policy/event-record.js';
import { batchGet } from '../store/batch-get.js';
import { EventItem, eventItemKey } from '../store/events.js';
import { AlertFeedback } from '../store/feedback.js';
import { standingKey } from '../store/health.js';
import type { Worker } from './worker.js';

/** For the writes that follow an attempt. */
const RESERVE_MS = 4000;

/** One batch's view of the store, which its groups share. */
export interface Invocation {
  worker: Worker;
  startedAt: number;
  event(notification: Notification): EventItem;
  health(destinationId: string): DestinationHealth;
  feedback(alertKey: string): AlertFeedback;
  /** Whether an attempt that starts now will end before the function does. */
  hasTimeForAttempt(): boolean;
}

/** Reads all that the batch needs in one request. */
export async function openInvocation(
  worker: Worker,
  notifications: readonly Notification[],
  remainingMs: () => number,
): Promise<Invocation> {
  const { settings, publish, telemetry } = worker;
  const startedAt = Date.now();
  const fetched = await batchGet(
    { table: worker.state, keys: notifications.map(({ eventKey }) => eventItemKey(eventKey)) },
    // Every change to health is conditional, so a stale read costs a retry or one more request, and no more.
    {
      table: worker.health.table,
      keys: notifications.map(({ job }) => standingKey(job.channel.webhookId)),
      eventual: true,
    },
  );
  const events = new Map<string, EventItem>();
  const healths = new Map<string, DestinationHealth>();
  const feedbacks = new Map<string, AlertFeedback>();
  const context = { settings, publish, logger: telemetry.logger };
  return {
    worker,
    startedAt,
    event: (notification) =>
      once(events, notification.eventKey, (key) => {
        return new EventItem(
          worker.state,
          key,
          fetched(eventItemKey(key), eventRecordSchema),
          emptyRecord(notification),
        );
      }),
    health: (destinationId) =>
      once(
        healths,
        destinationId,
        (id) => new DestinationHealth(worker.health.open(id, fetched, startedAt), context),
      ),
    feedback: (alertKey) => once(feedbacks, alertKey, (key) => new AlertFeedback(worker.state, key)),
    hasTimeForAttempt: () => remainingMs() >= settings.attemptTimeoutSeconds * 1000 + RESERVE_MS,
  };
}

function once<T>(made: Map<string, T>, key: string, make: (key: string) => T): T {
  const value = made.get(key) ?? make(key);
  made.set(key, value);
  return value;
}
