import * as z from 'zod';

export const holdSchema = z.object({
  /** With `id`, it is what an operator is told. */
  kind: z.enum(['mute', 'schedule', 'inhibition', 'holdResolve']),
  id: z.string(),
  /** What must stay in force for it to last. The scheduler asks that once for all that a cause holds. */
  cause: z.string(),
  until: z.number(),
});

/** What keeps a notification back, and until when. */
export type Hold = z.output<typeof holdSchema>;

/**
 * What holds a notification back: a `mute`, a silence or an `inhibition`, by its id; or a `schedule` or
 * `holdResolveSeconds`, by the id of the destination or the route that sets it.
 *
 * @example
 * const heldBy: HeldBy = { kind: 'mute', id: '3f9c2a7b41d0' };
 */
export type HeldBy = Pick<Hold, 'kind' | 'id'>;
