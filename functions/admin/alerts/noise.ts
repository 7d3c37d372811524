import * as z from 'zod';
import { parse } from '../../contract/api/parse.js';
import { timeSchema } from '../../contract/api/time.js';
import type { Summary } from '../../contract/items/listing.js';
import { alertKeyOf } from '../../contract/messages/ids.js';
import { Listings } from '../../store/alert/listing.js';
import type { Table } from '../../store/dynamo/table.js';

const SHORT_MS = 300_000;
/** Of the lists that are in the order of time, so that little is read beyond the period. */
const FIRST_READ = 200;

export interface NoiseOptions {
  /** @default - all that is on record, which is 30 days */
  since?: number | Date | string;
}

/** How much one `alertId` has fired in a period. */
export interface Noise {
  /** Absent for the jobs that have none. */
  alertId?: string;
  /** Those that were open at any time in the period. */
  incidents: number;
  /** How often a destination took a new incident, a higher severity or a reminder. An alert group's counts once. */
  pings: number;
  /** Within the period, for all its incidents together. */
  firingSeconds: number;
  /** The incidents that ended within five minutes. */
  shortIncidents: number;
}

const optionsSchema = z.strictObject({ since: timeSchema.default(0) });

export async function readNoise(state: Table, given: NoiseOptions): Promise<Noise[]> {
  const { since } = parse(optionsSchema, given, 'invalid_input', 'options');
  const listings = new Listings(state);
  const { ended, pings } = listings;
  const byKey = new Map<string | undefined, Noise>();
  const count = ({ alertId, openedAt }: Summary, until: number): Noise => {
    const key = alertId && alertKeyOf(alertId);
    const noise = byKey.get(key) ?? { alertId, incidents: 0, pings: 0, firingSeconds: 0, shortIncidents: 0 };
    byKey.set(key, noise);
    noise.incidents++;
    noise.firingSeconds += Math.max(0, until - Math.max(openedAt, since)) / 1000;
    return noise;
  };
  for await (const summary of listings.allFiring()) count(summary, Date.now());
  for await (const { value } of ended.read(undefined, FIRST_READ)) {
    if (value.resolvedAt < since) break;
    count(value, value.resolvedAt).shortIncidents += Number(value.resolvedAt - value.openedAt <= SHORT_MS);
  }

  for await (const { value } of pings.read(undefined, FIRST_READ)) {
    if (value.at < since) break;
    const noise = byKey.get(value.alertKey);
    if (noise) noise.pings++;
  }
  return [...byKey.values()]
    .map((noise) => ({ ...noise, firingSeconds: Math.round(noise.firingSeconds) }))
    .sort((a, b) => b.pings - a.pings || b.incidents - a.incidents || b.firingSeconds - a.firingSeconds);
}
