import * as z from 'zod';

/** When we last found that we were late. */
const lateAt = z.number();

export const sweepSchema = z.discriminatedUnion('state', [
  z.object({ state: z.literal('idle'), lateAt }),
  // `timer` is the time of the one timer that counts, which may come before the sweep is due.
  z.object({ state: z.literal('set'), lateAt, dueAt: z.number(), timer: z.number() }),
]);

/** When a source's alerts are next searched for leases that have run out. */
export type Sweep = z.output<typeof sweepSchema>;
