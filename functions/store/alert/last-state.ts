import { type Alert, alertSchema } from '../../contract/items/alert.js';
import { hashOf } from '../../contract/messages/ids.js';
import { leasedEventOf } from '../../contract/messages/lease.js';
import { FIRING_KEPT_MS, IDLE_KEPT_MS } from '../../contract/stack/resources.js';
import { getAll } from '../dynamo/batch-get.js';
import { type Key, type Read, type Table, writtenElsewhere } from '../dynamo/table.js';
import { peekLeased } from './leased.js';

const keyOf = (eventId: string): Key => ({ pk: `taken#${hashOf(eventId)}`, sk: '-' });

export function getLastState(table: Table, eventId: string): Promise<Read<Alert>> {
  return table.get(keyOf(eventId), alertSchema);
}

/** When each source's alert was last heard firing, if it still fires. A repeat that changed nothing is not stored. */
export async function lastHeardOf(
  table: Table,
  eventIds: readonly string[],
): Promise<(number | undefined)[]> {
  const plain = eventIds.filter((id) => !leasedEventOf(id));
  const [reads, leased] = await Promise.all([
    getAll(table, plain.map(keyOf), alertSchema),
    peekLeased(table, eventIds.filter(leasedEventOf)),
  ]);
  const heard = new Map<string | undefined, number>();
  for (const [index, { value }] of reads.entries())
    if (value?.state === 'firing') heard.set(plain[index], value.receivedAt);
  for (const [id, alert] of leased)
    if (alert.state === 'firing')
      heard.set(id, Math.max(...Object.values(alert.leases).map(({ receivedAt }) => receivedAt)));
  return eventIds.map((id) => heard.get(id));
}

/** Only the worker that holds the message group of the alert's updates writes it. */
export async function putLastState(
  table: Table,
  eventId: string,
  alert: Alert,
  over: Read<Alert>,
): Promise<void> {
  const expiresAt = Date.now() + (alert.state === 'resolved' ? IDLE_KEPT_MS : FIRING_KEPT_MS);
  if (!(await table.put(keyOf(eventId), alert, { over, expiresAt }))) throw writtenElsewhere(keyOf(eventId));
}
