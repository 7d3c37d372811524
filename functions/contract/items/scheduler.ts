import * as z from 'zod';
import { PURPOSES } from '../messages/control.js';
import { holdSchema } from './hold.js';
import { waitSchema } from './pending.js';

export const laneEntrySchema = z.object({
  eventKey: z.string(),
  groupId: z.string(),
  /** Entries with the same one share their turns. */
  alert: z.string(),
  rank: z.number(),
  since: z.number(),
  /** In a timed lane: its time. */
  at: z.number().optional(),
  expiresAt: z.number(),
  /** In the lane of held events: those of its hold. */
  cause: z.string().optional(),
  heldBy: holdSchema.pick({ kind: true, id: true }).optional(),
  isAlone: z.literal(true).optional(),
  // The rest is the wait of the event's first notification.
  ...waitSchema.omit({ failure: true, tries: true }).partial().shape,
});

/** A small item whose key sorts it, so that the scheduler reads only the head of each lane. */
export type LaneEntry = z.output<typeof laneEntrySchema> & { key: string };

/** A lane entry as it was read. */
export type Seen = LaneEntry & { itemRevision: string };

const issuedSchema = z.object({
  key: z.string(),
  revision: z.string(),
  purpose: z.enum([...PURPOSES, 'digest']),
  at: z.number(),
  /** How often it has been issued. */
  times: z.number(),
});

/** A turn that is out. It is over once its lane entry has been rewritten or deleted. */
export type Issued = z.output<typeof issuedSchema>;

const probeSchema = z.object({
  /** The start of the outage that it belongs to. */
  since: z.number(),
  /** 1 for that outage's first. */
  round: z.number(),
  at: z.number(),
  /** Its lane entry. The next probe takes the least recently tried of those that follow. */
  key: z.string(),
  revision: z.string().optional(),
});

export type Probe = z.output<typeof probeSchema>;

export const planSchema = z.object({
  /** The alerts that went lately, the latest last. */
  served: z.array(z.string()),
  /** Since when more has been due than could go. */
  behindSince: z.number().optional(),
  /** The turns since the oldest last had one. */
  passedOver: z.number(),
  issued: z.array(issuedSchema),
  /** The latest one. */
  probe: probeSchema.optional(),
  /** For each ranked lane: where the search for other alerts goes on. */
  cursors: z.object({ first: z.string().optional(), retry: z.string().optional() }).optional(),
});

/** What the scheduler remembers of a destination. */
export type Plan = z.output<typeof planSchema>;

export const wakeUpStateSchema = z.object({
  /** How many runs of the scheduler have begun. */
  run: z.number(),
  startedAt: z.number(),
  isRunning: z.boolean(),
  /** When the earliest wake-up that has been sent since that start will come. */
  wakeAt: z.number().optional(),
  /** When the next probe is due, while probes are the scheduler's to time. */
  probeAt: z.number().optional(),
  /** Whether anything may be held that the scheduler could one day send. */
  isHolding: z.boolean(),
});

/** What keeps a destination's scheduler to one series of wake-ups. */
export type WakeUpState = z.output<typeof wakeUpStateSchema>;
