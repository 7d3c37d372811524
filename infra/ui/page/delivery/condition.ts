import type { DestinationStatus, Mute } from '../../../../functions/index.js';
import type { Answer } from '../ask.js';
import type { Tone } from '../parts.js';
import { counted, type Status } from '../status.js';

export function isAllMuted(id: string, mutes: readonly Mute[]): boolean {
  return mutes.some(
    ({ destinationId = id, match = {}, from }) =>
      destinationId === id && !from && Object.keys(match).length === 0,
  );
}

/** One word for a destination. Its health alone says nothing of what is parked or held there. */
export function conditionOf(
  destination: DestinationStatus,
  { value, error }: Answer<Status>,
): [word: string, Tone] {
  const { id, service, status, parked, waiting, heldBy } = destination;
  if (error) return ['not known', 'plain'];
  if (status !== 'healthy') return [status === 'unknown' ? 'not saved' : status, 'bad'];
  if (parked > 0) return ['pages parked', 'bad'];
  if (value?.findings.some(({ destinationId }) => destinationId === id)) return ['late', 'bad'];
  if (isAllMuted(id, value?.mutes ?? [])) return ['all muted', 'wary'];
  if (waiting > 0) return ['pages waiting', 'wary'];
  if (heldBy) return ['pages on hold', 'wary'];
  return service === 'none' ? ['tells nobody', 'plain'] : ['healthy', 'good'];
}

export function describeHolding({ heldBy }: DestinationStatus): string | undefined {
  return heldBy && `${counted(...heldBy.map(({ count }) => count))} on hold`;
}

export function describeBacklog(destination: DestinationStatus): string | undefined {
  const { waiting, parked } = destination;
  const parts = [
    waiting > 0 && `${counted(waiting)} waiting`,
    parked > 0 && `${counted(parked)} parked`,
    describeHolding(destination),
  ];
  return parts.filter(Boolean).join(', ') || undefined;
}
