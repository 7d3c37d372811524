import { eventRecordSchema, parkedSchema } from '../contract/items/event-record.js';
import { encodeTurn } from '../contract/messages/control.js';
import { groupIdOf } from '../contract/messages/ids.js';
import { FIRING_KEPT_MS } from '../contract/stack/resources.js';
import type { Sender } from '../messaging/sender.js';
import { decodeItem, type Item, keyOf, type Table } from '../store/dynamo/table.js';
import { eventItemKey, eventKeyOf, isRecordKey } from '../store/event/events.js';
import { parkedEventKey } from '../store/event/parked.js';
import { PendingItems } from '../store/event/pending.js';
import { isUnlisted } from '../store/migrations/listing.js';
import { isOld, mayBeOpen, pendingListOf } from '../store/migrations/upgrade.js';

/** Does for one item of the state table what an upgrade that began at `since` asks. It may be done again. */
export async function upgradeItem(state: Table, queue: Sender, item: Item, since: number): Promise<void> {
  const own = isRecordKey(keyOf(item)) ? decodeItem(item, eventRecordSchema).value : undefined;
  if (own && isOld(item) && mayBeOpen(own)) await state.extend(item, since + FIRING_KEPT_MS);
  if (own && isUnlisted(own)) {
    // Its own worker lists it, so that no resolve can come in between.
    const { eventId, destinationId } = own;
    const turn = { purpose: 'review', destinationId, eventKey: eventKeyOf(keyOf(item)) } as const;
    await queue.send(
      encodeTurn(turn, groupIdOf({ eventId, channel: { type: 'webhook', webhookId: destinationId } }, own)),
    );
  }

  if (!isOld(item)) return;
  const eventKey = parkedEventKey(keyOf(item));
  const parked = eventKey && decodeItem(item, parkedSchema).value;
  if (!parked) return;
  const { value: record } = await state.get(eventItemKey(eventKey), eventRecordSchema);
  const list = record && pendingListOf(record, parked);
  if (!list) return;
  const { destinationId } = record;
  const lists = new PendingItems(state, destinationId);
  const stored = await lists.get(eventKey);
  if (!stored.value) await lists.save(eventKey, list, stored);
  // The event's own worker writes the lane entries, so a list without any may still lack its review.
  if (Object.keys(stored.value?.lanes ?? {}).length === 0)
    await queue.send(encodeTurn({ purpose: 'review', destinationId, eventKey }, list.groupId));
}
