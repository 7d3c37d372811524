import * as z from 'zod';
import { AlertpostError } from '../contract/api/errors.js';
import { parse } from '../contract/api/parse.js';
import type { EventRecord } from '../contract/items/event-record.js';
import { encodeTurn, type Turn } from '../contract/messages/control.js';
import { eventOf, groupIdOf, notificationIdOf } from '../contract/messages/ids.js';
import type { Sender } from '../messaging/sender.js';
import { settledThrough } from '../policy/event/order.js';
import type { Table } from '../store/dynamo/table.js';
import { readEvents } from '../store/event/events.js';
import { ParkedItems } from '../store/event/parked.js';
import { PendingItems } from '../store/event/pending.js';
import { pollFor } from '../util/poll.js';
import { shownId } from '../util/text.js';

const PAGE = 1000;
/** Longer than a crashed worker holds a group. */
const DISCARD_TIMEOUT_MS = 60_000;

export interface DiscardOptions {
  /** @default - every event */
  eventId?: string;
  /**
   * Drops only these, and the earlier ones of their events. So what has come since you looked stays.
   * @default - all that is held
   */
  notificationIds?: string[];
}

// Without its options it drops everything, so a misspelt one must not be ignored.
const optionsSchema = z.strictObject({
  eventId: z.string().optional(),
  notificationIds: z.array(z.string()).optional(),
});

export function checkDiscard(given: DiscardOptions): DiscardOptions {
  return parse(optionsSchema, given, 'invalid_input', 'options');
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
  options: DiscardOptions,
): Promise<number> {
  const events = await listHeld(state, destinationId, options);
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

async function listHeld(
  state: Table,
  id: string,
  { eventId, notificationIds }: DiscardOptions,
): Promise<Held[]> {
  const wanted = notificationIds && new Set(notificationIds);
  const events = new Map<
    string,
    { held: { id: string; position: number }[]; groupIn(record?: EventRecord): string }
  >();
  for await (const { eventKey, list } of new PendingItems(state, id).all())
    events.set(eventKey, {
      held: list.entries.map(({ id, position }) => ({ id, position })),
      groupIn: () => list.groupId,
    });
  for await (const { eventKey, job, envelope, position } of new ParkedItems(state, id).all()) {
    // Only the ids are kept, since a job may be large.
    const ids = { eventId: job.eventId, channel: job.channel };
    const own = eventOf(job, envelope).groupId;
    const groupIn = (record?: EventRecord): string =>
      record && !record.closes ? groupIdOf(ids, record) : own;
    const known = events.get(eventKey) ?? { held: [], groupIn };
    known.held.push({ id: notificationIdOf(job), position });
    events.set(eventKey, known);
  }
  const records = await readEvents(state, [...events.keys()]);
  return [...events].flatMap(([eventKey, { held, groupIn }], index): Held[] => {
    const record = records[index];
    if (eventId !== undefined && record?.eventId !== shownId(eventId)) return [];
    const chosen = held.filter((one) => wanted?.has(one.id) ?? true);
    if (chosen.length === 0) return [];
    const through = chosen.reduce((last, { position }) => Math.max(last, position), 0);
    const positions = held.map(({ position }) => position).filter((position) => position <= through);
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
