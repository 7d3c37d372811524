import type { Job } from '../../contract/api/job.js';
import type { Hold } from '../../contract/items/hold.js';
import type { Place } from '../../contract/items/incident.js';
import type { Options } from '../hold/options.js';
import { changeOf } from './incident.js';
import type { Entry } from './notification.js';
import { lastHeard } from './owed.js';
import { type Held, liveEntries } from './pending.js';

// `holdResolveSeconds`: a resolve waits, and a firing that is no worse cancels it.

/** Whether an address or a group has taken a firing of this one's incident, and none that was less severe since. */
export function hasHeard({ record }: Held, place: Place | undefined, firing: Entry): boolean {
  return changeOf(firing, lastHeard(record.incident.owed, place, firing)) === 'repeat';
}

/** A resolve waits only from when it comes, while nothing else is pending and the present address, or its group, shows its firing. */
export function holdOfResolve(
  held: Held,
  resolve: Entry,
  { options, place, isNew }: { options: Options | undefined; place: Place | undefined; isNew: boolean },
  now: number,
): Hold | undefined {
  const { status, since, dispatchedAt } = resolve;
  if (!options || !lastHeard(held.record.incident.owed, place, resolve) || liveEntries(held).length > 1)
    return undefined;
  // Neither an edit nor a resolve that is repeated makes the wait longer.
  const latest = status.kind === 'onHold' ? status.hold.until : isNew ? Infinity : now;
  const waitMs = (options.values.holdResolveSeconds ?? 0) * 1000;
  const until = Math.min(latest, (isNew ? since : dispatchedAt) + waitMs);
  return waitMs > 0 && until > now
    ? { kind: 'holdResolve', id: options.setBy('holdResolveSeconds'), cause: options.cause, until }
    : undefined;
}

/** The waiting resolve that a firing cancels, if it is no worse than what people last heard. */
export function resolveCancelledBy(held: Held, { message }: Job, now: number): Entry | undefined {
  const [resolve] = liveEntries(held);
  const hold = resolve?.status.kind === 'onHold' ? resolve.status.hold : undefined;
  if (hold?.kind !== 'holdResolve' || hold.until <= now) return undefined;
  const { owed, number } = held.record.incident;
  const heard = owed
    .filter((one) => one.kind === 'address' || one.kind === 'group')
    .findLast((one) => one.incident === number);
  return changeOf(message, heard?.severity) === 'repeat' ? resolve : undefined;
}
