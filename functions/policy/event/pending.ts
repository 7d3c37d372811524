import type { EventRecord } from '../../contract/items/event-record.js';
import type { Hold } from '../../contract/items/hold.js';
import type { Place, Recipient } from '../../contract/items/incident.js';
import { wayOf } from '../../contract/messages/ids.js';
import { type Entry, isOnHold, isWaiting, waitOf } from './notification.js';
import { bySeverity, isRepeat, LOWEST_RANK, type News } from './rank.js';
import { rowOf, waysOf } from './rows.js';

// Which of an event's pending notifications are still to be sent, and which give way to others.

const MAX_WAITING = 10;

/** The sequence number of an overdue resolve, whose delivery must not count as that of the message that brought it on. */
export const OVERDUE = '-1';

/** The list is in order, and may still have entries that have just ended. */
export interface Held {
  record: EventRecord;
  pending: readonly Entry[];
}

/** What may yet be sent without being asked for: all that wait, and a parked one that nothing has followed. */
export function liveEntries({ record, pending }: Held): Entry[] {
  return pending.filter(
    (entry) => isWaiting(entry) || (entry.status.kind === 'parked' && entry.position >= record.last),
  );
}

/** The firings that might go out by themselves, and so may be put on hold. */
export function liveFirings(held: Held): Entry[] {
  return liveEntries(held).filter((entry) => entry.state === 'ALERT' && waitOf(entry)?.awaits !== 'operator');
}

/** The ways that have brought a notification, and those by which its event still fires. */
export function waysBringing(record: EventRecord, { id, way = wayOf(record) }: Entry): string[] {
  const { incident, recent } = record;
  const row = rowOf(recent, id);
  const firing = incident.state === 'firing' ? Object.keys(incident.ways) : [];
  return [...new Set([way, ...(row ? waysOf(record, row) : []), ...firing])];
}

/** A firing on hold gives way to what follows it. But an event is held only if all its ways are, and no lesser one stands for it. */
export function fateOnHold(held: Held, firing: Entry): 'held' | 'dropped' | 'sent' {
  const later = liveEntries(held).filter(({ position }) => position > firing.position);
  if (later.length === 0) return 'held';
  const { incident } = held.record;
  const isOver = incident.state !== 'firing' || !((firing.way ?? wayOf(held.record)) in incident.ways);
  const standsForIt = (entry: Entry): boolean =>
    entry.state !== 'ALERT' ||
    entry.way === firing.way ||
    (!isOnHold(entry) && bySeverity(entry, firing) <= 0);
  if (isOver || later.some(standsForIt)) return 'dropped';
  return later.every(isOnHold) ? 'held' : 'sent';
}

/** What the receiver will have heard last when a notification's turn comes, after those `ahead` of it. */
export function heardBefore(
  { incident: { owed }, recent }: EventRecord,
  ahead: readonly Entry[],
  { incident }: Pick<Entry, 'incident'>,
): News | undefined {
  const before = ahead.at(-1);
  if (before) return before.incident === incident ? before : undefined;
  for (const one of owed.toReversed())
    if (one.kind === 'address' && one.incident === incident && one.severity)
      return { state: 'ALERT', severity: one.severity };
  const isOver =
    owed.length === 0 && recent.findLast(({ outcome }) => outcome === 'delivered')?.state === 'OK';
  return isOver ? { state: 'OK', severity: 'critical' } : undefined;
}

/** Those at the end of the list that give way to a newcomer. A firing stands only for those of its own way, since it may be put on hold. */
export function givingWay(record: EventRecord, ahead: readonly Entry[], news: Entry): Entry[] {
  const givesWay = (entry: Entry, index: number): boolean => {
    if (entry.teamId !== news.teamId) return false;
    if (entry.state === news.state)
      return news.state !== 'ALERT' || (entry.way === news.way && bySeverity(news, entry) <= 0);
    // An alert group's repeat may name new members.
    if (entry.pingedAt !== undefined && entry.rank < LOWEST_RANK) return false;
    return news.state === 'OK' && isRepeat(entry, heardBefore(record, ahead.slice(0, index), entry));
  };
  return ahead.slice(ahead.findLastIndex((entry, index) => !givesWay(entry, index)) + 1);
}

/** Past ten, the oldest firing and its resolve go together. The heir is the one that follows them. */
export function surplus(pending: readonly Entry[]): { dropped: Entry[]; heir?: Entry } {
  const waiting = pending.filter(isWaiting);
  if (waiting.length <= MAX_WAITING) return { dropped: [] };
  const firing = waiting.findIndex(({ state }) => state === 'ALERT');
  const resolve = waiting.findIndex(({ state }, index) => index > firing && state === 'OK');
  const isWhole = firing >= 0 && resolve >= 0 && resolve < waiting.length - 1;
  const [start, end] = isWhole ? [firing, resolve + 1] : [0, 1];
  return { dropped: waiting.slice(start, end), heir: waiting[end] };
}

/** The resolves that have failed, and that a new firing would wait behind. A pause holds both, and is no failure. */
export function failedResolves(held: Held): Entry[] {
  const firing = liveFirings(held).findLast((entry) => !isOnHold(entry));
  return held.pending.filter(
    ({ state, status, position, teamId }) =>
      state === 'OK' &&
      teamId === firing?.teamId &&
      status.kind === 'retrying' &&
      status.awaits !== 'pace' &&
      position < (firing?.position ?? 0),
  );
}

/** An overdue resolve shares the hold of its new firing while another way may still be firing, since no page would follow it. */
export function holdOfOverdue(held: Held, resolve: Entry): Hold | undefined {
  const { record } = held;
  const firing = liveEntries(held).find(({ position }) => position > resolve.position);
  if (firing?.status.kind !== 'onHold' || record.incident.state !== 'firing') return undefined;
  const row = rowOf(record.recent, firing.id);
  const haveCaughtUp =
    row && Object.keys(record.incident.ways).every((way) => waysOf(record, row).includes(way));
  return haveCaughtUp ? undefined : firing.status.hold;
}

/** Each resolve that another follows at once, with that one, once a hold has dropped the firing between them. */
export function doubledResolves(held: Held): [Entry, Entry][] {
  return liveEntries(held).flatMap((entry, index, live): [Entry, Entry][] => {
    const next = live[index + 1];
    return entry.state === 'OK' && next?.state === 'OK' && entry.teamId === next.teamId
      ? [[entry, next]]
      : [];
  });
}

/** The resolves that would tell only former addresses anything, once a hold has dropped their firing. */
export function needlessResolves(held: Held, present?: Place): Entry[] {
  const firing = liveFirings(held).find((entry) => !isOnHold(entry));
  const isNeedless = ({ state, position }: Entry): boolean =>
    state === 'OK' && position < (firing?.position ?? Infinity);
  const isFormer = (one: Recipient): boolean =>
    one.kind === 'address' && one.resolved !== undefined && one.address !== (present ?? one).address;
  return held.record.incident.owed.every(isFormer) ? liveEntries(held).filter(isNeedless) : [];
}
