import * as z from 'zod';
import { failureSchema, PARK_REASONS } from '../api/failure.js';
import { STATES } from '../api/job.js';
import { SEVERITIES } from '../api/severity.js';
import { closesSchema } from '../messages/message.js';
import { holdSchema } from './hold.js';

/** What a notification that has failed can be waiting for. */
const AWAITED = [
  /** The end of a pause that the receiver asked for. */
  'pace',
  /** A success at the destination, a probe, or `notBefore` while the circuit is closed. */
  'destination',
  /** `notBefore` alone: the fault is its own. */
  'retry',
  /** A change to the destination or, while the blame is in doubt, the end of a suspected outage. */
  'edit',
  /** A replay. */
  'operator',
] as const;

export const waitSchema = z.object({
  awaits: z.enum(AWAITED),
  failure: failureSchema,
  /** The failures since it began to wait in this way. */
  tries: z.number(),
  triedAt: z.number().optional(),
  notBefore: z.number().optional(),
  /** From the receiver's `Retry-After`. Not even a probe goes sooner. */
  askedUntil: z.number().optional(),
  /** The revision of the destination that it failed with. */
  revision: z.string().optional(),
});

export type Wait = z.output<typeof waitSchema>;

/** A notification in its event's pending list, without its job. */
export const entrySchema = z.object({
  id: z.string(),
  state: z.enum(STATES),
  severity: z.enum(SEVERITIES),
  position: z.number(),
  /** The number of its incident. */
  incident: z.number(),
  /** The way by which it came, unless that is its record's own. */
  way: z.string().optional(),
  closes: closesSchema.optional(),
  sequence: z.string(),
  rank: z.number(),
  /** For `history`, and so short. */
  title: z.string().optional(),
  group: z.string().optional(),
  alertKey: z.string().optional(),
  /** On an alert group's, if its members are of several alerts: those of the ones that it names. */
  memberKeys: z.array(z.string()).optional(),
  teamId: z.string().optional(),
  dispatchedAt: z.number(),
  /** Its age counts from here. */
  since: z.number(),
  attempts: z.number(),
  /** When it was first parked. Nothing moves this, so nothing extends its 14 days. */
  parkedAt: z.number().optional(),
  /** False for one that has had its chance at the fallback. */
  mayFallBack: z.boolean(),
  /** As in its envelope. A sender's reminder counts as a ping. */
  pingedAt: z.number().optional(),
  isEdit: z.boolean().optional(),
  /** On a repeat that does not go as usual. */
  repeat: z.enum(['reminder', 'edit']).optional(),
  /** It goes in no digest: it is too large, or was in one that failed in a way that it may have caused. */
  isAlone: z.literal(true).optional(),
  /** One by one is slow at a slow pace, so it may join one more digest. */
  wasInCrashedDigest: z.literal(true).optional(),
  status: z.discriminatedUnion('kind', [
    /** Nothing stands against it. It goes when its event and its destination allow. */
    z.object({ kind: z.literal('ready'), isLate: z.literal(true).optional() }),
    /** A firing, the overdue resolve before it, or a resolve with `holdResolveSeconds`, that a rule holds back. Only other such follow it in its list, and it has no deadline. */
    z.object({ kind: z.literal('onHold'), hold: holdSchema }),
    /** It has failed and is being retried. It holds up the rest of its event. */
    waitSchema.extend({ kind: z.literal('retrying') }),
    /** It is set aside for 14 days, and holds up nothing. */
    waitSchema.extend({ kind: z.literal('parked'), reason: z.enum(PARK_REASONS) }),
  ]),
});

export type StoredEntry = z.output<typeof entrySchema>;
