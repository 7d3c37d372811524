import type { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import middy from '@middy/core';
import { AlertpostError, type NotificationDispatcher } from 'alertpost';
import type { Context } from 'aws-lambda';
import * as z from 'zod';
import { AlertStore } from './alert-store.js';
import { applyRule, type ExecutionError, type Observation, type Rule, tickSchema } from './rules.js';

export interface AlertResult {
  alertId: string;
  state: 'ALERT' | 'OK';
  executionErrors: ExecutionError[];
}

export type EvaluateHandler = (event: unknown, context: Context) => Promise<{ alerts: AlertResult[] }>;

/** One invocation is one tick. Run one at a time, since ticks read and write the same state. */
export function createHandler(config: {
  dispatcher: NotificationDispatcher;
  dynamodb: DynamoDBClient;
  table: string;
  /** Called after each tick that has ended well. */
  heartbeat?(): Promise<void>;
}): EvaluateHandler {
  const { dispatcher } = config;
  const store = new AlertStore(config.dynamodb, config.table);

  async function evaluate(rule: Rule, observations: Observation[], now: number): Promise<AlertResult> {
    const { alertId } = rule;
    const timestamp = new Date(now).toISOString();
    // Drained whatever the query did: a failed query must not hide a failing webhook.
    const [before, drained] = await Promise.all([
      store.load(alertId),
      dispatcher.drainDeliveryFailures(alertId),
    ]);
    const executionErrors: ExecutionError[] = [
      ...observations.flatMap((seen) =>
        'error' in seen ? [{ timestamp, type: 'QUERY_ERROR' as const, message: seen.error }] : [],
      ),
      ...drained.map(({ timestamp, type, message }) => ({
        timestamp: timestamp.toISOString(),
        type,
        message,
      })),
    ];
    const next = { ...applyRule(rule, before, observations, now), executionErrors };
    // Saved with its jobs before they go, so that a crash cannot leave a firing without its resolve.
    await store.save(alertId, next);

    if (next.undispatched.length > 0) {
      const results = await Promise.allSettled(next.undispatched.map((job) => dispatcher.dispatch(job)));
      const errors = results.map((result) =>
        result.status === 'rejected' ? (result.reason as AlertpostError) : undefined,
      );
      const messages = new Set(errors.flatMap((error) => error?.message ?? []));
      for (const message of messages) executionErrors.push({ timestamp, type: 'WEBHOOK_ERROR', message });
      // An invalid job would fail for ever. Any other goes first on the next tick.
      const undispatched = next.undispatched.filter(
        (_, index) => errors[index] && errors[index].code !== 'invalid_job',
      );
      await store.save(alertId, { ...next, undispatched });
    }

    const state = next.firing.length > 0 ? 'ALERT' : 'OK';
    if (observations.some((seen) => 'value' in seen)) await store.addHistory(alertId, now, state);
    if (executionErrors.length > 0) await store.addHistory(alertId, now, 'ERROR', executionErrors);
    return { alertId, state, executionErrors };
  }

  return middy<unknown, { alerts: AlertResult[] }>().handler(async (event) => {
    const { data: tick, error } = tickSchema.safeParse(event);
    if (!tick) throw new AlertpostError('invalid_input', `Invalid tick:\n${z.prettifyError(error)}`);
    const now = Date.now();
    // Alerts run side by side, so that their drains and dispatches share requests.
    const evaluations = tick.rules.map((rule) =>
      evaluate(
        rule,
        tick.observations.filter(({ alertId }) => alertId === rule.alertId),
        now,
      ),
    );
    // Lambda freezes what is still running, so every alert ends before one's error is thrown.
    await Promise.allSettled(evaluations);
    const alerts = await Promise.all(evaluations);
    // A beat that is lost is noticed by its absence, so it is no reason to fail the tick.
    await config.heartbeat?.().catch(() => undefined);
    return { alerts };
  });
}
