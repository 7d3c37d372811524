import * as z from 'zod';
import { jsonBytes } from '../../util/text.js';
import { destinationIdSchema } from './destination.js';
import { limited } from './limited.js';
import { type Match, matchSchema, storedMatchSchema } from './mute.js';

export const MAX_INHIBITIONS = 100;
const MAX_BYTES = 2048;
const MAX_EQUAL = 20;
export const MAX_WAIT_SECONDS = 3600;

/**
 * While an alert that matches `when` is firing, those that match `hold` are held back.
 *
 * @example
 * const nodeDown: Inhibition = { id: 'node-down', when: { alertId: 'NodeDown' }, hold: { severity: 'warning' }, equal: ['node'] };
 */
export interface Inhibition {
  id: string;
  /** The cause. It holds only alerts of its own team and, unless this names a `sourceId`, of its own source. */
  when: Match;
  /** Its symptoms. */
  hold: Match;
  /**
   * The labels in which a symptom must agree with its cause. One that both lack is equal.
   * @default []
   */
  equal?: readonly string[];
  /**
   * How long a new symptom waits for its cause, and how long it waits again when that ends. Up to 3,600.
   * @default 30
   */
  waitSeconds?: number;
}

const WAIT = `expected a whole number from 0 to ${MAX_WAIT_SECONDS}`;

const labelName = z
  .string()
  .min(1, "expected a label's name")
  .max(256, "expected a label's name of up to 256 characters")
  // Every alert would lack it, so any cause would hold every symptom.
  .regex(/^[^\s,=!~*"]*$/, "expected one label's name, with no space, comma, operator or pattern");

function hasCondition({ labels = {}, matchers = [], ...fields }: Match): boolean {
  return [...Object.values(fields), ...Object.values(labels), ...matchers].some((one) => one !== undefined);
}

export const storedInhibitionSchema = z.object({
  id: z.string(),
  when: storedMatchSchema,
  hold: storedMatchSchema,
  equal: z.array(z.string()),
  waitSeconds: z.number(),
  /** In CDK, where alone it is edited. */
  declared: z.boolean(),
});

/** An inhibition with its defaults filled in. `declared` marks one from CDK, which is edited only there. */
export type ListedInhibition = z.output<typeof storedInhibitionSchema>;

/** One that a user gives. */
export const inhibitionSchema: z.ZodType<Omit<ListedInhibition, 'declared'>> = limited(
  z
    .strictObject({
      id: destinationIdSchema,
      when: matchSchema.refine(hasCondition, 'expected a condition, or every alert would be a cause'),
      hold: matchSchema,
      equal: z
        .array(labelName, "expected a list of labels' names")
        .max(MAX_EQUAL, `expected at most ${MAX_EQUAL} labels`)
        .default([]),
      waitSeconds: z.int(WAIT).min(0, WAIT).max(MAX_WAIT_SECONDS, WAIT).default(30),
    })
    .refine(
      (given) => jsonBytes(given) <= MAX_BYTES,
      `when, hold and equal are too long: the limit is ${MAX_BYTES} bytes of JSON in all`,
    ),
);
