import * as z from 'zod';
import { memberSchema } from '../api/job.js';

const labels = z.record(z.string(), z.string());

/** A group of Alertmanager or Grafana, and when a payload of it reached us. */
const sender = z.object({ key: z.string(), at: z.number() });

/** The payload of Alertmanager or Grafana that an alert came in. */
export const senderGroupSchema = sender.extend({
  labels,
  /** No alert in it is new or has resolved. */
  isReminder: z.boolean(),
});

export type SenderGroup = z.output<typeof senderGroupSchema>;

const groupingSchema = z.object({
  groupKey: z.string(),
  groupLabels: labels,
  /** It is a sender's own group. */
  isSenders: z.boolean(),
  /** The same for members that have the same options. */
  rule: z.string(),
});

/** The alert group that a new firing is to join. */
export type Grouping = z.output<typeof groupingSchema>;

const common = {
  destinationId: z.string(),
  groupKey: z.string(),
  /** That of the member's own event at the destination. */
  eventKey: z.string(),
};

export const memberChangeSchema = z.discriminatedUnion('kind', [
  /** A firing or a resolve, with its place in its own event. */
  z.object({
    kind: z.literal('notification'),
    ...common,
    member: memberSchema,
    teamId: z.string().optional(),
    way: z.string(),
    position: z.number(),
    incident: z.number(),
    sender: sender.optional(),
    isReminder: z.boolean().optional(),
    /** It came by several ways, and the group may not know the rule of each. */
    hasManyWays: z.boolean().optional(),
    /** On the first firing of an incident. */
    grouping: groupingSchema.optional(),
  }),
  /** Its sender's payload lacks it, or has it again. */
  z.object({ kind: z.enum(['leftOut', 'listedAgain']), ...common, sender }),
]);

/** What an alert group hears of one of its members. */
export type MemberChange = z.output<typeof memberChangeSchema>;

export const senderListSchema = sender.extend({
  /** Tells apart the senders at one source. */
  from: z.string(),
  /** Otherwise it may lack some that still fire. */
  isWhole: z.boolean(),
  /** Where its source sends. */
  to: z.string(),
  /** By `eventId`. */
  firing: z.array(z.string()),
  resolved: z.array(z.string()),
});

/** The alerts of one payload. */
export type SenderList = z.output<typeof senderListSchema>;
