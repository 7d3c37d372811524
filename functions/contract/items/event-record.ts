import * as z from 'zod';
import { jsonBytes } from '../../util/text.js';
import { failureSchema, PARK_REASONS } from '../api/failure.js';
import { jobSchema, STATES, type State } from '../api/job.js';
import { wayOf } from '../messages/ids.js';
import { envelopeSchema } from '../messages/message.js';
import { incidentSchema } from './incident.js';

const ROW_OUTCOMES = ['delivered', 'waiting', 'superseded', ...PARK_REASONS] as const;

/** Who took a notification, where that was no receiver: a route, the service `none`, or an alert group. */
const TAKERS = ['route', 'nobody', 'group'] as const;
const STORED_OUTCOMES = [...ROW_OUTCOMES, ...TAKERS];

const notesSchema = z.object({
  /** Its latest failure, and the receiver's own reason for that. */
  lastErrorMessage: z.string().optional(),
  lastErrorDetail: z.string().optional(),
  /** How often it was dispatched again. */
  duplicates: z.number().optional(),
  discarded: z.literal(true).optional(),
  /** The receiver refused its usual form, and took the plain one. */
  plain: z.literal(true).optional(),
  digestId: z.string().optional(),
  /** No sender has brought it: it is our own reminder. */
  reminder: z.literal(true).optional(),
  /** The ways that have brought it, unless that is the record's own alone. */
  ways: z.array(z.string()).optional(),
  /** On a fallback's copy of a route's copy: that route's way. */
  origin: z.string().optional(),
  /** How often its idempotency key has changed, by address. The empty one stands for all. */
  keyVersions: z.record(z.string(), z.number()).optional(),
});

/** What is remembered of one notification. */
export interface Row {
  id: string;
  state: State;
  outcome: (typeof ROW_OUTCOMES)[number];
  /** On a `delivered` one that no receiver took. */
  takenBy?: (typeof TAKERS)[number];
  attempts: number;
  dispatchedAt: number;
  /** When it last changed. */
  at: number;
  incident: number;
  title?: string;
  notes?: z.output<typeof notesSchema>;
}

// A list rather than an object, so that the record of a healthy event stays within one write unit. For the same reason an
// id is in Base64, and a time of dispatch counts from the row before. A title is empty if it is the same as the next.
const number = z.number();
const rowSchema = z.tuple([
  z.string(),
  number,
  number,
  number,
  number,
  number,
  number,
  z.string().nullish(),
  notesSchema.optional(),
]);

type StoredRow = z.output<typeof rowSchema>;

function decodeRows(rows: StoredRow[]): Row[] {
  let dispatchedAt = 0;
  return rows.map(([id, state, outcome, attempts, laterMs, tookMs, incident, , notes], index) => {
    dispatchedAt += laterMs;
    const takenBy = TAKERS[outcome - ROW_OUTCOMES.length];
    return {
      id: Buffer.from(id, 'base64').toString('hex'),
      state: STATES[state] as State,
      outcome: ROW_OUTCOMES[outcome] ?? 'delivered',
      takenBy,
      attempts,
      dispatchedAt,
      at: dispatchedAt + tookMs,
      incident,
      title: rows.find((row, other) => other >= index && row[7] !== '')?.[7] ?? undefined,
      notes,
    };
  });
}

export function encodeRows(rows: readonly Row[]): StoredRow[] {
  return rows.map((one, index) => {
    const { id, state, outcome, takenBy, attempts, dispatchedAt, at, incident, title, notes } = one;
    const row: StoredRow = [
      Buffer.from(id, 'hex').toString('base64'),
      STATES.indexOf(state),
      STORED_OUTCOMES.indexOf(takenBy ?? outcome),
      attempts,
      dispatchedAt - (rows[index - 1]?.dispatchedAt ?? 0),
      at - dispatchedAt,
      incident,
    ];
    if (title !== undefined || notes) row.push(title && title === rows[index + 1]?.title ? '' : title);
    if (notes) row.push(notes);
    return row;
  });
}

/** What is known of one event at one destination, by all its ways. Only the worker that holds its message group writes it. */
const storedSchema = z.object({
  eventId: z.string(),
  destinationId: z.string(),
  /** The way by which it first came, whose message group is the event's. */
  copyOf: z.string().optional(),
  routedBy: z.string().optional(),
  /** It only carries another record's resolves to a former address or an earlier message. */
  closes: z.literal(true).optional(),
  /** The alert and the `group` that its latest job named. */
  alertKey: z.string().optional(),
  group: z.string().optional(),
  incident: incidentSchema,
  recent: z.array(rowSchema).transform(decodeRows),
  /** The position and the id of its latest notification. */
  last: z.number(),
  lastId: z.string().optional(),
  /** The position that each way has reached in its own order. */
  reached: z.record(z.string(), z.number()).optional(),
  /** The positions up to which all has been delivered, dropped by an operator or a hold, and offered to the fallback. */
  delivered: z.number().optional(),
  discarded: z.number().optional(),
  copied: z.number().optional(),
  /** The latest notification that was passed on, and to which of a route's targets. */
  passed: z.object({ position: z.number(), to: z.array(z.string()) }).optional(),
  /** The latest targets and fallbacks that have been sent a copy, to be found when they are owed nothing more. */
  copiedTo: z.array(z.string()).optional(),
  /** The key of the alert group that took its latest firing. */
  groupKey: z.string().optional(),
  /** While it has reminders: when people last saw it, how the id of the firing that is kept for them begins, and its lane entry's key. */
  reminder: z.object({ seenAt: z.number(), id: z.string(), timer: z.string().optional() }).optional(),
  /** Each firing that an address is owed the end of went out with `sendResolved: false`. */
  isQuiet: z.literal(true).optional(),
  /** What the list of alerts was last told of it: a hash of a firing, or nothing for a resolve; and how that notification's id begins. */
  listed: z.tuple([z.string(), z.string()]).optional(),
  /** The first firing of an incident that was taken here or by its group, which outlasts its row: that incident, its dispatch, and how long it took. */
  told: z.tuple([number, number, number]).optional(),
  /** SQS's sequence number of the latest message that was dealt with. */
  sequence: z.string(),
  /** Present while feedback, a pending list or parked items may exist. It lists the alerts that hold the feedback. */
  trouble: z.array(z.string()).optional(),
  /** The attempts at a notification that began and have no outcome on record. */
  started: z.object({ id: z.string(), count: z.number() }).optional(),
});

/** What a healthy event's record would say twice is left out of it. */
export const eventRecordSchema = storedSchema.transform((stored) => {
  const {
    last,
    lastId = stored.recent.at(-1)?.id ?? '',
    reached = { [wayOf(stored)]: last },
    delivered = last,
  } = stored;
  return Object.assign(stored, { lastId, reached, delivered });
});

export type EventRecord = z.output<typeof eventRecordSchema>;

/** What the item's other attributes leave of one write unit. */
const ONE_UNIT_BYTES = 900;

/** A record as it is stored. Older titles give way where they would cost a healthy event a second write unit. */
export function encodeRecord(record: EventRecord): z.input<typeof eventRecordSchema> {
  const { last, lastId, reached, delivered, recent } = record;
  const stored = {
    ...record,
    recent: encodeRows(recent),
    lastId: lastId === recent.at(-1)?.id ? undefined : lastId,
    reached: Object.keys(reached).length === 1 && reached[wayOf(record)] === last ? undefined : reached,
    delivered: delivered === last ? undefined : delivered,
  };
  const older = record.trouble ? [] : stored.recent.slice(0, -1).filter((row) => row[7]);
  for (const row of older) {
    if (jsonBytes(stored) <= ONE_UNIT_BYTES) break;
    if (row[8]) row[7] = null;
    else row.pop();
  }
  return stored;
}

export const payloadSchema = z.object({ job: jobSchema, envelope: envelopeSchema });

/** A notification's job and envelope, as they are kept while it is held. */
export type Payload = z.output<typeof payloadSchema>;

export const parkedSchema = payloadSchema.extend({
  position: z.number(),
  incident: z.number(),
  reason: z.enum(PARK_REASONS),
  failure: failureSchema,
  attempts: z.number(),
  parkedAt: z.number(),
  /** The revision of the destination when this was last refused. */
  revision: z.string().optional(),
});

export type Parked = z.output<typeof parkedSchema>;
