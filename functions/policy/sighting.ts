import { notificationIdOf } from '../contract/ids.js';
import type { Sighting } from '../contract/sighting.js';
import { spread } from './route.js';

/** A replica's copy of a firing is not this late. After that, the sender means that the alert is firing again. */
const LATE_COPY_MS = 120_000;
/** A time that is this far ahead is a mistake, and must not silence its event. */
const TRUSTED_AHEAD_MS = 86_400_000;

/** The latest state that was taken of a source's event. */
export interface Taken {
  /** Of the notification that was made of it. */
  id: string;
  isFiring: boolean;
  time: number;
  startTime: number;
  receivedAt: number;
  /** Where that notification went. */
  to: string[];
  /** Each destination that may have got a firing of the open incident. */
  open?: string[];
}

export type Verdict =
  /** `taken` is stored first, and then the job goes to `to`. */
  | { kind: 'news'; to: string[]; taken?: Taken }
  /** It is older than what has been taken. */
  | { kind: 'stale' }
  | { kind: 'unchanged' };

/** Sources repeat themselves and keep no order, so their own time decides what is passed on. */
export function judge(stored: Taken | undefined, sighting: Sighting): Verdict {
  const { job, receivedAt, repeatAfterSeconds, needsFiring } = sighting;
  const { state, startTime } = job.message;
  const id = notificationIdOf(job);
  if (state === 'INSUFFICIENT_DATA') return { kind: 'news', to: [job.channel.webhookId] };
  // A crash may have come between the write and the queue. The destination knows a duplicate.
  if (id === stored?.id) return { kind: 'news', to: stored.to };

  const isFiring = state === 'ALERT';
  const take = (time: number): Verdict => {
    const now = needsFiring && !isFiring && !stored?.isFiring ? [] : [job.channel.webhookId];
    const { to, open } = spread(state, now, stored?.open);
    return {
      kind: 'news',
      to,
      taken: { id, isFiring, time, startTime, receivedAt, to, open: isFiring ? open : undefined },
    };
  };
  const last = stored && stored.time <= receivedAt + TRUSTED_AHEAD_MS ? stored : undefined;
  if (!last) return take(sighting.time);
  const order =
    sighting.time - last.time || startTime - last.startTime || Number(last.isFiring) - Number(isFiring);
  if (repeatAfterSeconds === undefined) return order < 0 ? { kind: 'stale' } : take(sighting.time);

  const isSame = isFiring === last.isFiring && startTime === last.startTime;
  if (order > 0 && !isSame) return take(sighting.time);
  const sinceMs = receivedAt - last.receivedAt;
  if (isFiring && last.isFiring && sinceMs >= repeatAfterSeconds * 1000) return take(last.time);
  // Alertmanager resolves an alert that Prometheus has not refreshed, and it then comes back with its old start.
  if (isFiring && !last.isFiring && startTime >= last.startTime && sinceMs >= LATE_COPY_MS)
    return take(last.time + 1);
  return { kind: isSame ? 'unchanged' : 'stale' };
}
