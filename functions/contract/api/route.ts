import * as z from 'zod';
import { type DestinationRecord, destinationIdSchema } from './destination.js';
import { type Match, matchSchema, storedMatchSchema } from './mute.js';
import { type NotifyFields, type NotifyOptions, notifyFields, storedNotifyFields } from './notify.js';

/** Of a route, with those that are nested. */
export const MAX_RULES = 200;
export const MAX_DEPTH = 8;
export const MAX_TARGETS_OF_A_RULE = 20;

/**
 * A rule within a rule. It inherits `to` and the options, but for `muteDuring` and `activeDuring`.
 *
 * @example
 * const rule: NestedRule = { match: { severity: 'info' }, sendResolved: false };
 */
export interface NestedRule extends NotifyOptions {
  /** @default - every job */
  match?: Match;
  /** @default - that of the rule that it is in */
  to?: string | string[];
  continue?: boolean;
  /** Tried for a job that matches this rule, which takes the job itself only if none of them does. */
  rules?: NestedRule[];
}

/**
 * One rule of a route. The first that matches wins, unless it says `continue`.
 *
 * @example
 * const rules: RouteRule[] = [{ match: { severity: 'critical' }, to: 'pager', continue: true }, { to: 'chat' }];
 */
export interface RouteRule extends NestedRule {
  to: string | string[];
}

const targets = z.union(
  [destinationIdSchema, z.array(destinationIdSchema).min(1).max(MAX_TARGETS_OF_A_RULE)],
  `expected a destination's id, or a list of 1 to ${MAX_TARGETS_OF_A_RULE}`,
);

function rulesWith(
  match: z.ZodType<Match, Match>,
  options: NotifyFields,
): z.ZodType<RouteRule[], RouteRule[]> {
  const fields = {
    match: match.optional(),
    to: targets.optional(),
    continue: z.boolean().optional(),
    ...options,
  };
  const nestedAt = (depth: number): z.ZodType<NestedRule[], NestedRule[]> =>
    depth > MAX_DEPTH
      ? z.never(`expected rules at most ${MAX_DEPTH} deep`)
      : z.array(z.strictObject({ ...fields, rules: nestedAt(depth + 1).optional() }));
  return z
    .array(z.strictObject({ ...fields, to: targets, rules: nestedAt(2).optional() }))
    .min(1)
    .refine((rules) => everyRule(rules).length <= MAX_RULES, {
      error: `expected at most ${MAX_RULES} rules, with those that are nested`,
      when: ({ issues }) => issues.length === 0,
    });
}

/** Those that a user gives. */
export const rulesSchema = rulesWith(matchSchema, notifyFields);
export const storedRulesSchema = rulesWith(storedMatchSchema, storedNotifyFields);

function everyRule(rules: readonly NestedRule[] = []): NestedRule[] {
  return rules.flatMap((rule) => [rule, ...everyRule(rule.rules)]);
}

/** The rules of a destination that has been checked, or nothing if it is no route. */
export function rulesOf(
  destination: { service: string; rules?: unknown } | undefined,
): RouteRule[] | undefined {
  return destination?.service.trim().toLowerCase() === 'route'
    ? (destination.rules as RouteRule[])
    : undefined;
}

/** One destination's mention of another. */
export interface Reference {
  field: 'fallbackId' | 'rules';
  id: string;
}

export function referencesOf(definition: DestinationRecord['definition']): Reference[] {
  const ids = new Set(everyRule(rulesOf(definition)).flatMap(({ to = [] }) => to));
  const { fallbackId } = definition;
  return [
    ...(fallbackId === undefined ? [] : [{ field: 'fallbackId', id: fallbackId } as const]),
    ...[...ids].map((id) => ({ field: 'rules', id }) as const),
  ];
}
