import * as z from 'zod';
import { MAX_FAILURES_PER_ALERT } from '../contract/dispatcher.js';
import { failureSchema } from '../contract/failure.js';
import { FEEDBACK_PREFIX } from '../contract/resources.js';
import { batchGet } from './batch-get.js';
import { type ItemKind, SharedItem } from './shared-item.js';
import { type Key, paged, type Read, type Table } from './table.js';

// An alert has one open item for each undelivered event, so that no event's success clears another's
// failure. Its summary holds what failed since the last drain, and exists while any open item may:
// a healthy alert is one key that is not found.

const reportSchema = z.object({
  notificationId: z.string(),
  destinationId: z.string(),
  at: z.number(),
  failure: failureSchema.omit({ detail: true }),
});
const summarySchema = z.object({ undrained: z.array(reportSchema), expiresAt: z.number() });

export type Report = z.output<typeof reportSchema>;
export type Summary = z.output<typeof summarySchema>;

const SUMMARY: ItemKind<Summary> = {
  schema: summarySchema,
  empty: { undrained: [], expiresAt: 0 },
  expiresAt: (summary) => summary.expiresAt,
};
const OPEN_PREFIX = 'open#';

const summaryKey = (alertKey: string): Key => ({ pk: FEEDBACK_PREFIX + alertKey, sk: 'summary' });
const openKey = (alertKey: string, eventKey: string): Key => ({
  pk: FEEDBACK_PREFIX + alertKey,
  sk: OPEN_PREFIX + eventKey,
});

/** The most recent, oldest first, and one for each notification. */
function latest(reports: readonly Report[]): Report[] {
  const sorted = reports.toSorted((a, b) => a.at - b.at);
  return sorted
    .filter(
      (report, index) =>
        sorted.findLastIndex((other) => other.notificationId === report.notificationId) === index,
    )
    .slice(-MAX_FAILURES_PER_ALERT);
}

/** A worker's side of one alert's feedback. */
export class AlertFeedback {
  readonly #table: Table;
  readonly #alertKey: string;
  readonly #summary: SharedItem<Summary>;

  constructor(table: Table, alertKey: string) {
    this.#table = table;
    this.#alertKey = alertKey;
    this.#summary = new SharedItem(table, summaryKey(alertKey), SUMMARY);
  }

  async open(eventKey: string, full: Report, expiresAt: number): Promise<void> {
    // The evaluator can read these items, so the receiver's own words stay out.
    const report = reportSchema.parse(full);
    await this.#table.put(openKey(this.#alertKey, eventKey), report, { expiresAt });
    // Second, and always a write: a drain that missed the open item then fails to delete the summary.
    await this.#summary.update((summary) => ({
      undrained: latest([...summary.undrained, report]),
      expiresAt: Math.max(summary.expiresAt, expiresAt),
    }));
  }

  close(eventKey: string): Promise<void> {
    return this.#table.delete(openKey(this.#alertKey, eventKey));
  }
}

export async function readSummaries(table: Table, alertKeys: readonly string[]): Promise<Read<Summary>[]> {
  const keys = alertKeys.map(summaryKey);
  const fetched = await batchGet({ table, keys });
  return keys.map((key) => fetched(key, summarySchema));
}

/** What failed since the last drain, with what is still undelivered. `markDrained` forgets the former. */
export async function readFailures(
  table: Table,
  alertKey: string,
  summary: Summary,
  revision: string | undefined,
): Promise<{ reports: Report[]; markDrained(): Promise<unknown> }> {
  const key = summaryKey(alertKey);
  let open: Report[] = [];
  for await (const { value } of paged((after) =>
    table.query(key.pk, reportSchema, { prefix: OPEN_PREFIX, after }),
  )) {
    open = latest([...open, value]);
  }
  const markDrained = async (): Promise<unknown> => {
    if (open.length === 0) return table.delete(key, revision);
    if (summary.undrained.length === 0) return undefined;
    return table.put(
      key,
      { ...summary, undrained: [] },
      { over: { revision }, expiresAt: summary.expiresAt },
    );
  };
  return { reports: latest([...summary.undrained, ...open]), markDrained };
}
