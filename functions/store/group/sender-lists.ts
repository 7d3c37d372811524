import { type SenderListItem, senderListItemSchema } from '../../contract/items/group.js';
import { FIRING_KEPT_MS, IDLE_KEPT_MS } from '../../contract/stack/resources.js';
import type { Key, Table } from '../dynamo/table.js';

const keyOf = (key: string): Key => ({ pk: `senderList#${key}`, sk: '-' });

export async function getSenderList(table: Table, key: string): Promise<SenderListItem | undefined> {
  return (await table.get(keyOf(key), senderListItemSchema)).value;
}

/** Only the worker that holds the list's message group writes it. */
export async function putSenderList(table: Table, key: string, item: SenderListItem): Promise<void> {
  const expiresAt =
    Date.now() + (item.senders.some(({ firing }) => firing.length > 0) ? FIRING_KEPT_MS : IDLE_KEPT_MS);
  await table.put(keyOf(key), item, { expiresAt });
}
