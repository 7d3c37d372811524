import type { Parked } from '../contract/event-record.js';
import type { Standing } from '../contract/health-record.js';
import type { Settings } from '../contract/settings.js';
import { replay } from '../messaging/replay.js';
import type { Sender } from '../messaging/sender.js';
import { isInQueue, isProbedSooner, isRecoverable, recoveryFor } from '../policy/recovery.js';
import { MAX_KEYS_PER_GET } from '../store/batch-get.js';
import type { DestinationItems } from '../store/destinations.js';
import { readEvents } from '../store/events.js';
import { ParkedItems, parkedEventKey } from '../store/parked.js';
import type { Table } from '../store/table.js';
import type { Logger } from '../telemetry/telemetry.js';

export interface Recovery {
  settings: Settings;
  logger: Logger;
  state: Table;
  destinations: DestinationItems;
  sender: Sender;
  hasTime(): boolean;
}

/** Replays or probes one destination. If time runs out, it returns the last event that it looked at. */
export async function recoverDestination(
  recovery: Recovery,
  destinationId: string,
  standing: Standing,
  afterEventKey: string | undefined,
): Promise<string | undefined> {
  const mode = recoveryFor(standing, recovery.settings, Date.now());
  if (!mode) return undefined;
  const { value: destination, revision } = await recovery.destinations.get(destinationId);
  if (!destination) return undefined;

  let stoppedAt: string | undefined;
  async function* candidates(): AsyncGenerator<Parked> {
    for await (const parked of new ParkedItems(recovery.state, destinationId).newest(afterEventKey)) {
      if (isRecoverable(parked, revision)) yield parked;
      if (recovery.hasTime()) continue;
      stoppedAt = parkedEventKey(parked);
      return;
    }
  }
  const chosen =
    mode === 'probe' ? await chooseProbe(recovery, candidates()) : chooseReplays(recovery, candidates());
  const count = await replay(recovery.sender, chosen, mode);
  if (count > 0)
    recovery.logger.info(mode === 'probe' ? 'probe queued' : 'replay queued', { destinationId, count });
  return stoppedAt;
}

async function chooseProbe(recovery: Recovery, candidates: AsyncIterable<Parked>): Promise<Parked[]> {
  let best: Parked | undefined;
  for await (const parked of candidates) {
    if (!best || isProbedSooner(parked, best)) best = (await notInQueue(recovery, [parked]))[0] ?? best;
  }
  return best ? [best] : [];
}

async function* chooseReplays(recovery: Recovery, candidates: AsyncIterable<Parked>): AsyncGenerator<Parked> {
  const chunk: Parked[] = [];
  for await (const parked of candidates) {
    if (chunk.push(parked) === MAX_KEYS_PER_GET) yield* await notInQueue(recovery, chunk.splice(0));
  }
  yield* await notInQueue(recovery, chunk);
}

/** Any other would only wait behind a notification that is being tried already, and hold up the next. */
async function notInQueue({ state, settings }: Recovery, chunk: readonly Parked[]): Promise<Parked[]> {
  const records = await readEvents(state, chunk.map(parkedEventKey));
  return chunk.filter((_, index) => !isInQueue(records[index], settings, Date.now()));
}
