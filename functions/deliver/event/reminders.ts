import type { Payload } from '../../contract/items/event-record.js';
import { isGroupEvent } from '../../contract/messages/ids.js';
import { leasedEventOf } from '../../contract/messages/lease.js';
import { FIRING_KEPT_MS } from '../../contract/stack/resources.js';
import type { Reminding } from '../../policy/event/event.js';
import { isKnownToFire } from '../../policy/event/repeat.js';
import { hasOptions, optionsFor } from '../../policy/hold/options.js';
import { getKeptFiring } from '../../store/event/reminders.js';
import type { EventWriter } from './writer.js';

/** An alert group makes its own reminders. */
export async function readReminding(writer: EventWriter): Promise<Reminding | undefined> {
  const { record } = writer.event;
  const { incident, eventId, destinationId } = record;
  if (incident.state !== 'firing' || !isKnownToFire(record) || isGroupEvent(eventId)) return undefined;
  const ways = Object.keys(incident.ways);
  // Its timer has just run out, or its options have changed.
  const isFresh = record.reminder !== undefined && record.reminder.timer === undefined;
  const sources = await writer.store.invocation.optionSources(destinationId, ways, isFresh);
  const isDeleted = !sources.destination.definition;
  const mayRemind = isDeleted
    ? record.reminder
    : leasedEventOf(eventId) || [sources.destination, ...sources.routes].some(hasOptions);
  if (!mayRemind) return undefined;
  const firing = await latestFiring(writer);
  if (!firing) return undefined;
  const [{ values, cause }] = optionsFor(firing.job, ways[0] ?? '', sources);
  // It keeps a timer, which saving the destination again sets off.
  if (isDeleted) return { firing, everyMs: FIRING_KEPT_MS, cause };
  return values.remindSeconds ? { firing, everyMs: values.remindSeconds * 1000, cause } : undefined;
}

async function latestFiring({
  store,
  event: { record, pending },
}: EventWriter): Promise<Payload | undefined> {
  const entry = pending.findLast(({ state }) => state === 'ALERT');
  const inList = entry && (await store.held.payloadOf(entry));
  if (inList) return inList;
  // After a crash the record may know of it, and have no reminder yet.
  const { arrived, invocation, eventKey } = store;
  if (arrived?.id === record.lastId && arrived.job.message.state === 'ALERT')
    return { job: arrived.job, envelope: arrived.envelope };
  return record.reminder && getKeptFiring(invocation.worker.state, eventKey);
}
