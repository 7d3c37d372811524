import type { ParkReason } from '../contract/api/failure.js';
import type { State } from '../contract/api/job.js';
import type { EventRecord, Row } from '../contract/items/event-record.js';
import type { DestinationHealth } from '../contract/items/health-record.js';
import type { HeldBy } from '../contract/items/hold.js';
import { eventKeyAt, groupEventIdOf, isFormerId, ownerOf } from '../contract/messages/ids.js';
import { stateOf } from '../policy/destination/health.js';
import { retryDueAt } from '../policy/event/decide.js';
import { type Entry, waitOf } from '../policy/event/notification.js';
import { healthItems, wakeUpItem } from '../store/destination/health.js';
import type { Table } from '../store/dynamo/table.js';
import { type KeyedRecord, readEvents } from '../store/event/events.js';
import { PendingItems } from '../store/event/pending.js';

/** One event at one destination, with its latest notifications, oldest first. */
export interface EventHistory {
  eventId: string;
  destinationId: string;
  /** That of its latest job. It and the titles are cut at 100 characters. */
  group?: string;
  /** If its latest came as a fallback's copy: the destination that it stands in for. */
  fallbackFor?: string;
  /** If its latest came by a route: that route. */
  routedBy?: string;
  /** On a route's own entry, where `delivered` means passed on: where it last did so. */
  passedTo?: string[];
  /** The `eventId` of the alert group that its latest firing went to. */
  alertGroup?: string;
  /** On an entry that only carries resolves to an address that the destination has left, or edits a message that still says `FIRING`. */
  closes?: 'former address' | 'earlier message';
  notifications: {
    notificationId: string;
    state: State;
    /** The latest always has it. Older ones have as long as the record stays small. */
    title?: string;
    outcome: 'delivered' | 'superseded' | 'parked' | 'waiting';
    /** Why it is parked. */
    reason?: ParkReason;
    /**
     * On one that is held, and will go when this has come: its `turn`, the end of an `earlier` one of its event,
     * the receiver's `pace`, a working `destination`, its own next `retry`, an
     * `edit` of the destination, a replay by an `operator`, the next message of its alert `group`, or the end of what it is `heldBy`.
     */
    waitingFor?:
      | 'turn'
      | 'earlier'
      | 'pace'
      | 'destination'
      | 'retry'
      | 'edit'
      | 'operator'
      | 'group'
      | HeldBy['kind'];
    heldBy?: HeldBy;
    /** The earliest time of its next attempt, where that is known. */
    nextAttemptAt?: Date;
    attempts: number;
    dispatchedAt: Date;
    updatedAt: Date;
    /** Its latest failure, also when a later attempt succeeded. */
    lastErrorMessage?: string;
    /** The receiver's own reason for that. */
    lastErrorDetail?: string;
    /** How often it was dispatched again, and not sent again. */
    duplicates?: number;
    /** On a `superseded` one that an operator dropped. */
    discarded?: true;
    /** On a `delivered` one that the receiver took only in plain form. */
    plain?: true;
    /** On one that no receiver took: a `route` passed it on, or the service `none` told `nobody`. One that an alert `group` took has the outcome of that group's next message. */
    takenBy?: 'route' | 'nobody' | 'group';
    /** On one that no sender gave, but `remindSeconds` made. */
    reminder?: true;
    /** On a `delivered` one that shared its message. The others of that digest have the same. */
    digestId?: string;
  }[];
}

type Described = EventHistory['notifications'][number];

interface Backlog {
  health: DestinationHealth;
  probeAt?: number;
  lists: Map<string, Entry[]>;
}

/** Adds to each record what its pending list, its destination and its alert group say. */
export async function describeEvents(
  state: Table,
  health: Table,
  events: readonly KeyedRecord[],
): Promise<EventHistory[]> {
  const groupKeyOf = ({ record: { destinationId, groupKey } }: KeyedRecord): string | undefined =>
    groupKey && eventKeyAt(destinationId, groupEventIdOf(groupKey));
  const keys = [...new Set(events.flatMap((event) => groupKeyOf(event) ?? []))];
  const groups = (await readEvents(state, keys)).flatMap((record, index) =>
    record ? { eventKey: keys[index] ?? '', record: withFirstRow(record) } : [],
  );
  const all = await describeRecords(state, health, [...events, ...groups]);
  const ofGroups = new Map(groups.map(({ eventKey }, index) => [eventKey, all[events.length + index]]));
  return events.map((event, index) =>
    inGroup(all[index] as EventHistory, event.record, ofGroups.get(groupKeyOf(event) ?? '')),
  );
}

/** With a row, which has no id, for the first firing that was taken, if its own has been forgotten. */
export function withFirstRow(record: EventRecord): EventRecord {
  const { told, recent, groupKey } = record;
  if (!told) return record;
  const [incident, dispatchedAt, tookMs] = told;
  const at = dispatchedAt + tookMs;
  if (recent.some((row) => row.outcome === 'delivered' && row.at === at)) return record;
  const takenBy = groupKey === undefined ? undefined : 'group';
  const row: Row = {
    id: '',
    state: 'ALERT',
    outcome: 'delivered',
    takenBy,
    attempts: 1,
    dispatchedAt,
    at,
    incident,
  };
  return { ...record, recent: [row, ...recent] };
}

/** A repeat or a resolve need not be followed by any message, but a new member is. */
function inGroup(history: EventHistory, { groupKey, told }: EventRecord, group?: EventHistory): EventHistory {
  if (groupKey === undefined) return history;
  const notifications = history.notifications.map((own): Described => {
    if (own.takenBy !== 'group') return own;
    const next = group?.notifications.find(
      ({ dispatchedAt, outcome, discarded }) =>
        dispatchedAt >= own.updatedAt && (outcome !== 'superseded' || discarded),
    );
    const { notificationId, state, title, dispatchedAt, takenBy } = own;
    if (next) return { ...next, notificationId, state, title, dispatchedAt, takenBy };
    return +dispatchedAt === told?.[1]
      ? { ...own, outcome: 'waiting', waitingFor: 'group', attempts: 0 }
      : own;
  });
  return { ...history, alertGroup: groupEventIdOf(groupKey), notifications };
}

async function describeRecords(
  state: Table,
  health: Table,
  events: readonly KeyedRecord[],
): Promise<EventHistory[]> {
  const troubled = events.filter(({ record }) => record.trouble);
  const backlogs = new Map<string, Backlog>();
  for (const id of new Set(troubled.map(({ record }) => record.destinationId))) {
    const keys = troubled.filter(({ record }) => record.destinationId === id).map(({ eventKey }) => eventKey);
    const [lists, current, { probeAt }] = await Promise.all([
      new PendingItems(state, id).getMany(keys),
      healthItems(health, id).health.current(),
      wakeUpItem(health, id).current(),
    ]);
    backlogs.set(id, {
      health: current,
      probeAt,
      lists: new Map(keys.map((key, index) => [key, lists[index]?.entries ?? []])),
    });
  }
  return events.map(({ record, eventKey }) =>
    describeEvent(record, eventKey, backlogs.get(record.destinationId)),
  );
}

function describeEvent(record: EventRecord, eventKey: string, backlog: Backlog | undefined): EventHistory {
  const { eventId, destinationId, group, closes, passed, recent, delivered } = record;
  const pending = (backlog?.lists.get(eventKey) ?? []).filter(({ position }) => position > delivered);
  const byId = new Map(recent.map((row) => [row.id, describeRow(row)]));
  // The pending list knows more of a notification than the record does.
  for (const [index, entry] of pending.entries()) {
    const { duplicates } = byId.get(entry.id) ?? {};
    if (backlog)
      byId.set(entry.id, { ...describeHeld(entry, index === 0, backlog), ...(duplicates && { duplicates }) });
  }
  const ways = recent.at(-1)?.notes?.ways;
  const named = (kind: string): string | undefined =>
    ways?.find((way) => way.startsWith(kind))?.slice(kind.length);
  return {
    eventId,
    destinationId: ownerOf(destinationId),
    group,
    fallbackFor: ways ? named('fallback:') : record.copyOf,
    routedBy: ways ? named('route:') : record.routedBy,
    passedTo: passed?.to,
    ...(closes && { closes: isFormerId(destinationId) ? 'former address' : 'earlier message' }),
    notifications: [...byId.values()].sort((a, b) => a.dispatchedAt.getTime() - b.dispatchedAt.getTime()),
  };
}

function describeRow({
  id,
  state,
  outcome,
  takenBy,
  attempts,
  dispatchedAt,
  at,
  title,
  notes: { ways, origin: _, keyVersions: __, ...notes } = {},
}: Row): Described {
  return {
    notificationId: id,
    state,
    title,
    ...(outcome === 'delivered' || outcome === 'superseded' || outcome === 'waiting'
      ? { outcome }
      : { outcome: 'parked', reason: outcome, waitingFor: 'operator' }),
    attempts,
    dispatchedAt: new Date(dispatchedAt),
    updatedAt: new Date(at),
    ...(takenBy && { takenBy }),
    ...notes,
  };
}

function describeHeld(entry: Entry, isHead: boolean, backlog: Backlog): Described {
  const { id, state, title, status, attempts, dispatchedAt, since, parkedAt } = entry;
  const wait = waitOf(entry);
  const { waitingFor, at = Infinity } =
    isHead || status.kind === 'onHold' ? nextStep(entry, backlog) : ({ waitingFor: 'earlier' } as const);
  return {
    notificationId: id,
    state,
    title,
    ...(status.kind === 'parked' ? { outcome: 'parked', reason: status.reason } : { outcome: 'waiting' }),
    waitingFor,
    ...(status.kind === 'onHold' && { heldBy: { kind: status.hold.kind, id: status.hold.id } }),
    ...(at < Infinity && { nextAttemptAt: new Date(Math.max(at, Date.now())) }),
    attempts,
    dispatchedAt: new Date(dispatchedAt),
    updatedAt: new Date(Math.max(dispatchedAt, since, parkedAt ?? 0, wait?.triedAt ?? 0)),
    lastErrorMessage: wait?.failure.message,
    lastErrorDetail: wait?.failure.detail,
  };
}

function nextStep(
  head: Entry,
  { health, probeAt = Infinity }: Backlog,
): { waitingFor: Described['waitingFor']; at?: number } {
  const wait = waitOf(head);
  const state = stateOf(health, Date.now());
  if (head.status.kind === 'onHold') return { waitingFor: head.status.hold.kind, at: head.status.hold.until };
  if (wait?.awaits === 'edit' || wait?.awaits === 'operator') return { waitingFor: wait.awaits };
  if (state.kind === 'disabled')
    return { waitingFor: 'destination', at: state.isManual ? undefined : probeAt };
  if (state.kind === 'paused') return { waitingFor: 'pace', at: state.until };
  if (!wait || wait.awaits === 'pace') return { waitingFor: health.pace ? 'pace' : 'turn' };
  const at = Math.min(retryDueAt(wait, health), health.outage ? probeAt : Infinity);
  return { waitingFor: wait.awaits, at: Math.max(at, wait.askedUntil ?? 0) };
}
