import * as z from 'zod';
import { fits } from '../../util/pattern.js';
import { describeError } from './errors.js';
import { type Matcher, parseMatchers, writeMatcher } from './matchers.js';
import { SEVERITIES } from './severity.js';

export const MAX_MUTES = 1000;
export const MAX_MUTE_BYTES = 2048;
export const MAX_MUTE_DAYS = 366;
export const MAX_MATCHERS = 50;

const pattern = z.string().max(256);
const patterns = z.union(
  [pattern, z.array(pattern).min(1)],
  'expected a pattern of up to 256 characters, or a list of them',
);

const lower = (text: string): string => text.trim().toLowerCase();
/** One that fits no severity, such as `warn`, would match nothing in silence. */
const severityPatterns = patterns
  .transform((given) => (Array.isArray(given) ? given.map(lower) : lower(given)))
  .refine(
    (given) => [given].flat().every((one) => SEVERITIES.some((severity) => fits(one, severity))),
    `expected ${SEVERITIES.join(', ')}, or a pattern that fits one`,
  );

/**
 * Selects notifications. Each value but `matchers` is a pattern, in which `*` stands for any text, or a list of which
 * one must fit. All the fields that are given must match.
 *
 * @example
 * const match: Match = { severity: ['warning', 'info'], labels: { host: 'web-*' }, matchers: ['env!="dev"'] };
 */
export interface Match {
  alertId?: string | string[];
  teamId?: string | string[];
  group?: string | string[];
  severity?: string | string[];
  sourceId?: string | string[];
  labels?: Record<string, string | string[]>;
  /** In Prometheus's syntax, such as `team=~"db|infra"`. All must fit. */
  matchers?: string[];
}

const fields = {
  alertId: patterns.optional(),
  teamId: patterns.optional(),
  group: patterns.optional(),
  severity: severityPatterns.optional(),
  sourceId: patterns.optional(),
  labels: z.record(z.string().min(1), patterns).optional(),
  matchers: z
    .array(z.string(), 'expected a list of texts, such as env!="dev"')
    .max(MAX_MATCHERS, `expected at most ${MAX_MATCHERS} matchers`)
    .optional(),
};

/** One that is stored is taken as it is, so reading it compiles nothing. */
export const storedMatchSchema: z.ZodType<Match, Match> = z.strictObject(fields);

/** One that a user gives. */
export const matchSchema: z.ZodType<Match, Match> = z.strictObject(fields).superRefine(
  ({ labels = {}, matchers = [] }, context) => {
    const refuse = (message: string | undefined, ...path: (string | number)[]): void => {
      if (message) context.addIssue({ code: 'custom', message, path });
    };
    for (const [name, given] of Object.entries(labels))
      refuse(problemOfLabel(name, [given].flat()), 'labels', name);
    for (const [index, text] of matchers.entries()) refuse(problemOfMatchers(text), 'matchers', index);
  },
  { when: ({ issues }) => issues.length === 0 },
);

/** A matcher that is written as a label would match nothing, in silence. */
function problemOfLabel(label: string, given: string[]): string | undefined {
  const [, name = label, sign = '', rest] = /^(.*?)(!=|=~|!~|=|[!~]$)(.*)$/s.exec(label) ?? [];
  const values = rest ? [rest] : given;
  const isExpression = sign.includes('~');
  const isList = values.length > 1 || values.some((value) => /[|*]/.test(value));
  if (!sign && !values.some((value) => value.includes('|'))) return undefined;
  const operators = sign.startsWith('!') ? (['!=', '!~'] as const) : (['=', '=~'] as const);
  const operator: Matcher['operator'] = operators[isExpression || isList ? 1 : 0];
  const value = (isList && !isExpression ? values.map(asExpression) : values).join('|');
  const problem = sign ? "a label's name takes no operator" : 'in a pattern, | does not mean "or"';
  return `${problem}. Write the matcher ${writeMatcher({ name: name.trim(), operator, value })}`;
}

function asExpression(pattern: string): string {
  return pattern.replace(/[\\.+?()[\]{}^$]/g, '\\$&').replaceAll('*', '.*');
}

function problemOfMatchers(text: string): string | undefined {
  try {
    return parseMatchers(text).length > 0 ? undefined : 'expected a matcher, such as env!="dev"';
  } catch (error) {
    return describeError(error);
  }
}

export const storedMuteSchema = z.object({
  id: z.string(),
  destinationId: z.string().optional(),
  match: storedMatchSchema.optional(),
  from: z.number().optional(),
  until: z.number(),
  reason: z.string().optional(),
  createdAt: z.number(),
  createdBy: z.string().optional(),
  isSilence: z.literal(true).optional(),
});

export type StoredMute = z.output<typeof storedMuteSchema>;
