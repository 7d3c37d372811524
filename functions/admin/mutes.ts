import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { AlertpostError } from '../contract/api/errors.js';
import { limited } from '../contract/api/limited.js';
import {
  MAX_MUTE_BYTES,
  MAX_MUTE_DAYS,
  MAX_MUTES,
  type Match,
  matchSchema,
  type StoredMute,
} from '../contract/api/mute.js';
import { parse } from '../contract/api/parse.js';
import { timeSchema } from '../contract/api/time.js';
import { changeSilences } from '../health/silences.js';
import { wakeHolders } from '../health/wake.js';
import type { Sender } from '../messaging/sender.js';
import { matchedOf } from '../policy/alert/listing.js';
import { covers } from '../policy/hold/mute.js';
import { asMute, withExpired } from '../policy/hold/silence.js';
import { Listings, listedIdIn } from '../store/alert/listing.js';
import type { Table } from '../store/dynamo/table.js';
import { readAlertEvents } from '../store/event/alert-events.js';
import { MuteItems } from '../store/hold/mutes.js';
import { SilenceItems } from '../store/hold/silences.js';
import { jsonBytes } from '../util/text.js';
import { describeMatch } from './words.js';

export interface MuteOptions {
  /** @default - every destination */
  destinationId?: string;
  /** @default - every firing */
  match?: Match;
  /**
   * For a planned window: it holds nothing until then.
   * @default - now
   */
  from?: number | Date | string;
  /** 366 days ahead at most. Epoch milliseconds, a `Date`, or ISO 8601 with an offset. */
  until: number | Date | string;
  reason?: string;
  /** Saves nothing, and only counts what it fits. */
  dryRun?: boolean;
}

export interface MuteResult {
  id: string;
  /** How many of the alerts that are firing now it fits. */
  matching: number;
}

/** An operator's mute or a source's silence that has not ended. */
export interface Mute extends Omit<MuteOptions, 'from' | 'until' | 'dryRun'> {
  id: string;
  /** The start of one that is planned. It holds nothing until then. */
  from?: Date;
  until: Date;
  createdAt: Date;
  createdBy?: string;
  /** A source's token made it. */
  isSilence?: true;
}

const optionsSchema = z.strictObject({
  destinationId: z.string().min(1).optional(),
  match: matchSchema.optional(),
  from: timeSchema.optional(),
  until: timeSchema,
  reason: z.string().optional(),
  dryRun: z.boolean().optional(),
});

export function checkMute(input: MuteOptions): StoredMute {
  const { dryRun: _, ...options } = parse(limited(optionsSchema), input, 'invalid_input', 'mute');
  const refuse = (why: string): never => {
    throw new AlertpostError('invalid_input', `Invalid mute: ${why}`);
  };
  const now = Date.now();
  if (options.until <= now) refuse(`until: ${new Date(options.until).toISOString()} is in the past`);
  if (options.until <= (options.from ?? 0)) refuse('until: expected a time after from');
  if (options.until > now + MAX_MUTE_DAYS * 86_400_000)
    refuse(`until: a mute ends within ${MAX_MUTE_DAYS} days`);
  if (jsonBytes(options) > MAX_MUTE_BYTES)
    refuse(`it is ${jsonBytes(options)} bytes of JSON, and the limit is ${MAX_MUTE_BYTES}`);
  return { id: randomUUID().slice(-12), ...options, createdAt: now };
}

/** With a destination, only the alerts that have come to it count. */
export async function countMatching(state: Table, mute: StoredMute): Promise<number> {
  const listings = new Listings(state);
  const fitting = new Set<string>();
  for await (const { key, value } of listings.firing.read())
    if (covers(mute, matchedOf(value))) fitting.add(listedIdIn(key));
  if (mute.destinationId === undefined) return fitting.size;
  const here = new Set<string>();
  const found = (await listings.getMany([...fitting])).flatMap((listing) => listing ?? []);
  for (const { eventId, record } of await readAlertEvents(state, found))
    if (record.destinationId === mute.destinationId && record.incident.state === 'firing') here.add(eventId);
  return here.size;
}

export async function addMute(health: Table, mute: StoredMute): Promise<void> {
  if (!(await new MuteItems(health).add(mute)))
    throw new AlertpostError(
      'conflict',
      `There are ${MAX_MUTES} mutes already, which is the limit. End one, or join several into one with lists of patterns`,
    );
}

/** Ends a mute or expires a silence, and has what it held released. */
export async function endMute(health: Table, queue: Sender, id: string): Promise<StoredMute> {
  const mute = await new MuteItems(health).remove(id);
  if (mute) {
    await wakeHolders(queue, mute.destinationId);
    return mute;
  }
  const found = (await new SilenceItems(health).list()).find(({ silence }) => silence.id === id);
  if (!found)
    throw new AlertpostError('not_found', `There is no mute ${JSON.stringify(id)}. It may have ended`);
  await changeSilences(health, queue, found.sourceId, (item) => withExpired(item, id, Date.now()));
  return asMute(found.sourceId, found.silence);
}

export async function listMutes(health: Table): Promise<Mute[]> {
  const [mutes, silences] = await Promise.all([
    new MuteItems(health).list(),
    new SilenceItems(health).list(),
  ]);
  return [...mutes, ...silences.map(({ sourceId, silence }) => asMute(sourceId, silence))]
    .sort((a, b) => a.until - b.until)
    .map(({ from = 0, until, createdAt, ...rest }) => ({
      ...rest,
      ...(from > Date.now() && { from: new Date(from) }),
      until: new Date(until),
      createdAt: new Date(createdAt),
    }));
}

export function describeMute({ id, match, from = 0, until, reason }: StoredMute): string {
  const start = from > Date.now() ? ` from ${new Date(from).toISOString()}` : '';
  return `${id}: ${describeMatch(match)}${start} until ${new Date(until).toISOString()}${reason ? `, for ${reason}` : ''}`;
}
