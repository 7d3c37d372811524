import { AlertpostError } from '../contract/api/errors.js';
import { alertKeyOf } from '../contract/messages/ids.js';
import { withoutFigures } from '../policy/alert/listing.js';
import { Listings, listedIdIn, listedIdOf } from '../store/alert/listing.js';
import { MAX_KEYS_PER_GET } from '../store/dynamo/batch-get.js';
import type { Table } from '../store/dynamo/table.js';
import { readAlertEvents } from '../store/event/alert-events.js';
import { eventKeysOfAlert, type KeyedRecord, readEvents, scanEvents } from '../store/event/events.js';
import { inChunks } from '../util/lists.js';
import { shortened } from '../util/text.js';
import { describeEvents, type EventHistory } from './history.js';
import { type Paged, type PageOptions, takePage } from './page.js';
import type { Tables } from './tables.js';

const OUTCOMES = ['delivered', 'superseded', 'parked', 'waiting'] as const;

export interface HistoryOptions extends PageOptions {
  destinationId?: string;
  group?: string;
  /** Leaves out the notifications with another outcome, and the events that then have none. */
  outcome?: (typeof OUTCOMES)[number];
  /** The same for those whose title does not hold this text, in any letter case. */
  title?: string;
}

/** Its cursor is its key, unless it has one. */
type Found = KeyedRecord & { cursor?: string };

/** With neither an alert nor a title, it has to read through the state table. */
export async function searchHistory(
  tables: Tables,
  alertId: string | undefined,
  options: HistoryOptions,
): Promise<Paged<EventHistory>[]> {
  const { after, outcome, title } = options;
  if (outcome !== undefined && !OUTCOMES.includes(outcome))
    throw new AlertpostError('invalid_input', `Invalid options: outcome: expected ${OUTCOMES.join(', ')}`);
  const keys = alertId === undefined ? undefined : await eventKeysOfAlert(tables.state, alertKeyOf(alertId));
  const chunks = keys
    ? recordsOf(tables.state, keys.filter((key) => key > (after ?? '')).sort())
    : title
      ? titled(tables, title, after)
      : inChunks(scanEvents(tables.state, after), MAX_KEYS_PER_GET);
  const found = await takePage(matching(tables, chunks, options), options);
  return options.limit !== undefined
    ? found
    : found.sort(
        (a, b) => a.eventId.localeCompare(b.eventId) || Number(!!a.fallbackFor) - Number(!!b.fallbackFor),
      );
}

/** The events of the listed alerts whose titles may hold a text. A repeat's figures are in the records alone. */
async function* titled({ state }: Tables, title: string, after = ''): AsyncGenerator<Found[]> {
  const listings = new Listings(state);
  const plain = (text: string): string => withoutFigures(text).toLowerCase();
  const ids = new Set<string>();
  for (const list of [listings.firing, listings.ended])
    for await (const { key, value } of list.read()) {
      const titles = `${value.title}\n${'resolveTitle' in value ? value.resolveTitle : ''}`;
      if (plain(titles).includes(plain(title))) ids.add(listedIdIn(key));
    }
  const later = [...ids].filter((id) => id >= after.slice(0, id.length)).sort();
  for await (const chunk of inChunks(later, MAX_KEYS_PER_GET)) {
    const listed = (await listings.getMany(chunk)).flatMap((listing) => listing ?? []);
    yield (await readAlertEvents(state, listed))
      .map((event) => ({ ...event, cursor: listedIdOf(event.eventId) + event.eventKey }))
      .filter(({ cursor }) => cursor > after)
      .sort((a, b) => (a.cursor < b.cursor ? -1 : 1));
  }
}

async function* recordsOf(
  state: Table,
  eventKeys: Iterable<string> | AsyncIterable<string>,
): AsyncGenerator<KeyedRecord[]> {
  for await (const keys of inChunks(eventKeys, MAX_KEYS_PER_GET))
    yield (await readEvents(state, keys)).flatMap((record, index) =>
      record ? { record, eventKey: keys[index] ?? '' } : [],
    );
}

async function* matching(
  { state, health }: Tables,
  chunks: AsyncIterable<Found[]>,
  { destinationId, group, outcome, title = '' }: HistoryOptions,
): AsyncGenerator<[string, EventHistory]> {
  const words = title.toLowerCase();
  for await (const chunk of chunks) {
    const events = chunk.filter(
      ({ record }) =>
        (destinationId ?? record.destinationId) === record.destinationId &&
        (group === undefined || shortened(group) === record.group),
    );
    for (const [index, event] of (await describeEvents(state, health, events)).entries()) {
      // One that has lost its title goes by the others'.
      const titles = event.notifications.map((one) => one.title).join('\n');
      const notifications = event.notifications.filter(
        (one) =>
          (outcome ?? one.outcome) === one.outcome && (one.title ?? titles).toLowerCase().includes(words),
      );
      const { eventKey, cursor = eventKey } = events[index] as Found;
      if (notifications.length > 0) yield [cursor, { ...event, notifications }];
    }
  }
}
