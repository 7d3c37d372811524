import type { Lease } from '../../contract/items/leased-alert.js';
import type { LeaseUpdate, SweepTimes } from '../../contract/messages/lease.js';

// An alert may outlast its `endsAt` by two leases. Most of that spares writes, and the rest lets one sweep serve many alerts.

/** Resends come up to half a lease apart, so three in four need not be stored. */
const SPARE_LEASES = 1.75;
const SWEEP_LEASES = 0.125;
const ALLOWED_LEASES = 2;
const ON_TIME_MS = 5000;

export function leaseOf(update: LeaseUpdate, before: Lease | undefined): Lease {
  const { time, receivedAt, endsAt, lacksStart } = update;
  const lengthMs = endsAt - receivedAt;
  const until = endsAt + Math.floor(SPARE_LEASES * lengthMs);
  const startsAt = before && lacksStart ? before.startsAt : Math.max(time, before?.startsAt ?? 0);
  return { startsAt, receivedAt, lengthMs, until, isExcused: false };
}

/** Nothing, if an update from `receivedAt` is on time, or a whole lease is left anyway. */
export function afterDelay(lease: Lease, receivedAt: number, now: number): Lease | undefined {
  const until = now + lease.lengthMs;
  return now - receivedAt > ON_TIME_MS && until > lease.until ? { ...lease, until } : undefined;
}

export function sweepDueAt({ until, lengthMs }: Lease): number {
  return until + Math.floor(SWEEP_LEASES * lengthMs);
}

/** Whether the stored lease would end neither too soon nor too late for this firing. */
export function covers(lease: Lease, { time, receivedAt, endsAt }: LeaseUpdate): boolean {
  if (time > lease.startsAt || endsAt > lease.until) return false;
  const isOvertaken = receivedAt < lease.receivedAt;
  return isOvertaken || sweepDueAt(lease) <= endsAt + ALLOWED_LEASES * (endsAt - receivedAt);
}

/** What is left of a lease at a sweep. After a failure of ours it runs anew. */
export function remainderOf(lease: Lease, { at, missedAt, lateAt }: SweepTimes): Lease | undefined {
  if (lease.until > at) return lease;
  // Our lateness counts only once, or workers that are often late would never end it.
  const isForLateness = !lease.isExcused && lateAt > missedAt;
  const until = (isForLateness ? lateAt : missedAt) + lease.lengthMs;
  return until > at ? { ...lease, until, isExcused: lease.isExcused || isForLateness } : undefined;
}
