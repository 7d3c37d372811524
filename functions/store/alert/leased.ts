import { type LeasedAlert, leasedAlertSchema } from '../../contract/items/leased-alert.js';
import { leasedEventOf } from '../../contract/messages/lease.js';
import { FIRING_KEPT_MS, LEASES_PREFIX } from '../../contract/stack/resources.js';
import { mapBounded } from '../../util/bounded.js';
import { inChunks, take } from '../../util/lists.js';
import { batchGet, MAX_KEYS_PER_GET } from '../dynamo/batch-get.js';
import { decodeItem, type Key, keyOf, type Read, type Table, writtenElsewhere } from '../dynamo/table.js';

/** A source's alerts are spread over these, since one partition takes 1,000 write units a second. */
export const PARTITIONS = [0, 1, 2, 3];
/** Prometheus resends a resolve for 15 minutes. */
const OVER_KEPT_MS = 30 * 60_000;
const UNHEARD: LeasedAlert = { state: 'unheard' };

const partitionKeyOf = (sourceId: string, partition: number): string =>
  `${LEASES_PREFIX}${sourceId}#${partition}`;

function keyFor(eventId: string): Key {
  const { sourceId = '', fingerprint = '' } = leasedEventOf(eventId) ?? {};
  const partition = Number.parseInt(fingerprint.charAt(0), 16) % PARTITIONS.length;
  return { pk: partitionKeyOf(sourceId, partition), sk: fingerprint };
}

export function getLeased(table: Table, eventId: string): Promise<Read<LeasedAlert>> {
  return table.get(keyFor(eventId), leasedAlertSchema);
}

/** By their event ids, as they were up to a second ago. Each costs half a read unit for every 4 KB. */
export async function peekLeased(
  table: Table,
  eventIds: readonly string[],
): Promise<Map<string, LeasedAlert>> {
  const alerts = new Map<string, LeasedAlert>();
  await mapBounded(await take(inChunks(new Set(eventIds), MAX_KEYS_PER_GET)), async (ids) => {
    const fetched = await batchGet({ table, keys: ids.map(keyFor), eventual: true });
    for (const id of ids) alerts.set(id, fetched(keyFor(id), leasedAlertSchema).value ?? UNHEARD);
  });
  return alerts;
}

/** Only the worker that holds the message group of the alert's updates writes it. */
export async function putLeased(
  table: Table,
  eventId: string,
  alert: LeasedAlert,
  over: Read<LeasedAlert>,
): Promise<void> {
  const isOver = alert.state === 'resolved' || alert.state === 'ended';
  const expiresAt = Date.now() + (isOver ? OVER_KEPT_MS : FIRING_KEPT_MS);
  const key = keyFor(eventId);
  if (!(await table.put(key, alert, { over, expiresAt }))) throw writtenElsewhere(key);
}

/** The items of one of a source's partitions, with those that have expired. It reads no further than the caller goes. */
export async function* leasedIn(
  table: Table,
  { sourceId, partition, after }: { sourceId: string; partition: number; after?: string },
): AsyncGenerator<Read<LeasedAlert> & { key: Key }> {
  const pk = partitionKeyOf(sourceId, partition);
  const input = {
    KeyConditionExpression: 'pk = :pk',
    ExpressionAttributeValues: { ':pk': { S: pk } },
    ConsistentRead: true,
  };
  for await (const item of table.items(input, after === undefined ? undefined : { pk, sk: after }))
    yield { key: keyOf(item), ...decodeItem(item, leasedAlertSchema) };
}
