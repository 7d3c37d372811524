import * as z from 'zod';
import { SEVERITIES } from '../api/severity.js';

const severity = z.enum(SEVERITIES);

/** What the lists hold of an incident, so that a filter reads nothing else. */
export const summarySchema = z.object({
  eventId: z.string(),
  alertId: z.string().optional(),
  teamId: z.string().optional(),
  group: z.string().optional(),
  title: z.string(),
  labels: z.record(z.string(), z.string()).optional(),
  severity,
  /** When it began by its sender's clock, and when it reached us. */
  since: z.number(),
  openedAt: z.number(),
});

const end = { resolvedAt: z.number(), resolveTitle: z.string().optional() };

export const endedSchema = summarySchema.extend(end);

/** When it changed, to which severity or to `OK`, and why if we ended it ourselves. */
const changeSchema = z.tuple([z.number(), z.enum([...SEVERITIES, 'OK']), z.string().optional()]);

const incident = {
  ...summarySchema.shape,
  body: z.string(),
  /** The destination whose firing gave its text, its team and its labels. */
  from: z.string(),
  link: z.string().optional(),
  /** The earliest of its firings', which its copies have too. */
  dispatchedAt: z.number(),
  /** Its source's number for it, or 0. */
  incident: z.number(),
  /**
   * The destinations that its sender has named, the latest first, each with its last update's `sequence` and `number`. One
   * without a severity has had its resolve.
   */
  to: z.array(
    z.object({
      id: z.string(),
      teamId: z.string().optional(),
      severity: severity.optional(),
      sequence: z.string(),
      number: z.number(),
    }),
  ),
  /** The latest, also of earlier incidents. */
  changes: z.array(changeSchema),
};

export const listingSchema = z.discriminatedUnion('state', [
  z.object({ state: z.literal('firing'), ...incident }),
  z.object({ state: z.literal('resolved'), ...incident, ...end }),
]);

/** A destination took a new incident, or a higher severity. */
export const pingSchema = z.object({ at: z.number(), alertKey: z.string().optional() });

export type Summary = z.output<typeof summarySchema>;
export type Ended = z.output<typeof endedSchema>;
/** An alert as operators see it: its latest incident, before any route or hold. */
export type Listing = z.output<typeof listingSchema>;
export type Ping = z.output<typeof pingSchema>;
