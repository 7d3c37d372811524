import type { HeldBy } from '../contract/items/hold.js';
import type { LaneEntry } from '../contract/items/scheduler.js';
import type { Health } from '../health/operator.js';
import { isOnHold, isWaiting } from '../policy/event/notification.js';
import { afterCause, HELD_PREFIX } from '../policy/scheduler/lanes.js';
import { holdersIn } from '../store/destination/health.js';
import type { Table } from '../store/dynamo/table.js';
import { PendingItems } from '../store/event/pending.js';
import { LaneItems } from '../store/scheduler/lanes.js';
import { take } from '../util/lists.js';

const PAGE = 1000;
const MAX_HELD_PAGES = 10;

/** What is waiting for one destination, other than what is on hold. Unless that is much, it reads none that is parked. */
export async function readWaiting(
  state: Table,
  destinationId: string,
  upTo?: number,
): Promise<Pick<Health, 'waiting' | 'oldestWaitingSince'>> {
  const lanes = await take(new LaneItems(state, destinationId).waiting(upTo), upTo);
  const eventKeys = new Set(lanes.map(({ eventKey }) => eventKey));
  const items = new PendingItems(state, destinationId);
  const lists = eventKeys.size <= PAGE ? await items.getMany([...eventKeys]) : [];
  // A query is billed by size and not by item, so it leaves the partition's capacity to delivery.
  if (eventKeys.size > PAGE) for await (const { list } of items.all()) lists.push(list);
  const entries = lists.flatMap(
    (list) => list?.entries.filter((entry) => isWaiting(entry) && !isOnHold(entry)) ?? [],
  );
  const since = entries.reduce((oldest, entry) => Math.min(oldest, entry.since), Infinity);
  const waiting = Math.min(entries.length, upTo ?? Infinity);
  return waiting > 0 ? { waiting, oldestWaitingSince: new Date(since) } : {};
}

/** How many notifications each rule holds back at one destination, the most first. */
export async function readHeld(
  state: Table,
  destinationId: string,
  upTo?: number,
): Promise<(HeldBy & { count: number })[]> {
  const counts = new Map<string, HeldBy & { count: number }>();
  const lanes = new LaneItems(state, destinationId);
  for await (const { heldBy } of upTo ? firstOfEachCause(lanes, upTo) : lanes.held()) {
    if (!heldBy) continue;
    const name = `${heldBy.kind} ${heldBy.id}`;
    counts.set(name, { ...heldBy, count: Math.min((counts.get(name)?.count ?? 0) + 1, upTo ?? Infinity) });
  }
  return [...counts.values()].sort((a, b) => b.count - a.count);
}

/** It skips the rest of a cause that has `most`, so that one large hold hides no other. */
async function* firstOfEachCause(lanes: LaneItems, most: number): AsyncGenerator<LaneEntry> {
  for (let pages = 0, after: string | undefined; pages < MAX_HELD_PAGES; pages++) {
    const page = await lanes.page(HELD_PREFIX, most, after);
    yield* page;
    const last = page[most - 1];
    if (!last) return;
    after = page[0]?.cause === last.cause ? afterCause(last) : last.key;
  }
}

export async function countWaiting(state: Table, health: Table): Promise<number> {
  let count = 0;
  for (const id of await holdersIn(health)) count += (await readWaiting(state, id)).waiting ?? 0;
  return count;
}
