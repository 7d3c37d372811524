import type { StoredMute } from '../contract/mute.js';
import { mutable, muteOf, mutesFor, withMutes } from '../policy/mute.js';
import { isMuted } from '../policy/notification.js';
import { mutesItem } from '../store/mutes.js';
import type { Invocation } from './invocation.js';
import type { Ledger } from './ledger.js';

/** A destination's standing says whether it may have any, so that mutes cost nothing where there are none. */
export async function activeMutes(
  { worker, health }: Invocation,
  destinationId: string,
  isFresh = false,
): Promise<StoredMute[]> {
  const { mutedUntil = 0 } = await health(destinationId).standing();
  if (mutedUntil <= Date.now() && !isFresh) return [];
  const { mutes } = await (isFresh ? mutesItem(worker.health.table) : worker.mutes).current();
  return mutesFor(mutes, destinationId, Date.now());
}

export async function applyMutes(ledger: Ledger): Promise<void> {
  const { invocation, held } = ledger;
  const firings = mutable(ledger.event);
  // The scheduler may have sent a turn for an unmute that the cache does not know yet.
  const isFresh = firings.some((entry) => isMuted(entry) && held.isSpending);
  const mutes = firings.length > 0 ? await activeMutes(invocation, ledger.destinationId, isFresh) : [];
  const covering = new Map<number, StoredMute>();
  for (const entry of mutes.length > 0 ? firings : []) {
    const payload = await held.payloadOf(entry);
    const mute = payload && muteOf(mutes, payload.job);
    if (!mute) continue;
    covering.set(entry.position, mute);
    // A new mute starts the job's time again, and a parked job moves back among the waiting ones.
    if (entry.status.kind !== 'muted' || entry.status.muteId !== mute.id) held.carry(entry.position, payload);
  }
  ledger.event = withMutes(ledger.event, covering, invocation.worker.settings, Date.now());
}
