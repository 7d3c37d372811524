import type { EventRecord, Parked } from '../contract/event-record.js';
import type { Standing } from '../contract/health-record.js';
import type { Settings } from '../contract/settings.js';
import { gate } from './circuit.js';
import { statusOf } from './standing.js';

/** The refusals that are about one request. Any other would reject a whole backlog, which then waits for an edit. */
const PAYLOAD_STATUSES = new Set([400, 413, 422]);

/** What `recover` sends to a destination: the newest of each event, one probe, or nothing. */
export function recoveryFor(
  standing: Standing,
  settings: Settings,
  now: number,
): 'newest' | 'probe' | undefined {
  const status = statusOf(standing);
  if (status === 'healthy' || (status === 'failing' && isTakingOthers(standing, settings, now)))
    return 'newest';
  return gate(standing, true, settings, now).kind === 'open' ? 'probe' : undefined;
}

/** One alert that is refused on every tick keeps a destination failing, though it takes all the others. */
function isTakingOthers(
  { failing, coolDown, succeededAt }: Standing,
  settings: Settings,
  now: number,
): boolean {
  const hasSucceededSinceLastRun = now - succeededAt < 1.5 * settings.recoverEverySeconds * 1000;
  return hasSucceededSinceLastRun && !coolDown && PAYLOAD_STATUSES.has(failing?.lastError.status ?? 0);
}

/** What was refused would be refused again, until its destination is changed. */
export function isRecoverable(parked: Parked, revision: string | undefined): boolean {
  return parked.reason !== 'rejected' || parked.revision !== revision;
}

/** The least recently probed goes first, and of those the oldest. */
export function isProbedSooner(a: Parked, b: Parked): boolean {
  return ((a.probedAt ?? 0) - (b.probedAt ?? 0) || a.position - b.position) < 0;
}

/** One that has waited longer than its retries last was dead-lettered. */
export function isInQueue(record: EventRecord | undefined, settings: Settings, now: number): boolean {
  return record?.waiting !== undefined && now - record.waiting.at <= settings.retryForSeconds * 1000;
}
