import { AlertpostError } from '../contract/api/errors.js';
import type { EventRecord } from '../contract/items/event-record.js';
import type { HeldBy } from '../contract/items/hold.js';
import { encodeTurn, type Turn } from '../contract/messages/control.js';
import { eventOf, groupIdOf } from '../contract/messages/ids.js';
import type { Health } from '../health/operator.js';
import type { Sender } from '../messaging/sender.js';
import { isOnHold, isWaiting } from '../policy/event/notification.js';
import { settledThrough } from '../policy/event/order.js';
import { holdersIn } from '../store/destination/health.js';
import type { Table } from '../store/dynamo/table.js';
import { readEvents } from '../store/event/events.js';
import { ParkedItems } from '../store/event/parked.js';
import { PendingItems } from '../store/event/pending.js';
import { LaneItems } from '../store/scheduler/lanes.js';
import { pollFor } from '../util/poll.js';
import { shownId } from '../util/text.js';

const PAGE = 1000;
/** Longer than a crashed worker holds a group. */
const DISCARD_TIMEOUT_MS = 60_000;

/** What is waiting for one destination, other than what is on hold. Unless that is much, it reads none that is parked. */
export async function readWaiting(
  state: Table,
  destinationId: string,
): Promise<Pick<Health, 'waiting' | 'oldestWaitingSince'>> {
  const eventKeys = new Set<string>();
  for await (const { eventKey } of new LaneItems(state, destinationId).waiting()) eventKeys.add(eventKey);
  const items = new PendingItems(state, destinationId);
  const lists = eventKeys.size <= PAGE ? await items.getMany([...eventKeys]) : [];
  // A query is billed by size and not by item, so it leaves the partition's capacity to delivery.
  if (eventKeys.size > PAGE) for await (const { list } of items.all()) lists.push(list);
  const entries = lists.flatMap(
    (list) => list?.entries.filter((entry) => isWaiting(entry) && !isOnHold(entry)) ?? [],
  );
  const since = entries.reduce((oldest, entry) => Math.min(oldest, entry.since), Infinity);
  return entries.length > 0 ? { waiting: entries.length, oldestWaitingSince: new Date(since) } : {};
}

/** How many notifications each rule holds back at one destination, the most first. */
export async function readHeld(state: Table, destinationId: string): Promise<(HeldBy & { count: number })[]> {
  const counts = new Map<string, HeldBy & { count: number }>();
  for await (const { heldBy } of new LaneItems(state, destinationId).held()) {
    if (!heldBy) continue;
    const name = `${heldBy.kind} ${heldBy.id}`;
    counts.set(name, { ...heldBy, count: (counts.get(name)?.count ?? 0) + 1 });
  }
  return [...counts.values()].sort((a, b) => b.count - a.count);
}

export async function countWaiting(state: Table, health: Table): Promise<number> {
  let count = 0;
  for (const id of await holdersIn(health)) count += (await readWaiting(state, id)).waiting ?? 0;
  return count;
}

interface Held {
  turn: Turn & { through: number };
  groupId: string;
  count: number;
}

/** Has each event's worker drop what is held now, since only that may write its record. Returns how many it was. */
export async function discard(
  state: Table,
  queue: Sender,
  destinationId: string,
  eventId: string | undefined,
): Promise<number> {
  const events = await listHeld(state, destinationId, eventId);
  for (let start = 0; start < events.length; start += PAGE) {
    let left = events.slice(start, start + PAGE);
    await Promise.all(left.map(({ turn, groupId }) => queue.send(encodeTurn(turn, groupId))));
    const isDone = await pollFor(DISCARD_TIMEOUT_MS, async () => {
      const records = await readEvents(
        state,
        left.map(({ turn }) => turn.eventKey),
      );
      left = left.filter(
        ({ turn }, index) => !records[index] || settledThrough(records[index]) < turn.through,
      );
      return left.length === 0;
    });
    if (!isDone) throw notConfirmed(events.length - start);
  }
  return events.reduce((sum, { count }) => sum + count, 0);
}

async function listHeld(state: Table, id: string, eventId: string | undefined): Promise<Held[]> {
  const events = new Map<string, { positions: number[]; groupIn(record?: EventRecord): string }>();
  for await (const { eventKey, list } of new PendingItems(state, id).all())
    events.set(eventKey, {
      positions: list.entries.map(({ position }) => position),
      groupIn: () => list.groupId,
    });
  for await (const { eventKey, job, envelope, position } of new ParkedItems(state, id).all()) {
    // Only the ids are kept, since a job may be large.
    const ids = { eventId: job.eventId, channel: job.channel };
    const own = eventOf(job, envelope).groupId;
    const groupIn = (record?: EventRecord): string =>
      record && !record.closes ? groupIdOf(ids, record) : own;
    const known = events.get(eventKey) ?? { positions: [], groupIn };
    known.positions.push(position);
    events.set(eventKey, known);
  }
  const records = await readEvents(state, [...events.keys()]);
  return [...events].flatMap(([eventKey, { positions, groupIn }], index): Held[] => {
    const record = records[index];
    if (eventId !== undefined && record?.eventId !== shownId(eventId)) return [];
    const through = positions.reduce((a, b) => Math.max(a, b));
    const turn = {
      purpose: 'discard',
      destinationId: record?.destinationId ?? id,
      eventKey,
      through,
    } as const;
    return [{ turn, groupId: groupIn(record), count: new Set(positions).size }];
  });
}

function notConfirmed(events: number): AlertpostError {
  return new AlertpostError(
    'unavailable',
    `The delivery function did not confirm the discard within ${DISCARD_TIMEOUT_MS / 1000} s, so up to ${events} events may still be held. Check the queue's depth and the function's logs, and try again`,
  );
}
