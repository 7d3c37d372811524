import type { HeldBy } from '../../contract/items/hold.js';
import type { Listing } from '../../contract/items/listing.js';
import { groupEventIdOf, isGroupEvent, sourceIdOf } from '../../contract/messages/ids.js';
import { Holds } from '../../health/holds.js';
import { Inhibitions } from '../../health/inhibitions.js';
import { matchedOf, withoutFigures } from '../../policy/alert/listing.js';
import { firesDirectly, hasUnheardSeverity } from '../../policy/event/incident.js';
import { isSendersFiring } from '../../policy/event/rows.js';
import { holdsOf } from '../../policy/hold/hold.js';
import { lastHeardOf } from '../../store/alert/last-state.js';
import { listedIdOf } from '../../store/alert/listing.js';
import type { Table } from '../../store/dynamo/table.js';
import { type AlertEvent, readAlertEvents } from '../../store/event/alert-events.js';
import { mapBounded } from '../../util/bounded.js';
import { once } from '../../util/once.js';
import { describeEvents, type EventHistory, withFirstRow } from '../history.js';
import type { Tables } from '../tables.js';
import type { Alert, AlertDetails, TimelineEntry } from './alert.js';

type Entry = Extract<TimelineEntry, { kind: 'notification' }>;
/** A route or a `none` is not final. */
type Followed = AlertEvent & { entries: Entry[]; isFinal: boolean };

/** Adds to each listing what its events' records and the rules say. */
export async function describeAlerts(tables: Tables, listings: readonly Listing[]): Promise<AlertDetails[]> {
  const { state, health, destinations } = tables;
  const sourced = listings.flatMap(({ eventId }) => (sourceIdOf(eventId) === undefined ? [] : eventId));
  const [own, heard] = await Promise.all([readAlertEvents(state, listings), lastHeardOf(state, sourced)]);
  const events = [...own, ...(await groupCopiesOf(state, own))];
  const ids = [...new Set(events.map(({ record }) => record.destinationId))];
  const reads = new Map<string, ReturnType<typeof destinations.get>>();
  const readDestination: typeof destinations.get = (id) => once(reads, id, () => destinations.get(id));
  const [histories, stored] = await Promise.all([
    describeEvents(
      state,
      health,
      events.map((event) => ({ ...event, record: withFirstRow(event.record) })),
    ),
    mapBounded(ids, readDestination),
  ]);
  const notFinal = ids.filter((_, index) =>
    /^(route|none)$/i.test(stored[index]?.value?.definition.service ?? ''),
  );
  const followed = events.map((event, index) => ({
    ...event,
    entries: entriesOf(event, histories[index]),
    isFinal: !notFinal.includes(event.record.destinationId),
  }));
  const inhibitions = new Inhibitions(tables, (error) => {
    throw error;
  });
  const holds = new Holds(health, inhibitions, readDestination);
  return Promise.all(
    listings.map(async (listing) => {
      const its = followed.filter(({ eventId }) => eventId === listing.eventId);
      return describeAlert(
        listing,
        its,
        await heldByOf(holds, inhibitions, listing, its),
        heard[sourced.indexOf(listing.eventId)],
      );
    }),
  );
}

/** What holds its firings back at any destination where it fires. */
async function heldByOf(
  holds: Holds,
  inhibitions: Inhibitions,
  listing: Listing,
  events: readonly Followed[],
): Promise<HeldBy[]> {
  if (listing.state !== 'firing') return [];
  const job = matchedOf(listing);
  const symptoms = await inhibitions.symptomsOf(await inhibitions.list(), job, async () => listing.openedAt);
  const all = await Promise.all(
    events.map(async ({ record }) => {
      if (record.incident.state !== 'firing' || isGroupEvent(record.eventId)) return [];
      const ways = Object.keys(record.incident.ways);
      return holdsOf({ job, ways, symptoms }, await holds.rules(record, ways), Date.now());
    }),
  );
  return [...new Map(all.flat().map(({ kind, id }) => [`${kind} ${id}`, { kind, id }])).values()];
}

function describeAlert(
  listing: Listing,
  events: readonly Followed[],
  heldBy: HeldBy[],
  sourceHeardAt = 0,
): AlertDetails {
  const { eventId, alertId, group, severity, labels = {}, link, state, since, openedAt } = listing;
  const entries = events.flatMap((event) => event.entries);
  const heardAt = events
    .flatMap(({ record }) => (isGroupEvent(record.eventId) ? [] : record.recent.filter(isSendersFiring)))
    .map(({ dispatchedAt }) => dispatchedAt);
  return {
    id: listedIdOf(eventId),
    eventId,
    alertId,
    sourceId: sourceIdOf(eventId),
    ...latestText(listing, events),
    group,
    severity,
    labels,
    link,
    state,
    since: new Date(since),
    lastHeardAt: new Date(Math.max(openedAt, sourceHeardAt, ...heardAt)),
    resolvedAt: state === 'resolved' ? new Date(listing.resolvedAt) : undefined,
    resolveTitle: state === 'resolved' ? listing.resolveTitle : undefined,
    heldBy,
    told: toldOf(listing, events),
    stoppedAt: events.flatMap((event) => stopOf(event, listing.dispatchedAt)),
    timeline: [...listing.changes.map(describeChange), ...entries].sort((a, b) => +a.at - +b.at),
  };
}

/** A repeat does not write to the list, so a record may have newer figures. Its title is cut sooner. */
function latestText(
  { state, title, body }: Listing,
  events: readonly Followed[],
): { title: string; body: string } {
  const { incident, recent } = events.find(({ record }) => firesDirectly(record.incident))?.record ?? {};
  if (state !== 'firing' || incident?.state !== 'firing') return { title, body };
  const latest = recent?.findLast((row) => row.state === 'ALERT')?.title ?? title;
  return {
    title: withoutFigures(latest) === withoutFigures(title) ? latest : title,
    body: incident.body ?? body,
  };
}

function describeChange([time, severity, reason]: Listing['changes'][number]): TimelineEntry {
  const at = new Date(time);
  return severity === 'OK' ? { at, kind: 'resolved', reason } : { at, kind: 'firing', severity };
}

/** A route's hop tells nobody, so only what a route could not pass on is shown. */
function entriesOf(
  { record: { destinationId }, joinedAt = 0 }: AlertEvent & { joinedAt?: number },
  history: EventHistory | undefined,
): Entry[] {
  return (history?.notifications ?? []).flatMap(({ updatedAt: at, takenBy, notificationId, ...rest }) =>
    takenBy === 'route' || +rest.dispatchedAt < joinedAt
      ? []
      : {
          kind: 'notification',
          destinationId,
          at,
          ...(notificationId && { notificationId }),
          ...rest,
          ...(takenBy === 'group' && { takenBy }),
          outcome: takenBy === 'nobody' ? 'dropped' : rest.outcome,
        },
  );
}

/** Where the messages of their groups have been copied to, such as a fallback, since each member joined. */
async function groupCopiesOf(
  state: Table,
  events: readonly AlertEvent[],
): Promise<(AlertEvent & { joinedAt: number })[]> {
  const members = events.flatMap(({ eventId, record: { groupKey, destinationId: id, told } }) =>
    groupKey && told
      ? { eventId, joinedAt: told[1] + told[2], group: { eventId: groupEventIdOf(groupKey), to: [{ id }] } }
      : [],
  );
  const found = await readAlertEvents(
    state,
    members.map(({ group }) => group),
  );
  return members.flatMap(({ eventId, joinedAt, group }) =>
    found
      .filter((one) => one.eventId === group.eventId && one.record.destinationId !== group.to[0]?.id)
      .map((one) => ({ ...one, eventId, joinedAt })),
  );
}

/** An event that was open at an upgrade may have several records at a destination. */
function toldOf({ dispatchedAt }: Listing, events: readonly Followed[]): Alert['told'] {
  const pages = events.flatMap((event) => pageOf(event, dispatchedAt));
  const isTaken = ({ outcome }: Alert['told'][number]): number => Number(outcome === 'delivered');
  return pages
    .sort((a, b) => isTaken(b) - isTaken(a) || +a.at - +b.at)
    .filter((page, index) => pages.findIndex((one) => one.destinationId === page.destinationId) === index);
}

/** Of a destination's firings in this incident: the first that it took, unless it has yet to hear of a higher severity. */
function pageOf({ record, entries, isFinal }: Followed, since: number): Alert['told'] {
  const recent = entries.filter(({ dispatchedAt }) => +dispatchedAt >= since);
  const end = recent.findLastIndex(({ state }) => state === 'ALERT') + 1;
  const firings = recent.slice(recent.slice(0, end).findLastIndex(({ state }) => state === 'OK') + 1, end);
  const { told, incident } = record;
  // A resolve that was cancelled has ended the alert's incident, but not the destination's.
  const goesOn = incident.state === 'firing' && told?.[0] === incident.number && firings.length > 0;
  const taken = (goesOn ? entries.filter(({ dispatchedAt }) => +dispatchedAt === told[1]) : firings).find(
    ({ state, outcome }) => state === 'ALERT' && outcome === 'delivered',
  );
  const held = firings.findLast(({ outcome }) => outcome === 'waiting' || outcome === 'parked');
  const untaken = isFinal ? (held ?? firings.at(-1)) : undefined;
  const page = !taken || (held && hasUnheardSeverity(record.incident)) ? untaken : taken;
  if (!page || page.outcome === 'dropped') return [];
  const { outcome, at, lastErrorMessage } = page;
  return [
    {
      destinationId: record.destinationId,
      outcome,
      at,
      ...(outcome !== 'delivered' && lastErrorMessage && { lastErrorMessage }),
      ...(record.groupKey && { alertGroup: groupEventIdOf(record.groupKey) }),
    },
  ];
}

function stopOf({ entries, isFinal }: Followed, since: number): Alert['stoppedAt'] {
  const last = entries.findLast(({ state, dispatchedAt }) => state === 'ALERT' && +dispatchedAt >= since);
  if (isFinal || !last || last.outcome === 'delivered' || last.outcome === 'superseded') return [];
  return [
    { destinationId: last.destinationId, outcome: last.outcome, lastErrorMessage: last.lastErrorMessage },
  ];
}
