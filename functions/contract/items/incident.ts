import * as z from 'zod';
import { jobSchema } from '../api/job.js';
import { SEVERITIES } from '../api/severity.js';

const severity = z.enum(SEVERITIES);

/** A few short values that a receiver gave for a firing, such as its message's id. No secret. */
export const referenceSchema = z.record(z.string(), z.string());

/** The number of the latest incident of which it may have been told. */
const incident = z.number();

const recipientSchema = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('address'),
    /** A hash. The empty one stands for whichever address the destination has. */
    address: z.string(),
    incident,
    /** That of the last firing that it is known to have taken. */
    severity: severity.optional(),
    reference: referenceSchema.optional(),
    /** The latest ping of an alert group, or reminder of a sender, that it has taken. */
    pingedAt: z.number().optional(),
    /** On a former address: the positions of the last and the first resolve that it was sent, and the version of the last one's key. */
    resolved: z.number().optional(),
    firstResolved: z.number().optional(),
    keyVersion: z.number().optional(),
  }),
  z.object({ kind: z.literal('fallback'), id: z.string(), incident }),
  z.object({ kind: z.literal('target'), id: z.string(), incident }),
  /** An alert group, by its key, with the severity of the last firing that it was given. */
  z.object({ kind: z.literal('group'), id: z.string(), incident, severity }),
]);

/** What a resolve shows of its firing. */
export const shownSchema = z.object({
  /** The `startTime` of the first firing. */
  since: z.number(),
  severity: severity.optional(),
  body: z.string().optional(),
  labels: z.record(z.string(), z.string()).optional(),
});

/** An event's incidents are numbered. What is owed outlasts each, until it has been told. */
const common = { number: z.number(), owed: z.array(recipientSchema) };

const open = {
  ...common,
  ...shownSchema.shape,
  /** A hash of its firings' `teamId`. */
  team: z.string().optional(),
  /** A resolve that came by one way while another went on firing. */
  withheld: z.object({ way: z.string(), message: jobSchema.shape.message }).optional(),
};

export const incidentSchema = z.discriminatedUnion('state', [
  z.object({
    state: z.literal('firing'),
    ...open,
    /** The ways by which it fires, each with its sender's number for the incident, or 0. */
    ways: z.record(z.string(), z.number()),
  }),
  /** No way fires, and the resolve has not been delivered. */
  z.object({ state: z.literal('resolving'), ...open }),
  z.object({ state: z.literal('closed'), ...common }),
]);

export type Reference = z.output<typeof referenceSchema>;
export type Recipient = z.output<typeof recipientSchema>;
export type Shown = z.output<typeof shownSchema>;
export type Incident = z.output<typeof incidentSchema>;

export const placeSchema = z.object({
  address: z.string(),
  /** How the receiver keeps an incident open, if it does: by the event's key, or in a message that can be edited. */
  keeps: z.enum(['key', 'message']).optional(),
  tellsNobody: z.literal(true).optional(),
});

/** Where a destination sends. */
export type Place = z.output<typeof placeSchema>;
