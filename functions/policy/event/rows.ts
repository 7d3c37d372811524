import type { EventRecord, Row } from '../../contract/items/event-record.js';
import { wayOf } from '../../contract/messages/ids.js';
import { type Entry, waitOf } from './notification.js';

// An event's latest notifications, by which a duplicate is known, and which `history` shows.

/** As many as fit one write unit. */
const REMEMBERED = 8;
/** While an event is in trouble, and so until its next healthy notification. */
const REMEMBERED_IN_TROUBLE = 32;

export function rowOf(rows: readonly Row[], id: string): Row | undefined {
  return rows.find((row) => row.id === id);
}

/** All of them, if it is too old to have a row. */
export function idsAfter(rows: readonly Row[], id: string): string[] {
  return rows.slice(rows.findIndex((row) => row.id === id) + 1).map((row) => row.id);
}

export function waysOf(record: EventRecord, { notes }: Row): string[] {
  return notes?.ways ?? (notes?.reminder ? [] : [wayOf(record)]);
}

/** Whether a sender has said with it that the alert fires. */
export function isSendersFiring({ state, notes }: Row): boolean {
  return state === 'ALERT' && !notes?.reminder;
}

/** The rows once a notification has gone from one state to the next. It returns them as they are if they need no change. */
export function withChange(
  { recent, trouble, last, lastId }: EventRecord,
  before: Entry,
  after: Entry,
  at: number,
): Row[] {
  const { id, state, status, attempts, dispatchedAt, incident, title, way } = after;
  const old = rowOf(recent, id);
  const outcome = outcomeOf(after);
  const isSettled = old?.outcome === 'delivered' && outcome === 'superseded';
  const isKnown =
    old && (outcome === 'waiting' || before.status.kind === 'parked') && outcome === old.outcome;
  // Or a replay of many would put old rows behind later ones, and push those out.
  const isForgotten = !old && after.parkedAt !== undefined && after.position < last;
  if (!outcome || isSettled || isKnown || isForgotten) return recent;

  const failure = (waitOf(after) ?? waitOf(before))?.failure;
  const notes = {
    ...(way !== undefined && { ways: [way] }),
    ...old?.notes,
    ...(failure && { lastErrorMessage: failure.message, lastErrorDetail: failure.detail }),
    ...(status.kind === 'discarded' && { discarded: true as const }),
    ...(status.kind === 'delivered' && status.isPlain && { plain: true as const }),
    ...(status.kind === 'delivered' && status.digestId && { digestId: status.digestId }),
  };
  const hasNotes = Object.keys(notes).length > 0;
  const row = {
    id,
    state,
    outcome,
    takenBy: status.kind === 'delivered' ? status.takenBy : undefined,
    attempts,
    dispatchedAt,
    at,
    incident,
    title,
    notes: hasNotes ? notes : undefined,
  };
  const rows = old
    ? recent.map((one) => (one === old ? row : one))
    : [...lastOf(recent, (trouble ? REMEMBERED_IN_TROUBLE : REMEMBERED) - 1, lastId), row];
  if (outcome !== 'delivered') return rows;
  const own = rows.indexOf(row);
  return rows.map((one, index) =>
    one.outcome !== 'delivered' && (index < own || after.position === last)
      ? { ...one, outcome: 'superseded' }
      : one,
  );
}

/** Old reminders go first, or a few hours of them would leave nothing of what the sender has said. The latest stays, for its key. */
function lastOf(rows: readonly Row[], most: number, lastId: string): Row[] {
  const others = rows.filter(({ id }) => id !== lastId);
  const reminders = others.filter(({ notes, outcome }) => notes?.reminder && outcome !== 'waiting');
  const dropped = [...new Set([...reminders, ...others])].slice(0, Math.max(0, rows.length - most));
  return rows.filter((row) => !dropped.includes(row));
}

export function withNotes(rows: readonly Row[], id: string, notes: Row['notes']): Row[] {
  return rows.map((row) => (row.id === id ? { ...row, notes: { ...row.notes, ...notes } } : row));
}

/** For the parked notifications that had left the pending list, as a later one had come. */
export function withDiscarded(rows: readonly Row[], through: number): Row[] {
  return rows.map((row) =>
    row.outcome !== 'delivered' && row.outcome !== 'superseded' && row.dispatchedAt * 1000 <= through
      ? { ...row, outcome: 'superseded', notes: { ...row.notes, discarded: true } }
      : row,
  );
}

function outcomeOf({ status }: Entry): Row['outcome'] | undefined {
  switch (status.kind) {
    case 'delivered':
      return 'delivered';
    case 'parked':
      return status.reason;
    case 'superseded':
    case 'discarded':
      return 'superseded';
    case 'expired':
      return undefined;
    default:
      return 'waiting';
  }
}
