import { AlertpostError } from '../../contract/api/errors.js';
import type { Failure } from '../../contract/api/failure.js';
import type { Settings } from '../../contract/api/settings.js';
import type { Parked } from '../../contract/items/event-record.js';
import { encodeMemberChange, encodeTurn } from '../../contract/messages/control.js';
import { type EventAt, isFormerId } from '../../contract/messages/ids.js';
import type { Notification } from '../../contract/messages/message.js';
import type { Reason } from '../../health/wake.js';
import type { Effect, FailureRecord } from '../../policy/event/event.js';
import { fallbackDeadline } from '../../policy/event/fallback.js';
import { alertKeysOf, type Entry, expiryOf, failureOf } from '../../policy/event/notification.js';
import { memberChangeOf } from '../../policy/group/grouping.js';
import { laneEntriesOf } from '../../policy/scheduler/lanes.js';
import { isChat } from '../../receivers/destination.js';
import { Listings } from '../../store/alert/listing.js';
import { allEnded } from '../../store/dynamo/table.js';
import type { EventItem } from '../../store/event/events.js';
import { type HeldEvent, OWN_WORKER } from '../../store/event/held-event.js';
import { keepFiring } from '../../store/event/reminders.js';
import { LaneItems } from '../../store/scheduler/lanes.js';
import { reportInternalError } from '../../telemetry/telemetry.js';
import { listAlert } from '../alert/listing.js';
import type { BatchHealth } from '../batch/batch-health.js';
import type { Invocation } from '../batch/invocation.js';
import { reportDropped, reportEndings, reportRouted } from '../report.js';
import { queueCopies } from './ways.js';

const DISCARD_SWEEP_MS = 5000;

/** Where one event's effects go. */
export interface EventStore extends EventAt {
  invocation: Invocation;
  groupId: string;
  settings: Settings;
  item: EventItem;
  held: HeldEvent;
  health: BatchHealth;
  /** Why the scheduler must be woken before this group's messages may leave the queue. */
  wakeFor: Set<Reason>;
  /** The destination's generation when the pending list was read. It may be deleted during an attempt. */
  generation?: string;
  /** The latest that has come out of the queue. */
  arrived?: Notification;
  /** The change to the list of alerts that is under way. */
  listing?: Promise<void>;
}

export async function perform(store: EventStore, effect: Effect): Promise<unknown> {
  const { invocation, eventKey, held } = store;
  const { state, queue, telemetry } = invocation.worker;
  switch (effect.kind) {
    case 'save':
      if (effect.claims) await claim(store);
      return store.item.save(effect.record);
    case 'store':
      return storePending(store, effect);
    case 'keep': {
      const payload = effect.payload ?? (await held.payloadOf(effect.entry));
      return payload && held.carry(effect.entry.position, payload);
    }
    case 'copy': {
      const payload = 'job' in effect.of ? effect.of : await held.payloadOf(effect.of);
      return payload && queueCopies(invocation, store.groupId, payload, effect);
    }
    case 'tellGroup': {
      const payload = await held.payloadOf(effect.entry);
      return payload && queue.send(encodeMemberChange(memberChangeOf(store, effect, payload)));
    }
    case 'keepForReminders':
      return keepFiring(state, eventKey, effect.firing);
    case 'moveTimer': {
      const lanes = new LaneItems(state, store.destinationId);
      if (effect.to) store.wakeFor.add('changed');
      return allEnded([effect.to && lanes.put(effect.to), effect.from && lanes.delete(effect.from)]);
    }
    case 'list':
      store.listing = listAlert(invocation.worker, effect.update);
      // Whoever takes the message awaits it.
      return void store.listing.catch(() => undefined);
    case 'countPing': {
      const { entry, at } = effect;
      // A count is not worth holding up its event for another try.
      return new Listings(state)
        .addPing({ at, alertKey: alertKeysOf(entry)[0] }, entry.id)
        .catch((error: unknown) => reportInternalError(telemetry, error));
    }
    case 'sendTurn':
      return queue.send(encodeTurn(effect.turn, effect.groupId));
    case 'succeeded':
      return (await store.health.succeeded(effect.success)) && store.wakeFor.add('recovered');
    case 'recordRequest':
      store.wakeFor.add('recovered');
      return store.health.record(
        `${eventKey} ${effect.attempted.at}`,
        effect.attempted.outcome,
        effect.attempted,
      );
    case 'dropParked':
      return held.parked.delete(eventKey, effect.position);
    case 'discardParked':
      if (await held.parked.sweep(eventKey, effect.through, Date.now() + DISCARD_SWEEP_MS)) return undefined;
      throw new AlertpostError(
        'unavailable',
        'There was no time to discard all that is parked. The rest follows',
      );
    case 'withdrawFeedback':
      return allEnded(
        effect.alertKeys.map((key) => invocation.feedback(key).withdraw(eventKey, effect.notificationIds)),
      );
    case 'reportDropped':
      return reportDropped(telemetry, effect.notification, effect.why);
    case 'reportRouted': {
      const payload = await held.payloadOf(effect.entry);
      return payload && reportRouted(telemetry, { id: effect.entry.id, job: payload.job }, effect.targets);
    }
  }
}

/** Keeps digests from the stored list until it is stored again. It throws `Busy` if one was first. */
export async function claim({ invocation, destinationId, held }: EventStore): Promise<void> {
  if (!held.isLoaded) return;
  const { value } = await invocation.destination(destinationId, false);
  if (value && isChat(value.definition)) await held.claim(OWN_WORKER);
}

async function storePending(store: EventStore, effect: Effect & { kind: 'store' }): Promise<void> {
  const { invocation, destinationId, groupId, held } = store;
  const { pending } = effect.held;
  await allEnded([held.putJobs(pending), ...effect.failures.map((failure) => storeFailure(store, failure))]);
  const destination =
    pending.length > 0 ? (await invocation.destination(destinationId, true)).value : undefined;
  const lanes = laneEntriesOf(
    store,
    pending,
    fallbackDeadline(effect.held, destination?.definition),
    store.settings,
  );
  const list = { entries: [...pending], groupId, generation: store.generation ?? destination?.generation };
  if (await held.save(list, lanes)) store.wakeFor.add('changed');
  reportEndings(invocation.worker.telemetry, effect, held.latestPayload?.job.alertId);
}

/** Tells the alert and the destination, and stores a parked notification where operators look for it. */
async function storeFailure(store: EventStore, record: FailureRecord): Promise<void> {
  const { after, at, attempt } = record;
  const failure = failureOf(after);
  await allEnded([
    failure && tellAlert(store, after, failure, at),
    attempt && store.health.failed(attempt),
    park(store, record),
  ]);
}

/** A former address's trouble is none of the alert's, which its destination has been told of. */
export async function tellAlert(
  store: EventStore,
  entry: Entry,
  failure: Failure,
  at: number,
): Promise<void> {
  const { invocation, destinationId, eventKey } = store;
  if (isFormerId(destinationId)) return;
  const report = { notificationId: entry.id, destinationId, at, failure };
  await allEnded(
    alertKeysOf(entry).map((key) => invocation.feedback(key).open(eventKey, report, expiryOf(entry))),
  );
}

async function park(
  { eventKey, held, health }: EventStore,
  { before, after, at }: FailureRecord,
): Promise<void> {
  const { status, position, incident, attempts, parkedAt = at } = after;
  const payload = status.kind === 'parked' && (await held.payloadOf(before));
  if (!payload) return;
  const { reason, failure, revision } = status;
  const parked: Parked = { ...payload, position, incident, reason, failure, attempts, parkedAt, revision };
  await allEnded([
    held.parked.put(eventKey, parked),
    before.status.kind !== 'parked' && health.parked(parked, at),
  ]);
}
