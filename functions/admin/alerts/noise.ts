import * as z from 'zod';
import { parse } from '../../contract/api/parse.js';
import { timeSchema } from '../../contract/api/time.js';
import type { Summary } from '../../contract/items/listing.js';
import { alertKeyOf } from '../../contract/messages/ids.js';
import { Listings } from '../../store/alert/listing.js';
import type { Table } from '../../store/dynamo/table.js';

const SHORT_MS = 300_000;
const MAX_STEPS = 200;
/** Of the lists that are in the order of time, so that little is read beyond the period. */
const FIRST_READ = 200;

export interface NoiseOptions {
  /** @default - all that is on record, which is 30 days */
  since?: number | Date | string;
  /** Adds `steps` of this length, the first of which begins at `since`. There can be 200. */
  stepSeconds?: number;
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
  /** With `stepSeconds`: the incidents that began in each step, and its pings. The oldest first. */
  steps?: { incidents: number; pings: number }[];
}

const optionsSchema = z
  .strictObject({ since: timeSchema.default(0), stepSeconds: z.number().positive().optional() })
  .refine(({ since, stepSeconds = Infinity }) => Date.now() - since < MAX_STEPS * stepSeconds * 1000, {
    path: ['stepSeconds'],
    error: `expected at most ${MAX_STEPS} steps from since until now`,
  });

export async function readNoise(state: Table, given: NoiseOptions): Promise<Noise[]> {
  const { since, stepSeconds } = parse(optionsSchema, given, 'invalid_input', 'options');
  const stepOf = (time: number): number => Math.floor((time - since) / 1000 / (stepSeconds ?? Infinity));
  const length = stepOf(Date.now()) + 1;
  const addToStep = (noise: Noise, what: 'incidents' | 'pings', time: number): void => {
    if (!stepSeconds) return;
    noise.steps ??= Array.from({ length }, () => ({ incidents: 0, pings: 0 }));
    const step = noise.steps[Math.min(stepOf(time), length - 1)];
    if (step) step[what]++;
  };
  const listings = new Listings(state);
  const { ended, pings } = listings;
  const byKey = new Map<string | undefined, Noise>();
  const count = ({ alertId, openedAt }: Summary, until: number): Noise => {
    const key = alertId && alertKeyOf(alertId);
    const noise = byKey.get(key) ?? { alertId, incidents: 0, pings: 0, firingSeconds: 0, shortIncidents: 0 };
    byKey.set(key, noise);
    noise.incidents++;
    addToStep(noise, 'incidents', openedAt);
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
    if (!noise) continue;
    noise.pings++;
    addToStep(noise, 'pings', value.at);
  }
  return [...byKey.values()]
    .map((noise) => ({ ...noise, firingSeconds: Math.round(noise.firingSeconds) }))
    .sort((a, b) => b.pings - a.pings || b.incidents - a.incidents || b.firingSeconds - a.firingSeconds);
}
