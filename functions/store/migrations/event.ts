import { SEVERITIES } from '../../contract/api/severity.js';
import { type EventRecord, encodeRows, type Row } from '../../contract/items/event-record.js';
import type { Incident, Recipient } from '../../contract/items/incident.js';
import { hashOf, type Via, wayOf } from '../../contract/messages/ids.js';
import type { Notification } from '../../contract/messages/message.js';
import { isOpen } from '../../policy/event/event.js';
import type { Entry } from '../../policy/event/notification.js';
import type { Old } from './old.js';

/** Later than any time, for an incident whose start was not kept. */
const UNKNOWN_START = 8.64e15;
/** How many rows a record kept. With fewer, none had been forgotten. */
const ROWS_KEPT = 8;

/** What it had open becomes incident 0. */
export function migrateRecord(old: Old): unknown {
  const { mark: last, markId: lastId, delivered, waiting, passedTo, fallback } = old;
  const rows = rowsOf(old);
  return {
    ...old,
    last,
    lastId,
    // All but its latest has been offered to an open fallback, and an earlier resolve must not close that.
    copied: fallback?.open ? last - 1 : undefined,
    incident: incidentOf(old, rows),
    recent: encodeRows(rows),
    reached: { [wayOf(old)]: last },
    passed: passedTo && { position: delivered, to: passedTo },
    // Format 1 left a failed notification in the queue, and counted that message as dealt with.
    sequence: waiting ? String(BigInt(old.sequence) - 1n) : old.sequence,
  };
}

function rowsOf({ recent, titles = [], notes = {}, waiting, passedTo }: Old): Row[] {
  const ended = recent.map(
    ([id, state, outcome, attempts, dispatchedAt, tookMs, cause]: Old, index: number) => {
      const place = index - recent.length + titles.length;
      const title = place < 0 ? undefined : titles.slice(place).find(Boolean);
      return { id, state, outcome, attempts, dispatchedAt, at: dispatchedAt + tookMs, cause, title };
    },
  );
  const all = waiting
    ? [...ended.filter(({ id }: Old) => id !== waiting.id), { ...waiting, outcome: 'waiting' }]
    : ended;
  return all.map(({ cause, ...row }: Old) => ({
    ...row,
    takenBy: passedTo && row.outcome === 'delivered' ? 'route' : undefined,
    incident: 0,
    notes: cause ? { lastErrorMessage: cause, ...notes[row.id] } : notes[row.id],
  }));
}

function incidentOf(old: Old, rows: readonly Row[]): Incident {
  const {
    mark,
    markId,
    heard = 0,
    fallback,
    targets = [],
    incident: { since = UNKNOWN_START, memos = {} } = {},
  } = old;
  const news = rows.filter(({ state }) => state !== 'INSUFFICIENT_DATA');
  const isHeard =
    news.findLast(({ state, outcome }) => state === 'OK' || outcome === 'delivered')?.state === 'ALERT';
  const severity = isHeard ? SEVERITIES[heard] : undefined;
  const places: [string, Old][] = Object.entries(memos);
  // Most services had no address.
  if (places.length === 0 && !old.passedTo && (old.mayBeOpen ?? mayHaveHeard(old, news)))
    places.push(['', {}]);
  const owed: Recipient[] = [
    ...places.map(([address, memo]): Recipient => {
      const reference = Object.keys(memo).length > 0 ? memo : undefined;
      return { kind: 'address', address, incident: 0, severity, reference };
    }),
    ...(fallback?.open ? [{ kind: 'fallback', id: fallback.id, incident: 0 }] : []),
    ...targets.map((id: string) => ({ kind: 'target', id, incident: 0 })),
  ];
  // The latest has no row while it waits. It passes for a firing until `withPendingList` knows better.
  const latest = mark > 0 && !rows.some(({ id }) => id === markId) ? 'ALERT' : news.at(-1)?.state;
  const open = { number: 0, owed, since, severity };
  if (latest === 'ALERT') return { state: 'firing', ...open, ways: { [wayOf(old)]: 0 } };
  return owed.length > 0 ? { state: 'resolving', ...open } : { state: 'closed', number: 0, owed };
}

/** False only if the rows show that no firing was tried since the last resolve. */
function mayHaveHeard({ delivered, started }: Old, news: readonly Row[]): boolean {
  const resolve = news.findLastIndex(({ state, outcome }) => state === 'OK' && outcome === 'delivered');
  const isWhole = resolve >= 0 || (delivered === 0 && news.length < ROWS_KEPT);
  // A row did not count the attempts that followed its parking.
  const wasTried = ({ state, attempts, outcome }: Row): boolean =>
    state === 'ALERT' && (attempts > 0 || outcome !== 'superseded');
  return !isWhole || Boolean(started) || news.slice(resolve + 1).some(wasTried);
}

export function migratePendingList({ entries, incarnation, tickets, ...list }: Old): unknown {
  let [incident, isOver] = [0, false];
  const numbered = entries.map((entry: Old) => {
    if (entry.state === 'ALERT' && isOver) incident++;
    isOver = entry.state === 'OK' || (isOver && entry.state !== 'ALERT');
    return { ...entry, incident, status: statusOf(entry.status) };
  });
  return { ...list, entries: numbered, generation: incarnation, lanes: tickets };
}

/** Its lane entry names no cause, so the scheduler has it looked at, and it is then stored anew. */
function statusOf(status: Old): unknown {
  const { kind, muteId: id, until } = status;
  return kind === 'muted'
    ? { kind: 'onHold', hold: { kind: 'mute', id, cause: `mute/${id}`, until } }
    : status;
}

/** Adds to a migrated record what only its pending list knew. A record of format 2 knows all that, and stays as it is. */
export function withPendingList(record: EventRecord, entries: readonly Entry[]): EventRecord {
  const last = entries.findLast(({ state }) => state !== 'INSUFFICIENT_DATA');
  const { incident } = record;
  const isUnknown = last?.id === record.lastId && !record.recent.some(({ id }) => id === last.id);
  if (!last || !isUnknown || incident.state !== 'firing' || incident.number > 0) return record;
  const tried = entries.find(({ state, attempts }) => state === 'ALERT' && attempts > 0);
  const isUnowed = tried && !incident.owed.some(({ kind }) => kind === 'address');
  const owed: Recipient[] = [
    ...incident.owed,
    ...(isUnowed ? [{ kind: 'address', address: '', incident: tried.incident } as const] : []),
  ];
  const { ways, ...rest } = { ...incident, number: last.incident, owed };
  return { ...record, incident: last.state === 'OK' ? { ...rest, state: 'resolving' } : { ...rest, ways } };
}

export const migrateParked = (old: Old): unknown => ({ ...old, incident: 0 });

export const migrateDigest = ({ starts, ...digest }: Old): unknown => ({
  ...digest,
  places: Array(starts).fill({ address: '' }),
});

/** Each way had a record of its own. This is the key of a copy's. */
export function earlierKeyOf({ job, envelope }: Notification): string | undefined {
  if (envelope.closes || job.message.state === 'INSUFFICIENT_DATA') return undefined;
  return earlierKeyAt(job.channel.webhookId, job.eventId, envelope);
}

export function earlierKeyAt(id: string, eventId: string, { copyOf, routedBy }: Via): string | undefined {
  if ((copyOf ?? routedBy) === undefined) return undefined;
  return hashOf(id, eventId, copyOf, ...(routedBy === undefined ? [] : [routedBy]));
}

/** Such a record serves until its incident is closed and nothing of it is held or can come back. */
export function isStillUsed(earlier: EventRecord, { envelope }: Notification): boolean {
  return isOpen(earlier) || earlier.trouble !== undefined || envelope.stamp <= earlier.last;
}
