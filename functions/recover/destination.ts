import type { Parked } from '../contract/event-record.js';
import type { Standing } from '../contract/health-record.js';
import type { Settings } from '../contract/settings.js';
import { replay } from '../messaging/replay.js';
import type { Sender } from '../messaging/sender.js';
import { isInQueue, isProbedSooner, isRecoverable, recoveryFor } from '../policy/recovery.js';
import type { DestinationItems } from '../store/destinations.js';
import { readEvent } from '../store/events.js';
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
  const chosen = mode === 'probe' ? await chooseProbe(recovery, candidates()) : candidates();
  const count = await replay(recovery.sender, chosen, mode);
  if (count > 0)
    recovery.logger.info(mode === 'probe' ? 'probe queued' : 'replay queued', { destinationId, count });
  return stoppedAt;
}

async function chooseProbe(
  { state, settings }: Recovery,
  candidates: AsyncIterable<Parked>,
): Promise<Parked[]> {
  let best: Parked | undefined;
  for await (const parked of candidates) {
    if (best && !isProbedSooner(parked, best)) continue;
    // It would only wait behind a notification that is being tried already.
    if (!isInQueue(await readEvent(state, parkedEventKey(parked)), settings, Date.now())) best = parked;
  }
  return best ? [best] : [];
}
