import type { Settings } from '../../contract/api/settings.js';
import type { LaneEntry } from '../../contract/items/scheduler.js';
import { hashOf } from '../../contract/messages/ids.js';
import { RETENTION_SECONDS } from '../../contract/stack/resources.js';
import { deadlineOf, lateAt, takesEdits } from '../event/decide.js';
import { type Entry, expiryOf, isInDoubt, isOnHold, isWaiting, waitOf } from '../event/notification.js';
import { OWN_FAULT_RANK, TOP_RANK } from '../event/rank.js';
import { nextLookAt } from '../hold/hold.js';

export type RankedLane =
  /** First attempts, and those that only a pause held back. */
  | 'first'
  /** Those that wait for the destination to work. */
  | 'retry';

export type TimedLane =
  /** Retries that nothing brings forward: those at fault themselves, and those with a `Retry-After`. */
  | 'timed'
  /** Those that wait for a change to the destination, the longest untried first. */
  | 'edit'
  /** Events with a firing that will be late. */
  | 'fallback'
  /** The other events with something waiting, by when it is late or exhausted. */
  | 'deadline';

/** The lane of events that are on hold, as it is stored. They sort by a hash of their cause, their time and their rank. */
export const HELD_PREFIX = 'muted#';

/** Sorts after every character of a key. */
const LAST = '~';

const sortable = (time: number): string =>
  Math.min(Math.ceil(time), 36 ** 9 - 1)
    .toString(36)
    .padStart(9, '0');

export const lanePrefix = (lane: RankedLane | TimedLane): string => `${lane}#`;
export const rankPrefix = (lane: RankedLane, rank: number): string => `${lane}#${rank}#`;

/** The key that follows all the entries of this one's cause. */
export function afterCause({ key }: LaneEntry): string {
  return `${key.split('#', 2).join('#')}#${LAST}`;
}

/** The key that follows all the entries of this one's alert and rank. */
export function afterAlert({ key }: LaneEntry): string {
  return `${key.split('#', 3).join('#')}#${LAST}`;
}

/** Asks for a review at a time, or sooner if its cause is no longer in force. */
export interface Timer {
  at: number;
  cause: string;
}

function heldPrefixOf({ cause, at }: Timer): string {
  return `${HELD_PREFIX}${hashOf(cause).slice(0, 12)}#${sortable(at)}#`;
}

/** A timer stands among the held events. One that is set anew has another key, so that a late turn cannot end it. */
export function timerEntryOf(
  { eventKey, groupId }: Pick<LaneEntry, 'eventKey' | 'groupId'>,
  timer: Timer,
  rank: number,
  now: number,
): LaneEntry {
  const key = `${heldPrefixOf(timer)}${rank}#${eventKey}#${sortable(now)}`;
  const expiresAt = Math.max(timer.at, now) + RETENTION_SECONDS * 1000;
  return { key, eventKey, groupId, alert: eventKey.slice(0, 8), rank, since: now, expiresAt, ...timer };
}

export function isKeyOf(key: string | undefined, timer: Timer): boolean {
  return key?.startsWith(heldPrefixOf(timer)) === true;
}

/** Where the scheduler finds an event that has these live notifications. */
export function laneEntriesOf(
  { eventKey, groupId }: Pick<LaneEntry, 'eventKey' | 'groupId'>,
  entries: readonly Entry[],
  fallbackAt: number,
  settings: Settings,
): LaneEntry[] {
  const [head] = entries;
  if (!head) return [];
  const wait = waitOf(head);
  const alert = (head.alertKey ?? eventKey).slice(0, 8);
  const common = {
    eventKey,
    groupId,
    alert,
    rank: rankOfEvent(head, entries),
    since: head.since,
    expiresAt: expiryOf(head),
  };
  const lanes = entries.flatMap(({ status, rank, since }): LaneEntry[] => {
    if (status.kind !== 'onHold') return [];
    const [{ kind, id, cause }, at] = [status.hold, nextLookAt(status.hold, since)];
    return [
      {
        key: `${heldPrefixOf({ cause, at })}${rank}#${eventKey}`,
        ...common,
        at,
        cause,
        heldBy: { kind, id },
      },
    ];
  });
  if (isOnHold(head)) return lanes;
  const { awaits, triedAt, notBefore, askedUntil, revision } = wait ?? {};
  const toSend = {
    awaits,
    triedAt,
    notBefore,
    askedUntil,
    revision,
    isAlone: head.repeat === 'edit' || head.isAlone,
  };
  const ranked = (lane: RankedLane): LaneEntry => ({
    key: `${rankPrefix(lane, common.rank)}${alert}#${sortable(head.since)}#${eventKey}`,
    ...common,
    ...toSend,
  });
  const timed = (lane: TimedLane, at: number, rest = {}): LaneEntry => ({
    key: `${lanePrefix(lane)}${sortable(at)}#${eventKey}`,
    ...common,
    at,
    ...rest,
  });

  if (!wait || awaits === 'pace') lanes.push(ranked('first'));
  else if (awaits === 'retry') lanes.push(timed('timed', Math.max(notBefore ?? 0, askedUntil ?? 0), toSend));
  else if (awaits === 'destination')
    lanes.push(askedUntil ? timed('timed', askedUntil, toSend) : ranked('retry'));
  // Its time never comes, but probes and an acquittal find it there.
  else if (isInDoubt(wait)) lanes.push(timed('timed', (triedAt ?? 0) + RETENTION_SECONDS * 1000, toSend));
  if (takesEdits(head)) lanes.push(timed('edit', triedAt ?? head.parkedAt ?? 0, toSend));
  if (!isWaiting(head)) return lanes;
  const deadline = Math.min(lateAt(head), deadlineOf(head, settings));
  return [...lanes, fallbackAt < deadline ? timed('fallback', fallbackAt) : timed('deadline', deadline)];
}

function rankOfEvent(head: Entry, entries: readonly Entry[]): number {
  if (waitOf(head)?.awaits === 'retry') return OWN_FAULT_RANK;
  // A critical firing cannot go before those ahead of it have gone.
  return entries.some((entry) => entry.rank === TOP_RANK && !isOnHold(entry)) ? TOP_RANK : head.rank;
}
