import * as z from 'zod';
import { memberSchema } from '../api/job.js';
import { SEVERITIES } from '../api/severity.js';
import { holdSchema } from './hold.js';

const severity = z.enum(SEVERITIES);
const labels = z.record(z.string(), z.string());

/** What has happened since its last message that was no edit. */
const newsSchema = z.object({
  /** Those that are new, or more severe than they were. */
  joined: z.number(),
  /** When a member came, or became, more severe than the last message. */
  worseAt: z.number().optional(),
  /** When its first and its latest change came. */
  since: z.number().optional(),
  lastAt: z.number().optional(),
  /** A member was repeated by its evaluator, or in its sender's reminder. */
  repeated: z.enum(['job', 'reminder']).optional(),
  hasResolves: z.boolean().optional(),
});

const namesSchema = z.object({ alertId: z.string().optional(), labels });

const firstSchema = namesSchema.extend({
  eventId: z.string(),
  group: z.string().optional(),
  severity,
  way: z.string(),
  rule: z.string(),
});

const incidentSchema = z.object({
  /** When its earliest member began, and when the first reached it. */
  since: z.number(),
  openedAt: z.number(),
  /** The first member that each rule has brought. The group goes by their options. */
  firsts: z.array(firstSchema),
  /** A member has come by a rule that is not among those, and that may want the resolve. */
  mayOweResolve: z.boolean().optional(),
  /** What all its members have had in common. */
  shared: namesSchema,
  firing: z.number(),
  /** How many have resolved in the present period, and when that began. */
  resolved: z.number(),
  periodSince: z.number(),
  /** When the first change came that no message shows yet. */
  changedAt: z.number().optional(),
  news: newsSchema,
});

const toldSchema = z.object({
  /** That of the last message. */
  severity,
  /** The times of the last message that was no edit, and of the last ping. */
  at: z.number(),
  pingedAt: z.number(),
  /** How many that ping called new. */
  joined: z.number(),
});

/** All that makes a message, but for the members. */
const unsentSchema = z.object({
  /**
   * An `edit` changes only what can be edited, a `repeat` goes as an alert's repeat does, and a `ping` is for people to
   * see. A `late` one is a ping for members that have resolved before anyone heard of them.
   */
  kind: z.enum(['edit', 'repeat', 'ping', 'late', 'resolve']),
  /** These three are the latest ping's, since a message that supersedes that pings in its place. */
  pingedAt: z.number(),
  joined: z.number(),
  round: z.number(),
  severity,
  period: z.number(),
  incident: incidentSchema,
});

const common = {
  teamId: z.string().optional(),
  groupLabels: labels,
  isSenders: z.boolean(),
  /** SQS's sequence number of the latest change that is counted. */
  sequence: z.string(),
  /** The time of its last job. No two have the same. */
  sentAt: z.number(),
  /** Counts its pings. Those that join between two are new in the second. */
  round: z.number(),
  /** Counts the times that it has begun anew to list resolved members. */
  period: z.number(),
  /** The keys of its lane entries. */
  timers: z.array(z.string()),
  /** A message that has been decided on, and may not be in the queue yet. */
  unsent: unsentSchema.optional(),
};

export const groupSchema = z.discriminatedUnion('state', [
  z.object({ state: z.literal('closed'), ...common }),
  /** It has members, and has said nothing yet. */
  z.object({ state: z.literal('gathering'), ...common, incident: incidentSchema }),
  z.object({
    state: z.literal('told'),
    ...common,
    incident: incidentSchema,
    told: toldSchema,
    /** What held all its members when a reminder or a repeat was due. */
    holds: z.array(holdSchema.pick({ cause: true, until: true })).optional(),
  }),
]);

/** An alert group at one destination. Only the worker that holds its members' message group writes it, or them. */
export type Group = z.output<typeof groupSchema>;
export type GroupIncident = z.output<typeof incidentSchema>;
export type First = z.output<typeof firstSchema>;
export type News = z.output<typeof newsSchema>;
export type Unsent = z.output<typeof unsentSchema>;

/** A member as the group's lists have it. */
export const listedMemberSchema = z.object({
  /** With its latest firing. */
  member: memberSchema,
  way: z.string(),
  /** The group's round in which it joined. */
  round: z.number(),
  /** What its resolve said. */
  end: z.object({ title: z.string(), body: z.string(), endTime: z.number() }).optional(),
});

export type ListedMember = z.output<typeof listedMemberSchema>;

const known = {
  /** Those of its latest change, in SQS and in its own event. */
  sequence: z.string(),
  position: z.number(),
};

const joined = {
  ...known,
  listed: listedMemberSchema,
  /** The number of its own event's incident, and when that joined. */
  incident: z.number(),
  joinedAt: z.number(),
  sender: z.object({ key: z.string(), at: z.number() }).optional(),
};

export const membershipSchema = z.discriminatedUnion('state', [
  /** Its resolve has overtaken its firing. */
  z.object({ state: z.literal('unheard'), ...known }),
  z.object({ state: z.literal('firing'), ...joined }),
  z.object({ state: z.enum(['resolved', 'leftOut']), ...joined, period: z.number(), endedAt: z.number() }),
]);

/** What a group knows of one member. */
export type Membership = z.output<typeof membershipSchema>;

export const senderListItemSchema = z.object({
  at: z.number(),
  /** The destinations that its source has sent to. */
  to: z.array(z.string()),
  /** Each sender's latest payload, the latest first, and the firing alerts that it was the last to list. */
  senders: z.array(z.object({ from: z.string(), at: z.number(), firing: z.array(z.string()) })),
  leftOut: z.array(z.string()),
  /** Those that were left out until this payload. */
  listedAgain: z.array(z.string()),
});

/** The `eventId`s that a sender has last listed as firing in one of its groups, and those that it has stopped listing. */
export type SenderListItem = z.output<typeof senderListItemSchema>;
