import * as z from 'zod';
import { jobSchema } from '../api/job.js';

export const listUpdateSchema = z.object({
  job: jobSchema,
  /** SQS's, of the job's message. */
  sequence: z.string(),
  sentAt: z.number(),
  dispatchedAt: z.number(),
  /** That of the event's incident at that destination. */
  number: z.number(),
  /** As in its envelope. */
  incident: z.number().optional(),
  endedBecause: z.string().optional(),
});

/** A firing or a resolve as its sender gave it to one destination, for the list of alerts. */
export type ListUpdate = z.output<typeof listUpdateSchema>;
