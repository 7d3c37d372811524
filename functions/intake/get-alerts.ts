import { describeError } from '../contract/api/errors.js';
import { type Matcher, parseMatchers, writeMatcher } from '../contract/api/matchers.js';
import type { StoredMute } from '../contract/api/mute.js';
import type { PrometheusSource } from '../contract/api/source.js';
import type { Leased } from '../contract/items/leased-alert.js';
import { fitsMatchers, matches } from '../policy/route/match.js';
import { leasedIn, PARTITIONS } from '../store/alert/leased.js';
import { jsonBytes } from '../util/text.js';
import type { Intake } from './context.js';
import { answer, type HttpAnswer } from './http.js';
import { activeSilences } from './silences.js';

/** Lambda returns 6 MB at most, and counts them after escaping. */
const MAX_ANSWER_BYTES = 5_900_000;

/** An alert as Alertmanager's API shows it. */
interface Shown {
  fingerprint: string;
  labels: Record<string, string>;
  annotations: Record<string, string>;
  startsAt: Date;
  endsAt: Date;
  updatedAt: Date;
  generatorURL?: string;
  receivers: { name: string }[];
  status: {
    state: 'active' | 'suppressed' | 'unprocessed';
    silencedBy: string[];
    inhibitedBy: string[];
    mutedBy: string[];
  };
}

/** The source's own alerts that fire, and as `unprocessed` those that are doubtful. It rejects only if AWS fails. */
export async function getAlerts(
  intake: Intake,
  { id: sourceId }: PrometheusSource,
  query: URLSearchParams,
): Promise<HttpAnswer> {
  let isWanted: (alert: Shown) => boolean;
  try {
    isWanted = filterIn(query);
  } catch (error) {
    return answer(400, describeError(error));
  }
  const silences = await activeSilences(intake, sourceId);
  const alerts: Shown[] = [];
  let bytes = 0;
  await Promise.all(
    PARTITIONS.map(async (partition) => {
      for await (const { key, value } of leasedIn(intake.state, { sourceId, partition })) {
        const alert = value && 'job' in value && show(key.sk, value, silences);
        if (!alert || !isWanted(alert)) continue;
        bytes += jsonBytes(JSON.stringify(alert));
        if (bytes > MAX_ANSWER_BYTES) return;
        alerts.push(alert);
      }
    }),
  );
  if (bytes > MAX_ANSWER_BYTES)
    return answer(400, `The alerts that fit take over ${MAX_ANSWER_BYTES} bytes. Narrow them with a filter`);
  return answer(
    200,
    alerts.sort((a, b) => a.fingerprint.localeCompare(b.fingerprint)),
  );
}

function filterIn(query: URLSearchParams): (alert: Shown) => boolean {
  const matchers = query.getAll('filter').flatMap(parseMatchers);
  const receiver: Matcher = { name: 'receiver', operator: '=~', value: query.get('receiver') || '.*' };
  const ofReceiver = parseMatchers(writeMatcher(receiver));
  return ({ labels, receivers, status }) =>
    query.get(status.state === 'suppressed' ? 'silenced' : status.state) !== 'false' &&
    fitsMatchers(matchers, labels) &&
    receivers.some(({ name }) => fitsMatchers(ofReceiver, { receiver: name }));
}

function show(
  fingerprint: string,
  alert: Leased<'firing' | 'doubted'>,
  silences: readonly StoredMute[],
): Shown {
  const { job, annotations = {} } = alert;
  const leases = Object.values(alert.leases);
  const isFiring = alert.state === 'firing';
  const silencedBy = silences.filter(({ match = {} }) => matches(match, job)).map(({ id }) => id);
  const state = silencedBy.length > 0 ? 'suppressed' : isFiring ? 'active' : 'unprocessed';
  return {
    fingerprint,
    labels: job.message.labels ?? {},
    annotations,
    startsAt: new Date(isFiring ? alert.since : job.message.startTime),
    endsAt: new Date(Math.max(...leases.map(({ until }) => until))),
    updatedAt: new Date(Math.max(...leases.map(({ receivedAt }) => receivedAt))),
    generatorURL: job.message.link,
    receivers: (isFiring ? alert.owed : [job.channel.webhookId]).map((name) => ({ name })),
    status: { state, silencedBy, inhibitedBy: [], mutedBy: [] },
  };
}
