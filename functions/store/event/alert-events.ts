import { eventKeyAt, type Via } from '../../contract/messages/ids.js';
import type { Table } from '../dynamo/table.js';
import { earlierKeyAt } from '../migrations/event.js';
import { type KeyedRecord, readEvents } from './events.js';

/** An alert's event at one destination. */
export interface AlertEvent extends KeyedRecord {
  /** The whole `eventId`, which a record may have cut. */
  eventId: string;
}

type Wanted = Omit<AlertEvent, 'record'>;

/** Follows alerts from the destinations that their senders named to each route's targets and each fallback. */
export async function readAlertEvents(
  state: Table,
  alerts: readonly { eventId: string; to: readonly { id: string }[] }[],
): Promise<AlertEvent[]> {
  const found: AlertEvent[] = [];
  const seen = new Set<string>();
  let wanted = alerts.flatMap(({ eventId, to }) => to.flatMap(({ id }) => keysAt(id, eventId, {})));
  while (wanted.length > 0) {
    const unseen = wanted.filter(({ eventKey }) => !seen.has(eventKey) && seen.add(eventKey));
    const records = await readEvents(
      state,
      unseen.map(({ eventKey }) => eventKey),
    );
    const events = unseen.flatMap((one, index) => (records[index] ? { ...one, record: records[index] } : []));
    found.push(...events);
    wanted = events.flatMap(copiesOf);
  }
  return found;
}

function copiesOf({ eventId, record }: AlertEvent): Wanted[] {
  const { destinationId, routedBy, passed, copiedTo = [], incident } = record;
  const owed = incident.owed.flatMap((one) =>
    one.kind === 'target' || one.kind === 'fallback' ? one.id : [],
  );
  const via = passed ? { routedBy: destinationId } : { copyOf: destinationId, routedBy };
  return [...owed, ...copiedTo, ...(passed?.to ?? [])].flatMap((id) => keysAt(id, eventId, via));
}

function keysAt(id: string, eventId: string, via: Via): Wanted[] {
  const keys = [eventKeyAt(id, eventId), earlierKeyAt(id, eventId, via) ?? []].flat();
  return keys.map((eventKey) => ({ eventId, eventKey }));
}
