import type { WakeUpState } from '../contract/items/scheduler.js';
import { encodeWakeRequest } from '../contract/messages/control.js';
import { encodeWakeUp } from '../contract/messages/wake-up.js';
import type { Sender } from '../messaging/sender.js';
import { wakeTime, withWakeUp } from '../policy/scheduler/wake-up-state.js';
import { wakeUpItem } from '../store/destination/health.js';
import type { Table } from '../store/dynamo/table.js';

/** Why a scheduler is woken, and so when. */
export type Reason =
  /** Its backlog has changed. */
  | 'changed'
  /** The destination works again, which matters only if something is held. */
  | 'recovered'
  /** A probe has failed, and nothing has changed until the next. */
  | 'probed';

function wantedAt(wakeUps: WakeUpState, reason: Reason): number {
  if (reason === 'probed') return wakeUps.probeAt ?? 0;
  return reason === 'changed' || wakeUps.isHolding ? 0 : Infinity;
}

/** Makes sure that a destination's scheduler will run, and see all that was written before this call. */
export async function wake(
  table: Table,
  timers: Sender,
  destinationId: string,
  reasons: readonly Reason[],
): Promise<void> {
  const item = wakeUpItem(table, destinationId);
  const wakeUps = await item.current();
  const wanted = Math.min(...reasons.map((reason) => wantedAt(wakeUps, reason)));
  const at = await sendWakeUp(timers, destinationId, wakeUps, wanted);
  if (at !== undefined) await item.update((latest) => withWakeUp(latest, wakeUps.run, at));
}

/**
 * After a change of rules: has the scheduler of one destination run, or of each that holds anything. One that begins
 * to hold later reads the rules later.
 */
export function wakeHolders(queue: Sender, destinationId?: string): Promise<void> {
  return queue.send(encodeWakeRequest(destinationId));
}

/** Returns the time of the wake-up, if one was needed. The item may say so only afterwards, since others rely on it. */
export async function sendWakeUp(
  timers: Sender,
  destinationId: string,
  wakeUps: WakeUpState,
  wanted: number,
): Promise<number | undefined> {
  const now = Date.now();
  const at = wanted === Infinity ? undefined : wakeTime(wakeUps, wanted, now);
  if (at === undefined) return undefined;
  const message = encodeWakeUp({ destinationId, run: wakeUps.run }, at - now);
  await timers.send(message);
  return now + message.delaySeconds * 1000;
}
