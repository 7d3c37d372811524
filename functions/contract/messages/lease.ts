import * as z from 'zod';
import { alertUpdateSchema } from './alert-update.js';

const LEASED_EVENT = /^source\/([^/]+)\/prometheus-([\da-f]{24})$/;

/** The source and the fingerprint in the `eventId` of an alert from Prometheus. */
export function leasedEventOf(eventId: string): { sourceId: string; fingerprint: string } | undefined {
  const [, sourceId, fingerprint] = LEASED_EVENT.exec(eventId) ?? [];
  return sourceId && fingerprint ? { sourceId, fingerprint } : undefined;
}

export const leaseUpdateSchema = alertUpdateSchema
  .pick({ sourceId: true, job: true, time: true, receivedAt: true })
  .extend({
    /** A hash of the values of the source's `ignoreLabels`. */
    replica: z.string(),
    /** For a firing, the end of its lease. */
    endsAt: z.number(),
    /** It gave no start, so its `time` is that of its arrival. */
    lacksStart: z.boolean().optional(),
    /** Only from a source whose token may read them back. */
    annotations: z.record(z.string(), z.string()).optional(),
  });

/** What one replica of Prometheus says of one alert. */
export type LeaseUpdate = z.output<typeof leaseUpdateSchema>;

/** When a sweep began, and our last failures before it: a request that we did not take, and a message that was late. */
const sweepTimesSchema = z.object({ at: z.number(), missedAt: z.number(), lateAt: z.number() });

export type SweepTimes = z.output<typeof sweepTimesSchema>;

export const leaseCheckSchema = z.object({ eventId: z.string(), times: sweepTimesSchema });

/** Has an alert judged in its own message group, behind any renewal that is still queued. */
export type LeaseCheck = z.output<typeof leaseCheckSchema>;

export const sweepRequestSchema = z.discriminatedUnion('from', [
  /** An alert needs a sweep by then. */
  z.object({ sourceId: z.string(), from: z.literal('alert'), by: z.number() }),
  z.object({ sourceId: z.string(), from: z.literal('timer'), timer: z.number() }),
  z.object({ sourceId: z.string(), from: z.literal('recover') }),
]);

export type SweepRequest = z.output<typeof sweepRequestSchema>;

export const sweepPartSchema = z.object({
  sourceId: z.string(),
  partition: z.number(),
  /** The sort key to go on after. */
  after: z.string().optional(),
  times: sweepTimesSchema,
});

/** As much of a sweep as one worker does at a time. */
export type SweepPart = z.output<typeof sweepPartSchema>;
