import * as z from 'zod';
import { asciiJson } from '../../util/text.js';
import { selfTestSchema } from './control.js';
import { sweepRequestSchema } from './lease.js';
import type { DelayedMessage } from './outgoing.js';

export const MAX_DELAY_SECONDS = 900;

const wakeUpSchema = z.object({
  destinationId: z.string(),
  /** The last run before it was asked for. Once another has begun it is void. Without one it always counts. */
  run: z.number().optional(),
});

/** Asks for a check of a heartbeat. */
const checkSchema = z.object({ sourceId: z.string(), timer: z.number().optional() });

const timerBodySchema = z.union([
  wakeUpSchema,
  checkSchema,
  z.object({ sweep: sweepRequestSchema }),
  z.object({ exam: selfTestSchema }),
]);

/** The messages on the timer queue. */
export const timerSchema = z.object({ v: z.literal(1) }).and(timerBodySchema);

export type WakeUp = z.output<typeof wakeUpSchema>;

/** A wake-up for later than SQS can delay comes early, and its run asks again. */
export function encodeWakeUp(wakeUp: z.output<typeof timerBodySchema>, afterMs: number): DelayedMessage {
  const delaySeconds = Math.min(MAX_DELAY_SECONDS, Math.max(0, Math.ceil(afterMs / 1000)));
  return { body: asciiJson({ v: 1, ...wakeUp }), delaySeconds };
}
