import { AlertpostError } from '../contract/errors.js';
import type { EventRecord } from '../contract/event-record.js';
import { groupIdOf } from '../contract/ids.js';
import { sleep } from '../contract/timers.js';
import { encodeTurn } from '../contract/turn.js';
import type { Sender } from '../messaging/sender.js';
import { shownId } from '../policy/event-record.js';
import { isWaiting } from '../policy/notification.js';
import { lanePrefix } from '../policy/tickets.js';
import { readEvents } from '../store/events.js';
import { troubles } from '../store/health.js';
import { LineItems } from '../store/lines.js';
import { ParkedItems, parkedEventKey } from '../store/parked.js';
import type { Table } from '../store/table.js';
import { TicketItems } from '../store/tickets.js';

const PAGE = 1000;
/** Longer than a crashed worker holds a group. */
const DISCARD_TIMEOUT_MS = 60_000;

/** How many notifications are waiting in all the backlogs. It reads none that is parked. */
export async function countWaiting(state: Table, health: Table): Promise<number> {
  let count = 0;
  for await (const { destinationId, chain } of troubles(health)) {
    if (!chain.isHolding) continue;
    const tickets = new TicketItems(state, destinationId);
    const eventKeys = new Set<string>();
    // Every line with something waiting has a ticket in one of these lanes.
    for (const lane of ['fallback', 'deadline'] as const) {
      let after: string | undefined;
      do {
        const page = await tickets.page(lanePrefix(lane), PAGE, after);
        for (const { eventKey } of page) eventKeys.add(eventKey);
        after = page[PAGE - 1]?.key;
      } while (after);
    }
    for (const line of await new LineItems(state, destinationId).getMany([...eventKeys]))
      count += line?.entries.filter(isWaiting).length ?? 0;
  }
  return count;
}

interface Held {
  eventKey: string;
  groupId: string;
  positions: Set<number>;
  through: number;
}

/** Has each event's worker drop what is held now, since only that may write its record. Returns how many it was. */
export async function discard(
  state: Table,
  queue: Sender,
  destinationId: string,
  eventId: string | undefined,
): Promise<number> {
  let events = await listHeld(state, destinationId);
  if (eventId !== undefined)
    events = await filterByRecord(state, events, (record) => record?.eventId === shownId(eventId));
  for (let start = 0; start < events.length; start += PAGE) {
    let left = events.slice(start, start + PAGE);
    await Promise.all(
      left.map(({ eventKey, groupId, through }) =>
        queue.send(encodeTurn({ purpose: 'discard', destinationId, eventKey, through }, groupId)),
      ),
    );
    for (
      let waitedMs = 0, pauseMs = 25;
      left.length > 0;
      waitedMs += pauseMs, pauseMs = Math.min(1000, pauseMs * 2)
    ) {
      if (waitedMs > DISCARD_TIMEOUT_MS) throw notConfirmed(events.length - start);
      await sleep(pauseMs);
      left = await filterByRecord(
        state,
        left,
        (record, { through }) => Math.max(record?.discarded ?? 0, record?.delivered ?? 0) < through,
      );
    }
  }
  return events.reduce((count, { positions }) => count + positions.size, 0);
}

async function listHeld(state: Table, destinationId: string): Promise<Held[]> {
  const events = new Map<string, Held>();
  const add = (eventKey: string, groupId: string, position: number): void => {
    const held = events.get(eventKey) ?? { eventKey, groupId, positions: new Set(), through: 0 };
    events.set(eventKey, {
      ...held,
      positions: held.positions.add(position),
      through: Math.max(held.through, position),
    });
  };
  for await (const { eventKey, line } of new LineItems(state, destinationId).all())
    for (const { position } of line.entries) add(eventKey, line.groupId, position);
  for await (const parked of new ParkedItems(state, destinationId).all())
    add(parkedEventKey(parked), groupIdOf(parked.job, parked.envelope.copyOf), parked.position);
  return [...events.values()];
}

async function filterByRecord(
  state: Table,
  events: Held[],
  isKept: (record: EventRecord | undefined, held: Held) => boolean,
): Promise<Held[]> {
  const records = await readEvents(
    state,
    events.map(({ eventKey }) => eventKey),
  );
  return events.filter((held, index) => isKept(records[index], held));
}

function notConfirmed(events: number): AlertpostError {
  return new AlertpostError(
    'unavailable',
    `The delivery function did not confirm the discard within ${DISCARD_TIMEOUT_MS / 1000} s, so up to ${events} events may still be held. Check the queue's depth and the function's logs, and try again`,
  );
}
