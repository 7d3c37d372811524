import * as z from 'zod';
import { describeError } from '../contract/api/errors.js';
import { type JobInput, MAX_LABELS, parseJob } from '../contract/api/job.js';
import { eventIdAt, type SourceDefinition } from '../contract/api/source.js';
import { timeSchema } from '../contract/api/time.js';
import type { AlertUpdate } from '../contract/messages/alert-update.js';
import type { SenderList } from '../contract/messages/member.js';

/** Above any real group: Lambda takes no body that has many more. */
export const MAX_ALERTS = 10_000;
/** One event's messages are queued one after another, so more could outlast the gateway's patience. */
export const MAX_FOR_ONE_EVENT = 200;

export const MAX_PROBLEMS_SHOWN = 20;

/** Answered with a 413. */
export class TooLarge extends Error {}

/** What a format makes of one payload. */
export interface Reading<Update = AlertUpdate> {
  updates: Update[];
  /** Why each alert that is no update could not be used. */
  problems: string[];
  /** How many alerts the sender says that it left out. */
  truncated?: number;
  /** If the payload is of one of its sender's groups. */
  list?: SenderList;
}

/** A pure function. It throws if the payload as a whole is not of its format. */
export type Format<Name> = (
  payload: unknown,
  source: SourceDefinition & { format: Name },
  receivedAt: number,
) => Reading;

/** One unusable alert does not cost the others theirs. `read` gives nothing for one that changes nothing. */
export function readEach<Update extends AlertUpdate>(
  alerts: readonly unknown[],
  read: (alert: unknown) => Update | undefined,
): Reading<Update> {
  if (alerts.length > MAX_ALERTS) throw new TooLarge(`Expected at most ${MAX_ALERTS} alerts in one request`);
  const reading: Reading<Update> = { updates: [], problems: [] };
  const counts = new Map<string, number>();
  alerts.forEach((alert, index) => {
    let update: Update | undefined;
    try {
      update = read(alert);
    } catch (error) {
      reading.problems.push(`Item ${index + 1}: ${describeError(error)}`);
    }
    if (!update) return;
    const count = (counts.get(update.job.eventId) ?? 0) + 1;
    if (count > MAX_FOR_ONE_EVENT)
      throw new TooLarge(`Expected at most ${MAX_FOR_ONE_EVENT} states of one event in one request`);
    counts.set(update.job.eventId, count);
    reading.updates.push(update);
  });
  return reading;
}

/** The source, and not the sender, says where a job goes and whose it is. Its events are its own. */
export function jobAt(
  { id, to, teamId }: Pick<SourceDefinition, 'id' | 'to' | 'teamId'>,
  own: Pick<JobInput, 'eventId' | 'alertId' | 'teamId' | 'group' | 'message'>,
): AlertUpdate['job'] {
  const channel = { type: 'webhook', webhookId: to };
  return parseJob({ ...own, eventId: eventIdAt(id, own.eventId), teamId: teamId ?? own.teamId, channel });
}

// For fields that an alert can do without: a wrong one counts as absent.
export const someText = z
  .unknown()
  .optional()
  .transform((given) => (typeof given === 'string' ? given : ''));
export const someTime = timeSchema.optional().catch(undefined);
export const someTexts = z
  .unknown()
  .optional()
  .transform((given, context): Record<string, string> => {
    const all = z.util.isPlainObject(given) ? given : {};
    const names = Object.keys(all);
    const texts: Record<string, string> = {};
    if (names.length > MAX_LABELS) context.addIssue(`expected at most ${MAX_LABELS} values`);
    else for (const name of names) if (typeof all[name] !== 'object') texts[name] = String(all[name]);
    return texts;
  });

export function paragraphs(...parts: (string | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n');
}

/** A line for each name that has a text. */
export function lines(pairs: readonly [name: string, text: string | undefined][]): string {
  return pairs.flatMap(([name, text]) => (text ? `${name}: ${text}` : [])).join('\n');
}
