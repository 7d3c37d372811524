import { eventIdFor, type NotificationJob } from 'alertpost';
import * as z from 'zod';

const rule = z.object({
  alertId: z.string().min(1).max(256),
  name: z.string(),
  /** The destination to notify. */
  webhookId: z.string().min(1).max(256),
  comparison: z.enum(['above', 'below']).default('above'),
  threshold: z.number(),
  severity: z.enum(['critical', 'error', 'warning', 'info']).optional(),
  link: z.string().optional(),
});

const observed = z.object({ alertId: z.string(), group: z.string().default('') });
const observation = z.union(
  [observed.extend({ value: z.number() }), observed.extend({ error: z.string() })],
  'expected an alertId with a numeric value or an error',
);

export const tickSchema = z.object({
  rules: z
    .array(rule)
    .refine(
      (rules) => new Set(rules.map(({ alertId }) => alertId)).size === rules.length,
      'an alertId is used twice',
    ),
  observations: z.array(observation),
});

export type Rule = z.output<typeof rule>;
export type Observation = z.output<typeof observation>;

export interface ExecutionError {
  timestamp: string;
  type: 'QUERY_ERROR' | 'WEBHOOK_ERROR';
  message: string;
}

export interface AlertState {
  /** Each firing group, since when, and the destinations that were told and so are owed its resolve. */
  firing: [group: string, { since: number; told: string[] }][];
  /** Jobs that the queue has not taken yet, oldest first. */
  undispatched: NotificationJob[];
  executionErrors: ExecutionError[];
}

/** Applies one tick's values. A group without one, whose query failed for instance, stays as it was. */
export function applyRule(
  rule: Rule,
  state: AlertState,
  observations: readonly Observation[],
  now: number,
): AlertState {
  const { alertId, name, comparison, threshold, severity, link } = rule;
  const firing = new Map(state.firing);
  const jobs = [...state.undispatched];
  for (const seen of observations) {
    if (!('value' in seen)) continue;
    const { group, value } = seen;
    const isBreached = comparison === 'above' ? value > threshold : value < threshold;
    const { since = now, told = [] } = firing.get(group) ?? {};
    if (isBreached) firing.set(group, { since, told: [...new Set([...told, rule.webhookId])] });
    else firing.delete(group);
    for (const webhookId of isBreached ? [rule.webhookId] : told) {
      const eventId = eventIdFor({ alertId, webhookId, group });
      // A repeat adds nothing to a firing that is still here.
      if (isBreached && told.includes(webhookId) && jobs.some((job) => job.eventId === eventId)) continue;
      jobs.push({
        eventId,
        alertId,
        group,
        channel: { type: 'webhook', webhookId },
        message: {
          title: group ? `${name} (${group})` : name,
          body: `${value} is ${isBreached ? '' : 'no longer '}${comparison} ${threshold}`,
          state: isBreached ? 'ALERT' : 'OK',
          startTime: since,
          endTime: now,
          severity,
          link,
        },
      });
    }
  }
  return { ...state, firing: [...firing], undispatched: jobs };
}
