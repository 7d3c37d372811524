import type { DestinationRecord } from '../../contract/api/destination.js';
import type { Outcome } from '../../contract/api/failure.js';
import type { Settings } from '../../contract/api/settings.js';
import type { Digest } from '../../contract/items/digest.js';
import type { EventRecord, Parked, Payload } from '../../contract/items/event-record.js';
import type { DestinationHealth } from '../../contract/items/health-record.js';
import type { Hold } from '../../contract/items/hold.js';
import type { Place, Reference } from '../../contract/items/incident.js';
import type { LaneEntry } from '../../contract/items/scheduler.js';
import type { Turn } from '../../contract/messages/control.js';
import type { ListUpdate } from '../../contract/messages/list-update.js';
import type { Grouping } from '../../contract/messages/member.js';
import type { Envelope, Notification } from '../../contract/messages/message.js';
import { shownId } from '../../util/text.js';
import type { Success } from '../destination/health.js';
import type { FailedAttempt } from '../destination/streak.js';
import type { Options } from '../hold/options.js';
import type { SendReason } from './decide.js';
import { NO_INCIDENT } from './incident.js';
import type { Entry } from './notification.js';
import type { Held } from './pending.js';

// What `advance` takes and gives.

/** One event at one destination, in the hands of the worker that holds its message group. */
export interface Event extends Held {
  destinationId: string;
  eventKey: string;
  groupId: string;
  settings: Settings;
  /** What allows the first pending notification an attempt. */
  reason: SendReason;
  /** Until the facts are known: the job in hand has ended the incident and may wait, or has cancelled such a resolve. */
  flap?: 'resolved' | 'firedAgain';
  /** Those that have not been stored yet. */
  failures: readonly FailureRecord[];
}

/** A failed attempt, a parking, or a long wait. */
export interface FailureRecord {
  before: Entry;
  after: Entry;
  at: number;
  attempt?: FailedAttempt;
}

/** How things stand outside the event. */
export interface Facts {
  destination: DestinationRecord['definition'] | undefined;
  revision: string | undefined;
  health: DestinationHealth;
  /** Its present address. It is looked up only while an address is owed, and a secret may be unreadable. */
  place: Place | undefined;
  /** For a resolve at a former address: the record of the event that owes it. */
  owner?: EventRecord;
  /** What holds each pending firing back, if anything does, by position. */
  holds: ReadonlyMap<number, Hold>;
  /** The notify options of each pending notification that may have any, by position. */
  options: ReadonlyMap<number, Options>;
  /** The alert group that those options give each pending firing, by position. */
  groupings: ReadonlyMap<number, Grouping>;
  /** While people know of its incident, and its options ask for reminders. */
  reminding?: Reminding;
}

export interface Reminding {
  /** The event's latest firing. */
  firing: Payload;
  everyMs: number;
  /** That of the options. */
  cause: string;
}

/** How an attempt ended. */
export interface Attempted {
  outcome: Outcome;
  /** Absent if no request could be made. */
  place?: Place;
  reference?: Reference;
  startedAt: number;
  at: number;
  /** The revision of the destination that was used. */
  revision?: string;
  isPlain: boolean;
}

/** What a failure is judged by. `random` sets the jitter of its retry. */
export interface Judging {
  health?: DestinationHealth;
  random: number;
}

export type Input =
  /** The stored pending list has been read. */
  | { kind: 'read'; record: EventRecord; pending: readonly Entry[] }
  | ({ kind: 'digestEnded'; digestId: string; digest: Digest } & Judging)
  /** What is pending was held for a destination that has been deleted since. */
  | { kind: 'destinationDeleted' }
  /** A replay comes with its parked item, if that is still there. */
  | {
      kind: 'job';
      notification: Notification;
      parked?: Parked;
      reason: SendReason;
      destination: Facts['destination'];
    }
  | { kind: 'turn'; turn: Turn }
  /** The message has been received before, when the destination may have had any of these addresses. With `groupKey`, it was for that alert group all along. */
  | { kind: 'cameBack'; places: readonly Place[]; groupKey?: string }
  | ({ kind: 'facts' } & Facts)
  /** An attempt is about to make its first request, and the last one may have killed its worker. */
  | { kind: 'starting'; entry: Entry }
  /** An attempt is taking long. */
  | { kind: 'stillSending'; destination: Facts['destination'] }
  | ({ kind: 'outcome'; entry: Entry; attempted: Attempted } & Judging)
  | { kind: 'closedOld'; entry: Entry; attempted: Attempted }
  /** Where a route's rules send it. Without `targets`, it is a copy, which is not routed again. */
  | { kind: 'matched'; entry: Entry; targets: string[] | undefined; revision: string | undefined }
  /** The pace, a new hold or the function's time allowed no attempt. */
  | { kind: 'postponed'; destination: Facts['destination'] }
  | { kind: 'jobExpired'; entry: Entry }
  | { kind: 'swept' };

/** They are performed in order, and that order is what survives a crash. */
export type Effect =
  /** With `claims`, the pending list is first kept from digests. */
  | { kind: 'save'; record: EventRecord; claims: boolean }
  /** Stores the failures, and then the list with its jobs. `ended` have left it. */
  | { kind: 'store'; held: Held; failures: readonly FailureRecord[]; ended: readonly Entry[] }
  /** Keeps a job, or keeps it anew, to be stored if it has to wait. */
  | { kind: 'keep'; entry: Entry; payload?: Payload }
  /** Queues a notification for other recipients. `untried` may have no record of the event yet. */
  | {
      kind: 'copy';
      of: Entry | Payload;
      to: readonly string[];
      envelope: Partial<Envelope>;
      untried?: readonly string[];
    }
  /** Passes a notification to an alert group. */
  | { kind: 'tellGroup'; entry: Entry; groupKey: string; grouping?: Grouping; hasManyWays?: boolean }
  /** Keeps the firing that reminders repeat or, without one, deletes it. */
  | { kind: 'keepForReminders'; firing?: Payload }
  | { kind: 'moveTimer'; from?: string; to?: LaneEntry }
  /** It is only begun, so that neither the page nor the list waits for the other. Its message stays until it has ended. */
  | { kind: 'list'; update: ListUpdate }
  | { kind: 'countPing'; entry: Entry; at: number }
  | { kind: 'sendTurn'; turn: Turn; groupId: string }
  | { kind: 'succeeded'; success: Success }
  /** Tells the destination's health of a request that was no notification's own attempt. */
  | { kind: 'recordRequest'; attempted: Attempted }
  | { kind: 'dropParked'; position: number }
  | { kind: 'discardParked'; through: number }
  | { kind: 'withdrawFeedback'; alertKeys: readonly string[]; notificationIds: readonly string[] }
  | { kind: 'reportDropped'; notification: Notification; why: 'duplicate' | 'superseded' }
  | { kind: 'reportRouted'; entry: Entry; targets: readonly string[] };

/** What the event needs to know next. The answer is its next input. */
export type Question =
  | { kind: 'facts' }
  /** `closeOld` sends the resolve of the incident before this firing's. */
  | { kind: 'send' | 'closeOld' | 'match'; entry: Entry }
  /** Deletes what a delivery has made obsolete, and closes the feedback of these alerts. */
  | { kind: 'sweep'; through: number; alertKeys?: readonly string[] };

export interface Step {
  event: Event;
  effects: Effect[];
  question?: Question;
}

export function emptyRecord(
  eventId: string,
  destinationId: string,
  { copyOf, routedBy, closes }: Partial<Envelope>,
): EventRecord {
  return {
    eventId: shownId(eventId),
    destinationId,
    copyOf,
    routedBy,
    closes: closes && true,
    incident: NO_INCIDENT,
    recent: [],
    last: 0,
    lastId: '',
    reached: {},
    delivered: 0,
    sequence: '0',
  };
}

/** Whether its item must be kept for as long as an incident may last. */
export function isOpen({ incident }: EventRecord): boolean {
  return incident.state !== 'closed' || incident.owed.length > 0;
}
