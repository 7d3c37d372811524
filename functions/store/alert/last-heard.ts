import type { Listing } from '../../contract/items/listing.js';
import { eventKeyAt, sourceIdOf } from '../../contract/messages/ids.js';
import { isSendersFiring } from '../../policy/event/rows.js';
import type { Table } from '../dynamo/table.js';
import { readEvents } from '../event/events.js';
import { lastHeardOf } from './last-state.js';

/** When each alert's last firing of its present severity came. A repeat writes nothing to its listing, so this asks its source and its records. */
export async function lastFiringOf(table: Table, listings: readonly Listing[]): Promise<number[]> {
  const sourced = listings.flatMap(({ eventId }) => (sourceIdOf(eventId) === undefined ? [] : eventId));
  const events = listings.flatMap(({ eventId, to, severity: worst }) =>
    to.flatMap(({ id, severity }) =>
      severity === worst ? { eventId, eventKey: eventKeyAt(id, eventId) } : [],
    ),
  );
  const [heard, records] = await Promise.all([
    lastHeardOf(table, sourced),
    readEvents(
      table,
      events.map(({ eventKey }) => eventKey),
    ),
  ]);
  return listings.map(({ eventId, openedAt }) => {
    const rows = records.flatMap((record, index) =>
      events[index]?.eventId === eventId ? (record?.recent ?? []) : [],
    );
    // A sender's clock may be ahead.
    const times = rows.filter(isSendersFiring).map(({ dispatchedAt, at }) => Math.min(dispatchedAt, at));
    return Math.max(openedAt, heard[sourced.indexOf(eventId)] ?? 0, ...times);
  });
}
