import type { FailedOutcome, Failure, ParkReason } from '../../contract/api/failure.js';
import type { Settings } from '../../contract/api/settings.js';
import type { Row } from '../../contract/items/event-record.js';
import type { Hold } from '../../contract/items/hold.js';
import type { StoredEntry, Wait } from '../../contract/items/pending.js';
import { alertKeyOf } from '../../contract/messages/ids.js';
import type { Notification } from '../../contract/messages/message.js';
import { RETENTION_SECONDS } from '../../contract/stack/resources.js';
import { shortened } from '../../util/text.js';
import { causeOf } from '../destination/cause.js';
import { askedUntil, scheduledMs } from '../destination/retry.js';
import { bySeverity } from './rank.js';

/** A notification's states: those in which it is stored, and those in which it has ended. */
type Status =
  | StoredEntry['status']
  | Delivered
  /** A later notification of its event stands for it. */
  | { kind: 'superseded' }
  /** An operator has dropped it. */
  | { kind: 'discarded' }
  /** Its 14 days are over. */
  | { kind: 'expired' };

export interface Delivered {
  kind: 'delivered';
  isPlain: boolean;
  digestId?: string;
  takenBy?: Row['takenBy'];
}

export interface Entry extends Omit<StoredEntry, 'status'> {
  status: Status;
}

interface Failed {
  kind: 'failed';
  outcome: FailedOutcome;
  revision?: string;
  /** When the destination's last known success began. */
  workedAt: number;
  isCircuitOpen: boolean;
  random: number;
}

export type Change =
  | Failed
  | Delivered
  /** It was not sent, since its destination is unknown or another team's. */
  | { kind: 'misaddressed'; failure: Failure; revision?: string }
  | { kind: 'destinationDisabled'; revision?: string }
  | { kind: 'destinationDeleted' }
  /** A former address has been tried for long enough. */
  | { kind: 'givenUp' }
  /** A fallback's copy has also come by a way that may fall back. */
  | { kind: 'cameOnItsOwn' }
  | { kind: 'repeats'; as: Entry['repeat'] }
  | { kind: 'waitedLong' }
  | { kind: 'ranOutOfTime' }
  | { kind: 'onHold'; hold: Hold }
  | { kind: 'released' }
  | { kind: 'leftOutOfDigests' | 'digestCrashed' }
  | { kind: 'killedWorkers'; revision?: string }
  | { kind: 'replayed'; since: number; sequence: string }
  /** An earlier firing, or an earlier notification of the same state, has given way to it. */
  | { kind: 'tookOver'; from: Entry }
  | { kind: 'superseded' | 'discarded' | 'expired' };

const DISABLED: Failure = { code: 'disabled', message: 'the destination is disabled' };
const DELETED: Failure = { code: 'unknown_destination', message: 'the destination was deleted' };
const NEVER_TRIED: Failure = { code: 'cooling_down', message: 'its turn did not come within a day' };
const BACKLOGGED: Failure = {
  code: 'throttled',
  message: "it has waited five minutes in the destination's backlog",
};
const KILLS_WORKERS: Failure = {
  code: 'cooling_down',
  message: 'the delivery function died each time that it began to send this',
};

/** A short `Retry-After` replaces the schedule this often. After that it can only lengthen a wait. */
const MAX_SHORTENED_WAITS = 4;
/** A refusal is an answer, so one that is a notification's own fault is seldom worth another attempt. */
const REFUSED_AGAIN_MS = 300_000;
/** A message that is refused this often, each time with another's success between, is itself at fault. */
const REFUSALS_TO_BLAME = 3;
/** Each costs writes at every failure. */
const MAX_MEMBER_KEYS = 100;

export function transition(entry: Entry, change: Change, settings: Settings, now: number): Entry {
  const park = (reason: ParkReason, wait: Omit<Wait, 'tries'>): Entry =>
    parked(entry, reason, { ...wait, tries: 0 }, now);
  switch (change.kind) {
    case 'delivered':
      return { ...entry, attempts: entry.attempts + 1, status: change };
    case 'failed':
      return afterFailure({ ...entry, attempts: entry.attempts + 1 }, change, settings, now);
    case 'misaddressed':
      return park('rejected', {
        awaits: 'edit',
        failure: change.failure,
        triedAt: now,
        revision: change.revision,
      });
    case 'destinationDisabled':
      return park('disabled', { awaits: 'destination', failure: DISABLED, revision: change.revision });
    case 'destinationDeleted':
      return { ...park('rejected', { awaits: 'operator', failure: DELETED }), mayFallBack: false };
    case 'killedWorkers':
      return park('exhausted', {
        awaits: 'edit',
        failure: KILLS_WORKERS,
        triedAt: now,
        revision: change.revision,
      });
    case 'ranOutOfTime': {
      const { awaits = 'pace', failure = NEVER_TRIED, triedAt, notBefore, revision } = waitOf(entry) ?? {};
      const ownTime = awaits === 'retry' ? notBefore : undefined;
      return park('exhausted', { awaits, failure, triedAt, notBefore: ownTime, revision });
    }
    case 'givenUp':
      return park('exhausted', { awaits: 'operator', failure: failureOf(entry) ?? NEVER_TRIED });
    case 'cameOnItsOwn':
      return { ...entry, mayFallBack: true };
    case 'repeats':
      return { ...entry, repeat: change.as };
    case 'waitedLong':
      return { ...entry, status: { kind: 'ready', isLate: true } };
    case 'onHold':
      return { ...entry, since: now, status: change };
    case 'released':
      return { ...entry, since: now, status: { kind: 'ready' } };
    case 'leftOutOfDigests':
      return { ...entry, isAlone: true };
    case 'digestCrashed':
      return { ...entry, isAlone: entry.isAlone ?? entry.wasInCrashedDigest, wasInCrashedDigest: true };
    case 'replayed':
      return {
        ...entry,
        since: change.since,
        sequence: change.sequence,
        mayFallBack: false,
        status: { kind: 'ready' },
      };
    case 'tookOver': {
      const { from } = change;
      const isLike = from.state === entry.state && (entry.state !== 'ALERT' || bySeverity(entry, from) === 0);
      // The time on hold is no lateness of one that the hold does not cover.
      const since = isOnHold(from) && !isLike ? entry.since : Math.min(entry.since, from.since);
      const rank = Math.min(entry.rank, from.rank);
      const { status, isAlone, wasInCrashedDigest } = isLike ? from : entry;
      return { ...entry, rank, since, status, isAlone: entry.isAlone ?? isAlone, wasInCrashedDigest };
    }
    default:
      return { ...entry, status: change };
  }
}

function afterFailure(entry: Entry, failed: Failed, settings: Settings, now: number): Entry {
  const { outcome, revision, random } = failed;
  const { failure } = outcome;
  const cause = causeOf(failure);
  const awaits = awaitedAfter(entry, failed);
  const isParked = entry.status.kind === 'parked' || cause === 'refused' || cause === 'unfit';
  const tries = triesAfter(waitOf(entry), awaits, failed, now);
  const asked = cause === 'down' ? askedUntil(outcome, now, settings.retryForSeconds) : undefined;
  const wait: Wait = { awaits, failure, tries, triedAt: now, askedUntil: asked, revision };

  if (isParked) {
    // The blame may be wrong, so even one at fault is tried again, each time after twice as long.
    const firstMs = cause === 'refused' ? REFUSED_AGAIN_MS : scheduledMs(1, settings);
    const notBefore = awaits === 'retry' ? now + firstMs * 2 ** Math.max(0, tries - 1) : undefined;
    return parked(entry, 'rejected', { ...wait, notBefore }, now);
  }
  const scheduled = now + scheduledMs(tries, settings, random);
  const notBefore =
    asked !== undefined && tries <= MAX_SHORTENED_WAITS ? asked : Math.max(scheduled, asked ?? 0);
  return { ...entry, status: { kind: 'retrying', ...wait, notBefore } };
}

function triesAfter(before: Wait | undefined, awaits: Wait['awaits'], failed: Failed, now: number): number {
  if (before?.awaits !== awaits) return 1;
  if (awaits === 'edit') {
    if (before.revision !== failed.revision) return 1;
    // With no success since the last, a refusal says nothing new about the message.
    return before.tries + (failed.workedAt > (before.triedAt ?? 0) ? 1 : 0);
  }
  // Refusals begin with a far longer wait, so earlier failures must not have doubled it.
  if (causeOf(failed.outcome.failure) === 'refused' && causeOf(before.failure) !== 'refused') return 1;
  // A probe before its time does not advance the schedule of one that is at fault itself.
  return before.tries + (awaits === 'retry' && now < (before.notBefore ?? 0) ? 0 : 1);
}

/** Whether it was refused as a bad message, and the fault may yet prove to be the destination's. */
export function isInDoubt({ awaits, tries }: Wait): boolean {
  return awaits === 'edit' && tries > 0 && tries < REFUSALS_TO_BLAME;
}

function awaitedAfter(entry: Entry, { outcome, workedAt, isCircuitOpen }: Failed): Wait['awaits'] {
  const cause = causeOf(outcome.failure);
  if (cause === 'throttled') return 'pace';
  if (cause === 'unfit') return 'edit';
  const before = waitOf(entry);
  const mayBeOwn = (failure: Failure): boolean => ['down', 'refused'].includes(causeOf(failure));
  if (isCircuitOpen || !before || !mayBeOwn(before.failure) || !mayBeOwn(outcome.failure))
    return 'destination';
  return before.awaits === 'retry' || workedAt > (before.triedAt ?? Infinity) ? 'retry' : 'destination';
}

/** One that is parked already keeps its reason. None waits for a mere pause, or no probe would take it. */
function parked(entry: Entry, reason: ParkReason, wait: Wait, now: number): Entry {
  const { status, parkedAt = now } = entry;
  const awaits = wait.awaits === 'pace' ? 'destination' : wait.awaits;
  return {
    ...entry,
    parkedAt,
    status: { kind: 'parked', reason: status.kind === 'parked' ? status.reason : reason, ...wait, awaits },
  };
}

export function waitOf({ status }: Entry): Wait | undefined {
  return status.kind === 'retrying' || status.kind === 'parked' ? status : undefined;
}

/** Whether it is held and not parked. */
export function isWaiting({ status }: Entry): boolean {
  return status.kind === 'ready' || status.kind === 'retrying' || status.kind === 'onHold';
}

export function isOnHold({ status }: Entry): boolean {
  return status.kind === 'onHold';
}

/** The alerts that hear of its failures. */
export function alertKeysOf({ alertKey, memberKeys = [] }: Entry): string[] {
  return alertKey === undefined ? memberKeys : [alertKey];
}

/** What its alert is to be told, if anything. */
export function failureOf(entry: Entry): Failure | undefined {
  return entry.status.kind === 'ready' && entry.status.isLate ? BACKLOGGED : waitOf(entry)?.failure;
}

/** Longer than anything waits, and then as long as it could be parked. */
const WAITING_KEPT_MS = (RETENTION_SECONDS + 7 * 86_400) * 1000;

export function expiryOf(entry: Entry): number {
  return entry.parkedAt !== undefined && !isWaiting(entry)
    ? entry.parkedAt + RETENTION_SECONDS * 1000
    : entry.since + WAITING_KEPT_MS;
}

/** The first state of one that has just come out of the queue. */
export function accepted(
  {
    id,
    job,
    envelope,
    sequence,
    sentAt,
  }: Pick<Notification, 'id' | 'job' | 'envelope' | 'sequence' | 'sentAt'>,
  place: Pick<Entry, 'position' | 'incident' | 'way' | 'attempts' | 'parkedAt'>,
): Entry {
  const { alertId, teamId, group, message, alertGroup } = job;
  const { stamp, copyOf, replay, closes, senderGroup, isEdit } = envelope;
  const pingedAt = senderGroup?.isReminder ? senderGroup.at : envelope.pingedAt;
  const alertIds = alertId ? undefined : alertGroup?.members.flatMap((member) => member.alertId ?? []);
  return {
    id,
    state: message.state,
    severity: message.severity,
    title: shortened(message.title) || '-',
    group: group && shortened(group),
    alertKey: alertId && alertKeyOf(alertId),
    memberKeys: alertIds && [...new Set(alertIds)].slice(0, MAX_MEMBER_KEYS).map(alertKeyOf),
    // One longer than a destination's can be matches none, however long it is.
    teamId: teamId?.slice(0, 257),
    dispatchedAt: Math.floor(stamp / 1000),
    sequence,
    rank: 0,
    since: sentAt,
    mayFallBack: copyOf === undefined && !replay,
    closes,
    pingedAt,
    isEdit,
    isAlone: closes && true,
    status: { kind: 'ready' },
    ...place,
  };
}
