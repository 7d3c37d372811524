import * as z from 'zod';
import type { DelayedMessage } from './outgoing.js';
import { asciiJson } from './text.js';

const MAX_DELAY_SECONDS = 900;

export const wakeUpSchema = z.object({
  v: z.literal(1),
  destinationId: z.string(),
  /** The last run before it was asked for. Once another has begun it is void. Without one it always counts. */
  run: z.number().optional(),
});

/** A message on the timer queue. */
export type WakeUp = Omit<z.output<typeof wakeUpSchema>, 'v'>;

/** A wake-up for later than SQS can delay comes early, and its run asks again. */
export function encodeWakeUp(wakeUp: WakeUp, afterMs: number): DelayedMessage {
  const delaySeconds = Math.min(MAX_DELAY_SECONDS, Math.max(0, Math.ceil(afterMs / 1000)));
  return { body: asciiJson({ v: 1, ...wakeUp }), delaySeconds };
}
