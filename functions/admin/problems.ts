import { LATE_AFTER_MS } from '../policy/decide.js';
import type { Status } from './status.js';

/** A source's refusals and truncations are counted for ever, so only recent ones are news. */
const RECENT_MS = 3_600_000;

/** What needs an operator, in words. The CLI and the page agree on this. */
export function problemsIn({ queue, destinations, sources }: Status, now: number): string[] {
  const isRecent = (count: { lastAt: Date } | undefined): boolean => now - Number(count?.lastAt) < RECENT_MS;
  return [
    queue.deadLetters > 0 && `The dead-letter queue holds ${queue.deadLetters}.`,
    ...destinations.flatMap(({ id, status, parked, oldestWaitingSince }) => [
      status !== 'healthy' &&
        (status === 'unknown' ? `Jobs name ${id}, which is no destination.` : `${id} is ${status}.`),
      status === 'healthy' && parked > 0 && `${id} has ${parked} parked.`,
      now - Number(oldestWaitingSince) > LATE_AFTER_MS &&
        `${id} has a notification that has waited over five minutes.`,
    ]),
    ...sources.flatMap(({ id, silentSince, refused, truncated }) => [
      silentSince !== undefined && `The heartbeat ${id} is silent.`,
      isRecent(refused) && `Alerts from ${id} were refused in the last hour.`,
      isRecent(truncated) && `${id} truncated a group in the last hour.`,
    ]),
  ].filter((problem) => problem !== false);
}
