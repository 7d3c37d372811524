import type { Plan, Seen } from '../contract/items/scheduler.js';
import { OWN_FAULT_RANK } from '../policy/event/rank.js';
import { capacityOf, MAX_TURNS, type RunInput } from '../policy/scheduler/capacity.js';
import {
  afterAlert,
  HELD_PREFIX,
  lanePrefix,
  type RankedLane,
  rankPrefix,
  type TimedLane,
} from '../policy/scheduler/lanes.js';
import type { LaneHeads } from '../policy/scheduler/plan.js';
import { LARGE_PAGE, SMALL_PAGE } from '../store/scheduler/lanes.js';
import { heldHead, type IsInForce } from './held-head.js';
import type { LaneReader } from './lane-reader.js';

/** How many other alerts one run searches for behind one that fills the head of a lane. */
const MAX_SKIPS = 8;

/** For this long after an acquittal, entries are read whose own time has not come. */
const ACQUITTING_MS = 300_000;

/** Reads as much of each lane as this run could use, however long the lanes are. */
export async function readHeads(
  entries: LaneReader,
  input: RunInput,
  isInForce: IsInForce,
): Promise<{ heads: LaneHeads; cursors: Plan['cursors'] }> {
  const { plan, pending, health, revision, now } = input;
  const { room, digestFrom, sendsFirst, sendsRetries, probes, parksAll } = capacityOf(input);
  // Those that have a turn out are still in their lanes.
  const most = room > 0 ? Math.max(room, digestFrom < Infinity ? digestFrom : 0) + pending.length + 1 : 0;
  const isDue = ({ at = 0 }: Seen): boolean => at <= now;
  const isAcquitting = now - (health.acquittedAt ?? 0) < ACQUITTING_MS;
  const isEdited = (entry: Seen): boolean => entry.revision !== revision;
  const toReview = (lane: TimedLane): Promise<Seen[]> =>
    timedHead(entries, lane, MAX_TURNS + pending.length, (entry) => parksAll || isDue(entry));
  // One read shows a short backlog whole. A long one fills the lanes `deadline` and `first`, which hide those after them.
  await entries.lookAhead('');
  await Promise.all([lanePrefix('edit'), HELD_PREFIX].map((start) => entries.lookAhead(start)));

  const [first, retry, timed, edited, fallbacks, deadlines, held, toProbe] = await Promise.all([
    // Even when nothing can go, the first few tell how old the backlog is.
    rankedHead(
      entries,
      'first',
      parksAll ? 0 : Math.max(SMALL_PAGE, sendsFirst ? most : 0),
      plan.cursors?.first,
    ),
    rankedHead(entries, 'retry', sendsRetries ? most : 0, plan.cursors?.retry),
    timedHead(entries, 'timed', sendsRetries ? most : 0, (entry) => isAcquitting || isDue(entry)),
    timedHead(entries, 'edit', sendsFirst ? most : probes ? SMALL_PAGE : 0, isEdited),
    toReview('fallback'),
    toReview('deadline'),
    heldHead(entries, isInForce, MAX_TURNS + pending.length, now),
    probes ? probeHead(entries, plan.probe?.key) : [],
  ]);
  return {
    heads: {
      toSend: [...first.head, ...retry.head, ...timed],
      edited: edited.filter(isEdited),
      toReview: [...fallbacks, ...deadlines],
      held,
      toProbe,
    },
    cursors: { first: first.cursor, retry: retry.cursor },
  };
}

/** The start of a lane, up to and with the first entry that is not wanted yet. */
async function timedHead(
  entries: LaneReader,
  lane: TimedLane,
  most: number,
  isWanted: (entry: Seen) => boolean,
): Promise<Seen[]> {
  const head: Seen[] = [];
  for (let limit = SMALL_PAGE; head.length < most; limit = LARGE_PAGE) {
    const page = await entries.page(lanePrefix(lane), limit, head.at(-1)?.key);
    head.push(...page);
    if (page.length < limit || !page.every(isWanted)) break;
  }
  return head;
}

/** The start of a lane. If more follows, also a few of other alerts and of each lower rank, so that none is hidden. */
async function rankedHead(
  entries: LaneReader,
  lane: RankedLane,
  most: number,
  oldCursor: string | undefined,
): Promise<{ head: Seen[]; cursor?: string }> {
  if (most === 0) return { head: [], cursor: oldCursor };
  const head = await entries.page(lanePrefix(lane), most);
  const last = head[most - 1];
  if (!last) return { head };

  const prefix = rankPrefix(lane, last.rank);
  await entries.lookAhead(rankPrefix(lane, last.rank + 1));
  let cursor: string | undefined =
    oldCursor?.startsWith(prefix) && oldCursor > last.key ? oldCursor : afterAlert(last);
  for (let skips = 0; cursor !== undefined && skips < MAX_SKIPS; skips++) {
    const page: Seen[] = await entries.page(prefix, SMALL_PAGE, cursor);
    head.push(...page);
    const end = page[SMALL_PAGE - 1];
    cursor = end && afterAlert(end);
  }
  const lowerRanks = Array.from(
    { length: OWN_FAULT_RANK - 1 - last.rank },
    (_, index) => last.rank + 1 + index,
  );
  const lower = await Promise.all(lowerRanks.map((rank) => entries.page(rankPrefix(lane, rank), SMALL_PAGE)));
  return { head: [...head, ...lower.flat()], cursor };
}

/** Probes go round the lanes `retry` and `timed`, from where the last one was. */
async function probeHead(entries: LaneReader, lastKey: string | undefined): Promise<Seen[]> {
  const after = lastKey?.startsWith(lanePrefix('retry')) ? lastKey : undefined;
  const following = await entries.page(lanePrefix('retry'), SMALL_PAGE, after);
  if (following.length === SMALL_PAGE) return following;
  const [timed, fromStart] = await Promise.all([
    entries.page(lanePrefix('timed'), SMALL_PAGE),
    after === undefined ? [] : entries.page(lanePrefix('retry'), SMALL_PAGE),
  ]);
  return [...following, ...timed, ...fromStart];
}
