import * as z from 'zod';
import { jobSchema } from '../api/job.js';

const leaseSchema = z.object({
  /** The latest start that this replica has given. */
  startsAt: z.number(),
  /** When the last resend that was stored reached us, and how long it said that it holds. */
  receivedAt: z.number(),
  lengthMs: z.number(),
  /** No resend that was left out ends later. */
  until: z.number(),
  /** It has been prolonged once for our own lateness. */
  isExcused: z.boolean(),
});

const heardSchema = z.object({
  /** Names the open incident, or the last one. */
  incident: z.number(),
  /** SQS's sequence number of the message that last changed it. */
  sequence: z.string().optional(),
  /** The latest end that each replica has given in a resolve. */
  resolves: z.record(z.string(), z.number()),
});

const leasedSchema = heardSchema.extend({
  /** By replica. */
  leases: z.record(z.string(), leaseSchema),
  /** The last firing that was stored. Once it has been told, it lacks its body. */
  job: jobSchema,
  annotations: z.record(z.string(), z.string()).optional(),
});

/** When the last incident's end reached us, and who was told. */
const end = z.object({ at: z.number(), to: z.array(z.string()) });

export const leasedAlertSchema = z.discriminatedUnion('state', [
  // `since` is by the source's clock. Each in `owed` may have been sent a firing, and no resolve after it.
  leasedSchema.extend({ state: z.literal('firing'), since: z.number(), owed: z.array(z.string()) }),
  // Only doubtful firings have come since its source resolved it.
  leasedSchema.extend({ state: z.literal('doubted'), opensAt: z.number(), end }),
  heardSchema.extend({ state: z.literal('resolved'), end }),
  // By an operator, or because its last lease ran out.
  heardSchema.extend({ state: z.literal('ended'), end }),
]);

export type Lease = z.output<typeof leaseSchema>;
/** The state of an alert from Prometheus. One that is `unheard` has no item. */
export type LeasedAlert = { state: 'unheard' } | z.output<typeof leasedAlertSchema>;
export type Leased<State extends LeasedAlert['state']> = Extract<LeasedAlert, { state: State }>;
