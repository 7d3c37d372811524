import type { DestinationRecord } from '../../contract/api/destination.js';
import { misaddressed } from '../destination/cause.js';
import { isOfAnotherTeam } from './incident.js';
import { type Entry, isOnHold, isWaiting } from './notification.js';
import type { Held } from './pending.js';
import { bySeverity } from './rank.js';

const DEFAULT_AFTER_SECONDS = 60;

type Definition = DestinationRecord['definition'];

/** The next notification to copy: a firing that is parked or late, and then the rest of its incident through the resolve. */
export function nextCopy(
  held: Held,
  destination: Definition | undefined,
  now: number,
): { entry: Entry; to: string } | undefined {
  const open = held.record.incident.owed.find((one) => one.kind === 'fallback');
  const to = open?.id ?? destination?.fallbackId;
  if (to === undefined) return undefined;
  const entry = uncopied(held, destination).find((one) => open || dueAt(one, destination) <= now);
  return entry && { entry, to };
}

/** When a pending firing will be late, or infinity. */
export function fallbackDeadline(held: Held, destination: Definition | undefined): number {
  return Math.min(...uncopied(held, destination).map((entry) => dueAt(entry, destination)));
}

function uncopied({ record, pending }: Held, destination: Definition | undefined): Entry[] {
  const lowest = { state: 'ALERT', severity: destination?.fallbackFrom ?? 'info' } as const;
  const isWanted = (entry: Entry): boolean =>
    entry.state === 'OK'
      ? !isOfAnotherTeam(record.incident, entry, destination)
      : entry.state === 'ALERT' &&
        entry.mayFallBack &&
        bySeverity(entry, lowest) <= 0 &&
        misaddressed(entry, destination)?.code !== 'wrong_team';
  return pending.filter(
    (entry) =>
      isWanted(entry) &&
      !isOnHold(entry) &&
      (isWaiting(entry) || entry.status.kind === 'parked') &&
      entry.position > (record.copied ?? 0),
  );
}

function dueAt(entry: Entry, destination: Definition | undefined): number {
  if (destination?.fallbackId === undefined || entry.state !== 'ALERT') return Infinity;
  // People there know all that they need to.
  if (entry.repeat === 'edit') return Infinity;
  if (entry.status.kind === 'parked') return 0;
  return entry.since + (destination.fallbackAfterSeconds ?? DEFAULT_AFTER_SECONDS) * 1000;
}
