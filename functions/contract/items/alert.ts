import * as z from 'zod';

const heardSchema = z.object({
  /** Names the open incident, or the last one. */
  incident: z.number(),
  /** The latest time that the source has given for this state. */
  time: z.number(),
  startTime: z.number(),
  /** When the last firing that was passed on, or the last resolve, reached us. */
  receivedAt: z.number(),
  /** The last job that was passed on, and the `endTime` that it got if its own would have made it a duplicate. */
  sent: z.object({ id: z.string(), to: z.array(z.string()), endTime: z.number().optional() }),
});

const resolvedSchema = heardSchema.extend({ state: z.literal('resolved') });

const firingSchema = heardSchema.extend({
  state: z.literal('firing'),
  /** When the incident began, by the source's clock. */
  since: z.number(),
  /** Each destination that may have been sent a firing, and no resolve after it. */
  owed: z.array(z.string()),
  /** While the incident rests on doubtful firings alone: when the first of them reached us. */
  doubtedAt: z.number().optional(),
});

/** An operator has ended it. It keeps the times of its firing, since for its source it goes on. */
const endedSchema = firingSchema
  .omit({ owed: true })
  .extend({ state: z.literal('ended'), endedAt: z.number() });

export const alertSchema = z.discriminatedUnion('state', [resolvedSchema, firingSchema, endedSchema]);

export type Heard = z.output<typeof heardSchema>;
export type Firing = z.output<typeof firingSchema>;
export type Resolved = z.output<typeof resolvedSchema>;
export type Ended = z.output<typeof endedSchema>;
/** An alert's last state. One that is `unheard` has no item. */
export type Alert = { state: 'unheard' } | Firing | Resolved | Ended;
