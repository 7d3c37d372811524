import type { Rate } from '../../contract/api/destination.js';
import type { DestinationHealth } from '../../contract/items/health-record.js';
import { TOP_RANK } from '../event/rank.js';

/** The scheduler gives turns for the slots this far ahead, since its runs may be two seconds apart. */
export const HORIZON_MS = 2500;
/** How long a worker that has a turn waits for its slot. */
const PATIENCE_MS = HORIZON_MS + 1500;
/** How long an attempt's second request waits if its slot is further off than that. */
const SHORT_GAP_MS = 1000;
/** Requests arrive unevenly, so the limit's period counts as this much longer. */
const MARGIN_MS = 150;
/** This share of a limit may go at once. The rest is spread so that no period holds more than the limit. */
const BURST_SHARE = 0.05;

// After a 429, the pace starts at about one a second and quickens until the next. From then on it stays near
// the limit that it has found.
const FIRST_GUESS_MS = 1000 + MARGIN_MS;
const SLOWER = 1.25;
/** What the time between slots is multiplied by each second. */
const BOLD = 0.8;
const CAUTIOUS = 0.997;
const CAUTIOUS_FOR_SECONDS = 120;
/** Below the least, it is forgotten. */
const LEARNED_RANGE_MS = { least: 5, most: 60_000 };

export type Pacing = Pick<DestinationHealth, 'pace' | 'learned'>;

export interface SlotRequest {
  rate: Rate | undefined;
  revision?: string;
  rank: number;
  /** `chosen` waits a few seconds for its slot. `follows` is the second request of one attempt, and cannot be refused. */
  claim: 'unasked' | 'chosen' | 'follows';
}

/** Takes the next free time for a request. Without `at`, it must be held. It returns `pacing` itself if nothing changes. */
export function claimSlot<T extends Pacing>(
  pacing: T,
  request: SlotRequest,
  now: number,
): { pacing: T; at?: number } {
  const { rate, revision, rank, claim } = request;
  const { pace } = pacing;
  const burst = 1 + Math.floor((rate?.count ?? 0) * BURST_SHARE);
  const limitMs = rate ? (rate.perSeconds * 1000 + MARGIN_MS) / (rate.count - burst + 1) : 0;
  if (limitMs === 0 && learnedMs(pacing, now) === 0)
    return {
      at: now,
      pacing: pace || pacing.learned ? { ...pacing, pace: undefined, learned: undefined } : pacing,
    };

  const freeAt = Math.min(pace?.freeAt ?? 0, pace?.limitMs === limitMs ? Infinity : now + limitMs);
  // An urgent page may queue behind lesser ones without the scheduler, but may not pass other urgent ones.
  const mayQueue = claim === 'chosen' || (rank === TOP_RANK && pace?.rank !== TOP_RANK);
  if (claim !== 'follows' && freeAt - now > (mayQueue ? PATIENCE_MS : 0)) {
    const isCurrent = !pace || (pace.revision === revision && pace.limitMs === limitMs);
    return { pacing: isCurrent ? pacing : { ...pacing, pace: { ...pace, freeAt, limitMs, revision } } };
  }
  // A longer wait would not keep the pace either, and the rest of its message group waits too.
  const at = freeAt - now > PATIENCE_MS ? now + SHORT_GAP_MS : Math.max(now, freeAt);
  const intervalMs = Math.max(limitMs, learnedMs(pacing, at));
  const slackMs = intervalMs > limitMs ? 0 : (burst - 1) * intervalMs;
  return {
    at,
    pacing: {
      ...pacing,
      pace: { freeAt: Math.max(freeAt, now - slackMs) + intervalMs, limitMs, rank, revision },
    },
  };
}

/**
 * After a 429 to a request that began at `startedAt`, which starts a pause that lasts until `until`. With
 * `isInARow` nothing has got through since the last pause, so this says nothing of the pace.
 */
export function slowedDown(pacing: Pacing, startedAt: number, until: number, isInARow: boolean): Pacing {
  const { pace, learned } = pacing;
  // The gap before that request was set one slot earlier.
  const tooQuickMs = learnedMs(pacing, startedAt - learnedMs(pacing, startedAt));
  const ms = Math.max(tooQuickMs > 0 ? tooQuickMs * SLOWER : FIRST_GUESS_MS, (pace?.limitMs ?? 0) * SLOWER);
  const lesson =
    isInARow && learned ? learned : { ms: Math.min(LEARNED_RANGE_MS.most, ms), isCautious: tooQuickMs > 0 };
  return {
    learned: { ...lesson, since: until },
    // Those who wait for a later slot give it up.
    pace: pace && { ...pace, freeAt: Math.min(pace.freeAt, Math.max(until, startedAt + pace.limitMs)) },
  };
}

/** The pace as far as workers have written it down for this revision of the destination, if there is any. */
export function paceOf(
  pacing: Pacing,
  revision: string | undefined,
  now: number,
): { intervalMs: number; freeAt: number } | undefined {
  const pace = pacing.pace?.revision === revision ? pacing.pace : undefined;
  const intervalMs = Math.max(pace?.limitMs ?? 0, learnedMs(pacing, now));
  return intervalMs > 0 ? { intervalMs, freeAt: Math.max(now, pace?.freeAt ?? 0) } : undefined;
}

/** The time between slots that 429s ask for at a moment, or 0. */
function learnedMs({ learned }: Pacing, at: number): number {
  if (!learned) return 0;
  const seconds = Math.max(0, at - learned.since) / 1000;
  const cautious = learned.isCautious ? Math.min(seconds, CAUTIOUS_FOR_SECONDS) : 0;
  const ms = learned.ms * CAUTIOUS ** cautious * BOLD ** (seconds - cautious);
  return ms < LEARNED_RANGE_MS.least ? 0 : ms;
}
