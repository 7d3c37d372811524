import * as z from 'zod';
import { failureSchema } from '../api/failure.js';
import { DISABLE_REASONS, operatorEventSchema } from '../api/operator-events.js';

/** Events wait here, in the write that caused them, until they are published. */
const outbox = z.array(operatorEventSchema);

export const streakSchema = z.object({
  /** The latest failed attempts, each as its id and time. */
  attempts: z.array(z.tuple([z.string(), z.number()])),
  /** How many older ones still count, though their ids were let go. */
  older: z.number(),
  /** The highest threshold that has fired. */
  fired: z.number(),
  expiresAt: z.number(),
  /** When it was last reset. A failure from before then may still be on its way here. */
  resetAt: z.number(),
  outbox,
});

export type Streak = z.output<typeof streakSchema>;

/** Everything about a destination's health that outlives the streak's window. */
export const healthSchema = z.object({
  failing: z
    .object({
      since: z.number(),
      lastAt: z.number(),
      lastError: failureSchema,
      /** Whether operators were told, and so are owed `recovered`. */
      announced: z.boolean(),
    })
    .optional(),
  /** Present from a failure that may be the destination's until an attempt that began after it succeeds. */
  outage: z
    .object({
      since: z.number(),
      lastAt: z.number(),
      /** The end of the wait that the receiver last asked for. */
      askedUntil: z.number().optional(),
      /** Whether `unreachable` has had its turn. */
      isReported: z.boolean(),
    })
    .optional(),
  /** The latest different events that failed in the outage, each as its key and time. */
  inARow: z.array(z.tuple([z.string(), z.number()])),
  /** The events that were blamed and have failed in a row, and the first success of another since. */
  suspicion: z
    .object({
      since: z.number(),
      events: z.array(z.string()),
      workedAt: z.number().optional(),
      /** Some were blamed for a refusal alone, and not because others succeeded. */
      hasRefusals: z.literal(true).optional(),
    })
    .optional(),
  /** Those that were blamed before this are tried again at once. */
  acquittedAt: z.number().optional(),
  /** The long-failing rule's count of failed notifications, with the latest ids. */
  run: z
    .object({ since: z.number(), count: z.number(), ids: z.array(z.string()), raised: z.boolean() })
    .optional(),
  /** The pause after a 429. */
  pause: z.object({ until: z.number(), round: z.number() }).optional(),
  /** The first free slot, the time between slots by the destination's limit, and the rank that took the last. */
  pace: z
    .object({ freeAt: z.number(), limitMs: z.number(), rank: z.number(), revision: z.string().optional() })
    .optional(),
  /** The time between slots that 429s have taught, as it was at the end of the last pause. */
  learned: z.object({ ms: z.number(), since: z.number(), isCautious: z.boolean() }).optional(),
  slowUntil: z.number().optional(),
  manuallyDisabledAt: z.number().optional(),
  autoDisabled: z.object({ reason: z.enum(DISABLE_REASONS), at: z.number() }).optional(),
  /** The latest success that ended failures. */
  succeededAt: z.number(),
  /** When that attempt began. */
  workedAt: z.number().optional(),
  enabledAt: z.number(),
  hourly: z.record(z.string(), z.object({ at: z.number(), heldBack: z.number(), lastId: z.string() })),
  outbox,
});

export type DestinationHealth = z.output<typeof healthSchema>;
