import * as z from 'zod';
import { parse } from '../contract/api/parse.js';
import type { PrometheusSource } from '../contract/api/source.js';
import { endTimeSchema } from '../contract/api/time.js';
import type { LeaseUpdate } from '../contract/messages/lease.js';
import { fitting } from '../util/text.js';
import { fingerprintOf, updateOf } from './alertmanager.js';
import { MAX_FOR_ONE_EVENT, type Reading, readEach, someText, someTexts } from './format.js';

const DEFAULT_LEASE_MS = 300_000;
const MAX_LEASE_MS = 86_400_000;
/** A resolve ends at its sender's present, and that clock may be a little ahead of ours. */
const SKEW_MS = 1000;
/** They travel and are stored beside a job, which may be of the largest size. */
const KEPT_ANNOTATION_BYTES = 16_000;

// https://github.com/prometheus/alertmanager/blob/main/api/v2/openapi.yaml
const alertSchema = z.object({
  labels: someTexts,
  annotations: someTexts,
  startsAt: endTimeSchema.optional(),
  endsAt: endTimeSchema.optional(),
  generatorURL: someText,
});

/** The body of `POST alerts`, in Alertmanager's API v2. */
export function prometheus(
  payload: unknown,
  source: PrometheusSource,
  receivedAt: number,
): Reading<LeaseUpdate> {
  if (!Array.isArray(payload)) throw new Error('Invalid body: expected a list of alerts');
  const counts = new Map<string, number>();
  return readEach(payload, (input) => {
    const update = leaseUpdateOf(parse(alertSchema, input, 'invalid_input', 'alert'), source, receivedAt);
    const count = (counts.get(update.job.eventId) ?? 0) + 1;
    counts.set(update.job.eventId, count);
    // Prometheus cannot split its request, so this must not refuse the others.
    if (count > MAX_FOR_ONE_EVENT)
      throw new Error(`${MAX_FOR_ONE_EVENT} others in this request differ from it only in ignoreLabels`);
    return update;
  });
}

function leaseUpdateOf(
  alert: z.output<typeof alertSchema>,
  source: PrometheusSource,
  receivedAt: number,
): LeaseUpdate {
  const { ignoreLabels, manage } = source;
  const all = Object.entries(alert.labels).filter(([, value]) => value !== '');
  const labels = Object.fromEntries(all.filter(([name]) => !ignoreLabels.includes(name)));
  if (Object.keys(labels).length === 0)
    throw new Error(
      `labels: expected at least one with a value${all.length > 0 ? ', beside ignoreLabels' : ''}`,
    );
  const givenEnd = alert.endsAt ?? receivedAt + DEFAULT_LEASE_MS;
  if ((alert.startsAt ?? 0) > givenEnd) throw new Error('startsAt: must not be after endsAt');
  const endsAt = Math.min(givenEnd, receivedAt + MAX_LEASE_MS);
  // A start that is still to come would make its resolve look older than it.
  const startsAt = Math.min(alert.startsAt ?? endsAt, receivedAt);
  const status = endsAt > receivedAt + SKEW_MS ? 'firing' : 'resolved';
  const fingerprint = `prometheus-${fingerprintOf(labels)}`;
  const { job, time } = updateOf(
    { ...alert, labels, status, startsAt, endsAt, fingerprint },
    source,
    receivedAt,
  );
  const ignored = Object.fromEntries(all.filter(([name]) => ignoreLabels.includes(name)));
  const annotations = manage
    ? Object.fromEntries(fitting(Object.entries(alert.annotations), KEPT_ANNOTATION_BYTES))
    : undefined;
  return {
    sourceId: source.id,
    job,
    time,
    receivedAt,
    endsAt,
    replica: fingerprintOf(ignored),
    lacksStart: !alert.startsAt,
    annotations,
  };
}
