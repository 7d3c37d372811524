import * as z from 'zod';
import type { DestinationRecord } from '../contract/api/destination.js';
import type { Failure } from '../contract/api/failure.js';
import { parse } from '../contract/api/parse.js';
import type { Severity } from '../contract/api/severity.js';
import type { HeldBy } from '../contract/items/hold.js';
import { ownerOf } from '../contract/messages/ids.js';
import { type Health, readHealth } from '../health/operator.js';
import { troubles } from '../store/destination/health.js';
import { ParkedItems } from '../store/event/parked.js';
import { mapBounded } from '../util/bounded.js';
import { readHeld, readWaiting } from './backlog.js';
import type { Mute } from './mutes.js';
import type { SourceStatus } from './sources.js';
import type { Tables } from './tables.js';

/** This is also the most that is read of the journal, which shares the health table. */
const SCANNED_AT_A_TIME = 200;

/** Approximate counts. */
export interface QueueDepth {
  ready: number;
  /** Being delivered, or waiting in a backlog. Those that are parked or on hold are not counted. */
  inFlight: number;
  deadLetters: number;
}

export interface DestinationStatus extends Omit<Health, 'status'> {
  id: string;
  /** Absent if it is `unknown`. */
  service?: string;
  name?: string;
  /** `unknown` is an id that jobs name, but that nobody has saved. */
  status: Health['status'] | 'unknown';
  waiting: number;
  /** What holds notifications back here, if anything does, and how many each. They are not counted in `waiting`. */
  heldBy?: (HeldBy & { count: number })[];
  parked: number;
  oldestParkedSince?: Date;
  /** Why the latest of them was parked. */
  parkedCause?: Failure;
  /** How many of those are resolves that a former address has not taken, if any are. */
  undeliveredResolves?: number;
}

export interface Status {
  /** How many are firing. */
  alerts: Record<Severity, number>;
  queue: QueueDepth;
  destinations: DestinationStatus[];
  sources: SourceStatus[];
  mutes: Mute[];
}

export interface StatusOptions {
  /**
   * Stops counting each severity's alerts and each backlog here, so that the call costs no more in a storm. Such a
   * count means "or more", and the times and the cause beside it are of those that were counted.
   * @default - everything is counted
   */
  countUpTo?: number;
}

const optionsSchema = z.strictObject({ countUpTo: z.int().min(1).max(1000).optional() });

export function checkStatusOptions(given: StatusOptions): StatusOptions {
  return parse(optionsSchema, given, 'invalid_input', 'options');
}

/** Each destination, and after them each unknown id for which something is held. */
export async function readDestinations(
  { state, health }: Tables,
  records: readonly DestinationRecord[],
  countUpTo?: number,
): Promise<DestinationStatus[]> {
  const saved = new Map(records.map(({ definition }) => [definition.id, definition]));
  const troubled = new Set<string>();
  for await (const { destinationId, wakeUps } of troubles(health, undefined, SCANNED_AT_A_TIME))
    if (wakeUps.isHolding || wakeUps.run > 0) troubled.add(ownerOf(destinationId));
  const all = await mapBounded(
    [...new Set([...saved.keys(), ...troubled])],
    async (id): Promise<DestinationStatus> => {
      const { service, name } = saved.get(id) ?? {};
      const [own, waiting, heldBy, parked] = await Promise.all([
        readHealth(health, id),
        readWaiting(state, id, countUpTo),
        readHeld(state, id, countUpTo),
        new ParkedItems(state, id).tally(countUpTo),
      ]);
      return {
        id,
        service,
        name,
        ...own,
        ...(!service && { status: 'unknown' as const }),
        waiting: 0,
        ...waiting,
        ...(heldBy.length > 0 && { heldBy }),
        parked: parked.count,
        ...(parked.former > 0 && { undeliveredResolves: parked.former }),
        ...(parked.count > 0 && { oldestParkedSince: new Date(parked.since), parkedCause: parked.cause }),
      };
    },
  );
  return all.filter(({ service, waiting, heldBy, parked }) => service || heldBy || waiting + parked > 0);
}
