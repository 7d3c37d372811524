import { destinationRecordSchema } from '../../contract/api/destination.js';
import type { Job } from '../../contract/api/job.js';
import { rulesOf } from '../../contract/api/route.js';
import { type EventRecord, eventRecordSchema } from '../../contract/items/event-record.js';
import { eventOf, ownerOf, sourceIdOf } from '../../contract/messages/ids.js';
import type { Envelope } from '../../contract/messages/message.js';
import type { SendReason } from '../../policy/event/decide.js';
import { emptyRecord } from '../../policy/event/event.js';
import type { HoldRules } from '../../policy/hold/hold.js';
import type { OptionSources } from '../../policy/hold/options.js';
import { MANY_SLOW } from '../../policy/scheduler/capacity.js';
import { destinationKey } from '../../store/destination/destinations.js';
import { healthKey, holdersIn } from '../../store/destination/health.js';
import { batchGet } from '../../store/dynamo/batch-get.js';
import type { Read } from '../../store/dynamo/table.js';
import { createRecord, eventItemKey } from '../../store/event/events.js';
import { AlertFeedback } from '../../store/event/feedback.js';
import { once } from '../../util/once.js';
import { sleep } from '../../util/timers.js';
import type { StoredDestination } from '../destinations.js';
import type { Worker } from '../worker.js';
import { BatchHealth } from './batch-health.js';
import { eventAt, type Received } from './received.js';

/** For the writes that follow an attempt. */
const RESERVE_MS = 4000;
/** This many in a batch, or this long a wait in the queue, shows that workers are scarce. */
const CROWD = 5;
const CROWDED_WAIT_MS = 2000;
/** Of an attempt's time. */
const STAGGER_SHARE = 0.6;

/** One batch's view of the store, which its groups share. */
export interface Invocation {
  worker: Worker;
  /** As it was when the batch began, or has been created since. */
  record(eventKey: string): Read<EventRecord>;
  /** Gives a job's event a record that belongs to the envelope's way, unless it has one. */
  createRecord(job: Job, envelope: Envelope): Promise<EventRecord>;
  /** With `isFresh`, as it is since the batch began. Otherwise it may be a few seconds old. */
  destination(destinationId: string, isFresh: boolean): Promise<StoredDestination>;
  health(destinationId: string): BatchHealth;
  /** What may hold back an event that comes by these ways. `isFresh` is as for `destination`. */
  rules(
    event: Pick<EventRecord, 'eventId' | 'destinationId'>,
    ways: readonly string[],
    isFresh: boolean,
  ): Promise<HoldRules>;
  /** Of those, the part that gives its options. */
  optionSources(destinationId: string, ways: readonly string[], isFresh: boolean): Promise<OptionSources>;
  /** The destinations that have held anything since the batch began. */
  holders(): Promise<string[]>;
  feedback(alertKey: string): AlertFeedback;
  /** What allows a notification of this batch its first attempt. */
  reasonFor(destinationId: string): Promise<SendReason>;
  /** Waits before a request to a slow destination, if there are enough of those to tie up every worker. */
  stagger(destinationId: string): Promise<void>;
  /** Whether an attempt that starts now will end before the function does. */
  hasTimeForAttempt(): boolean;
  /** Ends the batch. */
  close(): Promise<void>;
}

/** Reads all that a healthy batch needs in one request. */
export async function openInvocation(
  worker: Worker,
  messages: readonly Received[],
  remainingMs: () => number,
): Promise<Invocation> {
  const { settings, destinations } = worker;
  const startedAt = Date.now();
  const events = messages.flatMap((message) => eventAt(message) ?? []);
  const keys = events.flatMap(({ eventKey, earlierKey = [] }) => [eventKey, earlierKey].flat());
  const ids = [
    ...events,
    ...messages.flatMap((message) => (message.kind === 'digest' ? message.order : [])),
  ].map(({ destinationId }) => destinationId);
  const routes = messages.flatMap(
    (message) => (message.kind === 'job' && message.notification.envelope.routedBy) || [],
  );
  const uncached = new Set([...ids.map(ownerOf), ...routes].filter((id) => !destinations.isCached(id)));
  const rules = ids.length > 0 ? worker.holds.dueItems(messages.some(mayBeOfSource)) : [];
  const fetched = await batchGet(
    { table: worker.state, keys: keys.map(eventItemKey) },
    // Every change to health is conditional, so a stale read costs a retry or one more request, and no more.
    {
      table: worker.health.table,
      keys: [...ids.map(healthKey), ...rules.map(({ key }) => key)],
      eventual: true,
    },
    { table: destinations.table, keys: [...uncached].map(destinationKey), eventual: true },
  );
  for (const id of uncached)
    destinations.prime(id, () => fetched(destinationKey(id), destinationRecordSchema), startedAt);
  for (const item of rules) item.primeFrom(fetched, startedAt);

  const hasWaited = messages.some(
    ({ record }) => startedAt - Number(record.attributes.SentTimestamp) > CROWDED_WAIT_MS,
  );
  const waitsAnyway = messages.some(
    (message) => message.kind === 'turn' && ['send', 'probe'].includes(message.turn.purpose),
  );
  const countOf = (destinationId: string): number => ids.filter((id) => id === destinationId).length;
  const healths = new Map<string, BatchHealth>();
  const feedbacks = new Map<string, AlertFeedback>();
  const created = new Map<string, Read<EventRecord>>();
  let holders: Promise<string[]> | undefined;
  let staggering: Promise<void> | undefined;
  const invocation: Invocation = {
    worker,
    record: (eventKey) => created.get(eventKey) ?? fetched(eventItemKey(eventKey), eventRecordSchema),
    async createRecord(job, envelope) {
      const { destinationId, eventKey } = eventOf(job, envelope);
      const read =
        created.get(eventKey) ??
        (await createRecord(worker.state, eventKey, emptyRecord(job.eventId, destinationId, envelope)));
      created.set(eventKey, read);
      return read.value as EventRecord;
    },
    rules: (record, ways, isFresh) => worker.holds.rules(record, ways, isFresh ? startedAt : undefined),
    optionSources: (id, ways, isFresh) =>
      worker.holds.optionSources(id, ways, isFresh ? startedAt : undefined),
    holders() {
      holders ??= holdersIn(worker.health.table);
      return holders;
    },
    destination: (id, isFresh) => destinations.load(ownerOf(id), isFresh ? startedAt : undefined),
    health: (destinationId) =>
      once(
        healths,
        destinationId,
        (id) => new BatchHealth(worker, id, worker.health.open(id, fetched, startedAt), countOf(id)),
      ),
    feedback: (alertKey) => once(feedbacks, alertKey, (key) => new AlertFeedback(worker.state, key)),
    async reasonFor(id) {
      if (!hasWaited) return messages.length >= CROWD ? 'unaskedInCrowd' : 'unasked';
      // While many are slow, any other may be too. Its scheduler finds that out with one request, to spare a worker.
      const isDoubted =
        !waitsAnyway && !worker.answerTimes.isQuick(id) && (await worker.slow.count()) >= MANY_SLOW;
      const isHeld = isDoubted && !rulesOf((await invocation.destination(id, false)).value?.definition);
      return isHeld ? 'none' : 'unaskedInCrowd';
    },
    async stagger(id) {
      const { slowUntil = 0 } = await invocation.health(id).current();
      if (slowUntil <= Date.now() || (await worker.slow.count()) < worker.maxConcurrency / 2) return;
      // Workers that begin together time out together, and nothing else goes in between.
      staggering ??= sleep(Math.random() * STAGGER_SHARE * settings.attemptTimeoutSeconds * 1000);
      await staggering;
    },
    hasTimeForAttempt: () => remainingMs() >= settings.attemptTimeoutSeconds * 1000 + RESERVE_MS,
    async close() {
      // A busy destination needs no second look: its next success is moments away.
      await Promise.all([...uncached].map((id) => healths.get(id)?.confirmSuccess()));
    },
  };
  return invocation;
}

/** A turn or a digest does not say where its event came from. */
function mayBeOfSource(message: Received): boolean {
  if (message.kind === 'job') return sourceIdOf(message.notification.job.eventId) !== undefined;
  return message.kind === 'turn' || message.kind === 'digest';
}
