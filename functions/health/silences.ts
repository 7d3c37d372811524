import type { SourceSilences } from '../contract/items/silence.js';
import type { Sender } from '../messaging/sender.js';
import type { Table } from '../store/dynamo/table.js';
import { SilenceItems } from '../store/hold/silences.js';
import { wakeHolders } from './wake.js';

/** Changes a source's silences, and has what they no longer hold released. It is safe to repeat. */
export async function changeSilences(
  health: Table,
  queue: Sender,
  sourceId: string,
  change: (item: SourceSilences) => SourceSilences,
): Promise<SourceSilences> {
  const { before, after } = await new SilenceItems(health).of(sourceId).update(change);
  if (before.silences.length > 0) await wakeHolders(queue);
  return after;
}

export async function deleteSilences(health: Table, queue: Sender, sourceId: string): Promise<void> {
  await changeSilences(health, queue, sourceId, (item) =>
    item.silences.length > 0 ? { silences: [] } : item,
  );
}
