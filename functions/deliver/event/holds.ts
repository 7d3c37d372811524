import type { Job } from '../../contract/api/job.js';
import type { EventRecord } from '../../contract/items/event-record.js';
import type { Hold } from '../../contract/items/hold.js';
import { isGroupEvent, sourceIdOf, wayOf } from '../../contract/messages/ids.js';
import type { Grouping } from '../../contract/messages/member.js';
import type { Facts } from '../../policy/event/event.js';
import { asFiring } from '../../policy/event/incident.js';
import { type Entry, isOnHold } from '../../policy/event/notification.js';
import { liveEntries, liveFirings, waysBringing } from '../../policy/event/pending.js';
import { groupingOf } from '../../policy/group/grouping.js';
import { areEmpty, holdsOf } from '../../policy/hold/hold.js';
import { type Options, optionsFor } from '../../policy/hold/options.js';
import { readOpenedAt } from '../alert/listing.js';
import type { Invocation } from '../batch/invocation.js';
import { EDIT_MS } from '../destinations.js';
import type { EventWriter } from './writer.js';

type Ruled = Pick<Facts, 'holds' | 'options' | 'groupings'>;

/** What the rules say of each pending notification. */
export async function readHolds(writer: EventWriter): Promise<Ruled> {
  // A firing on hold is dropped with its resolve, so the cache is believed only when it holds nothing, now or before.
  const cached = writer.event.pending.some(isOnHold) ? undefined : await read(writer, false);
  return cached?.holds.size === 0 ? cached : read(writer, true);
}

/** For one that is about to be sent. */
export async function isHeldBack(
  invocation: Invocation,
  record: EventRecord,
  entry: Entry,
  job: Job,
): Promise<boolean> {
  if (entry.state !== 'ALERT' || job.alertGroup) return false;
  const ways = waysBringing(record, entry);
  const rules = await invocation.rules(record, ways, false);
  // It has had its first wait.
  const symptoms = await invocation.worker.inhibitions.symptomsOf(rules.inhibitions, job, async () => 0);
  return holdsOf({ job, ways, symptoms }, rules, Date.now()).length > 0;
}

/** The alert group that the options give the first pending firing, unless they may have been others since then. */
export async function groupKeySince(writer: EventWriter, since: number): Promise<string | undefined> {
  const { invocation, destinationId } = writer.store;
  const [firing] = liveFirings(writer.event);
  if (!firing) return undefined;
  const ways = waysBringing(writer.event.record, firing);
  const { destination, routes } = await invocation.optionSources(destinationId, ways, true);
  const isSteady = [destination, ...routes].every(
    ({ definition, savedAt = 0 }) => definition && savedAt + EDIT_MS < since,
  );
  return isSteady ? (await read(writer, true)).groupings.get(firing.position)?.groupKey : undefined;
}

async function read({ store, event }: EventWriter, isFresh: boolean): Promise<Ruled> {
  const { record } = event;
  const [holds, options] = [new Map<number, Hold>(), new Map<number, Options>()];
  const groupings = new Map<number, Grouping>();
  // These have options even where nobody has set any.
  const hasDefaults = sourceIdOf(record.eventId) !== undefined || isGroupEvent(record.eventId);
  const firings = liveFirings(event);
  for (const entry of record.closes ? [] : liveEntries(event)) {
    const { position, way = wayOf(record) } = entry;
    const ways = waysBringing(record, entry);
    const rules = await store.invocation.rules(record, ways, isFresh);
    const payload = (hasDefaults || !areEmpty(rules)) && (await store.held.payloadOf(entry));
    if (!payload) continue;
    const job = asFiring(record.incident, payload.job);
    const all = [way, ...(entry.state === 'ALERT' ? ways : [])].map((one) => optionsFor(job, one, rules)[0]);
    const [first] = all as [Options];
    if (job.alertGroup) {
      // Its members have had their holds. Only a fallback or a route has options of its own for it.
      const { sendResolved = first.values.sendResolved } = payload.envelope;
      options.set(position, { ...first, values: { sendResolved } });
      continue;
    }
    const grouping = groupingOf(job, payload.envelope.senderGroup, first, rules.destination);
    if (grouping) groupings.set(position, grouping);
    // A firing is owed its resolve if any of its ways wants one.
    options.set(position, all.find(({ values }) => values.sendResolved !== false) ?? first);
    if (!firings.includes(entry)) continue;
    const { worker } = store.invocation;
    const symptoms = await worker.inhibitions.symptomsOf(rules.inhibitions, job, async () => {
      // People know of this incident, so a change to it has no first wait.
      if (record.told?.[0] === entry.incident) return 0;
      await store.listing;
      return readOpenedAt(worker, job.eventId, entry.dispatchedAt);
    });
    const [hold] = holdsOf({ job, ways, symptoms }, rules, Date.now());
    if (hold) holds.set(position, hold);
  }
  return { holds, options, groupings };
}
