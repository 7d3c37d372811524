import * as z from 'zod';
import { jobSchema } from '../api/job.js';
import { senderGroupSchema } from './member.js';

export const alertUpdateSchema = z.object({
  sourceId: z.string(),
  job: jobSchema,
  /** When this state began, by the source's own clock. */
  time: z.number(),
  /** When the sender said so, by ours. */
  receivedAt: z.number(),
  /** The source sends the same firing again and again. After this long it is a reminder. */
  repeatAfterSeconds: z.number().optional(),
  senderGroup: senderGroupSchema.optional(),
  /** The source also sends an `OK` that follows no firing. */
  needsFiring: z.literal(true).optional(),
});

/** One state of an alert, as a source told it. It may be old, or known already. */
export type AlertUpdate = z.output<typeof alertUpdateSchema>;
