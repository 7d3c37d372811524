import { type Payload, payloadSchema } from '../../contract/items/event-record.js';
import { FIRING_KEPT_MS } from '../../contract/stack/resources.js';
import type { Key, Table } from '../dynamo/table.js';
import { eventItemKey } from './events.js';

// An event that has reminders keeps its latest firing, for them to repeat.

const keyOf = (eventKey: string): Key => ({ ...eventItemKey(eventKey), sk: 'firing' });

export async function getKeptFiring(table: Table, eventKey: string): Promise<Payload | undefined> {
  return (await table.get(keyOf(eventKey), payloadSchema)).value;
}

/** Without a firing, it deletes the one that is kept. */
export async function keepFiring(table: Table, eventKey: string, firing: Payload | undefined): Promise<void> {
  if (firing) await table.put(keyOf(eventKey), firing, { expiresAt: Date.now() + FIRING_KEPT_MS });
  else await table.delete(keyOf(eventKey));
}
