import { SEVERITIES, type Severity } from '../contract/api/severity.js';
import { Listings, listedIdOf } from '../store/alert/listing.js';
import { MAX_KEYS_PER_GET } from '../store/dynamo/batch-get.js';
import { readEvents } from '../store/event/events.js';
import { PendingItems, type PendingList } from '../store/event/pending.js';
import { inChunks, take } from '../util/lists.js';
import type { Alert } from './alerts/alert.js';
import { describeEvents, type EventHistory } from './history.js';
import { type Paged, type PageOptions, takePage } from './page.js';
import type { Tables } from './tables.js';

/** They are stored by a hash, so a page that was in order among them all would read them all. */
const SORTED_TOGETHER = 500;

/** An event that has something waiting, on hold or parked. */
export interface BacklogEvent extends EventHistory {
  /** The highest among what is held. */
  severity: Severity;
  /** Absent for an alert group's messages, and for an alert that is not listed. */
  alert?: Pick<Alert, 'id' | 'alertId' | 'labels'>;
}

interface Placed {
  eventKey: string;
  severity: Severity;
  cursor: string;
}

/** The most severe first, and then the longest held. */
export function readBacklog(
  tables: Tables,
  destinationId: string,
  options: PageOptions,
): Promise<Paged<BacklogEvent>[]> {
  async function* events(): AsyncGenerator<[string, BacklogEvent]> {
    const placed = inOrder(new PendingItems(tables.state, destinationId), options.after);
    for await (const chunk of inChunks(placed, Math.min(options.limit ?? Infinity, MAX_KEYS_PER_GET)))
      yield* await describe(tables, chunk);
  }
  return takePage(events(), options);
}

/** A cursor names both ends of the part that it was sorted in, so that the next page sorts the same events. */
async function* inOrder(items: PendingItems, after = ''): AsyncGenerator<Placed> {
  let [start = '', end = '', passed = ''] = after.split('/');
  do {
    const read = await take(items.all(start || undefined, SORTED_TOGETHER), SORTED_TOGETHER);
    const last = read[SORTED_TOGETHER - 1]?.eventKey;
    if (last && (!end || last < end)) end = last;
    yield* read
      .filter(({ eventKey }) => !end || eventKey <= end)
      .map(({ eventKey, list }) => ({ eventKey, ...placeOf(eventKey, list) }))
      .filter(({ place }) => place > passed)
      .sort((a, b) => (a.place < b.place ? -1 : 1))
      .map(({ place, ...rest }) => ({ ...rest, cursor: [start, end, place].join('/') }));
    [start, end, passed] = [end, '', ''];
  } while (start);
}

function placeOf(eventKey: string, { entries }: PendingList): { severity: Severity; place: string } {
  const severity = SEVERITIES.find((one) => entries.some((entry) => entry.severity === one)) ?? 'info';
  const since = String(Math.min(...entries.map(({ dispatchedAt }) => dispatchedAt))).padStart(16, '0');
  return { severity, place: `${SEVERITIES.indexOf(severity)}-${since}-${eventKey}` };
}

async function describe({ state, health }: Tables, placed: Placed[]): Promise<[string, BacklogEvent][]> {
  const records = await readEvents(
    state,
    placed.map(({ eventKey }) => eventKey),
  );
  const events = placed.flatMap((one, index) => (records[index] ? { ...one, record: records[index] } : []));
  const ids = [...new Set(events.map(({ record }) => listedIdOf(record.eventId)))];
  const [histories, listings] = await Promise.all([
    describeEvents(state, health, events),
    new Listings(state).getMany(ids),
  ]);
  return events.flatMap(({ cursor, severity, record }, index): [string, BacklogEvent][] => {
    const [history, id] = [histories[index], listedIdOf(record.eventId)];
    const listing = listings[ids.indexOf(id)];
    const alert = listing && { id, alertId: listing.alertId, labels: listing.labels ?? {} };
    return history?.notifications.length ? [[cursor, { ...history, severity, alert }]] : [];
  });
}
