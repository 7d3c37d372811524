import type { Heartbeat, Silence } from '../../contract/items/heartbeat.js';
import { MAX_DELAY_SECONDS } from '../../contract/messages/wake-up.js';

/** A timer that is this late may have been lost. */
const LOST_AFTER_MS = 60_000;
/** A message that is later than this, and than a tenth of the period, shows a failure of our own. */
const ON_TIME_MS = 5000;

export interface Input {
  /** `missed` is a request that we failed to take, and that may have been a beat. */
  kind: 'beat' | 'check' | 'missed';
  /** When it was queued. Silence is judged by that time, since later beats may be waiting behind it. */
  at: number;
  /** On a check that a timer asks for: the time that it was set for. */
  timer?: number;
  /** Whether a worker may have dealt with this very message before. */
  isBack: boolean;
  /** When a request from Prometheus was last refused through our own fault. */
  missedAt?: number;
  /** Absent once it has been deleted. */
  source?: { to: string; teamId?: string; everySeconds: number; createdAt: number };
}

type Effect =
  | { kind: 'save' }
  | { kind: 'setTimer'; timer: number }
  /** The silence's firing or, with `endedAt`, its resolve. */
  | { kind: 'tell'; silence: Silence; endedAt?: number };

/** The effects are in such an order that the same input, after a crash, makes up for the rest. */
export interface Step {
  heartbeat: Heartbeat;
  effects: Effect[];
}

const SAVE: Effect = { kind: 'save' };

/** All that can happen to a heartbeat. */
export function advance(heartbeat: Heartbeat, input: Input, now: number): Step {
  const { kind, at, source } = input;
  const silence = heartbeat.state === 'silent' ? heartbeat.silence : undefined;
  const watched = heartbeat.state === 'watched' ? heartbeat : undefined;
  const resolves: Effect[] = silence ? [{ kind: 'tell', silence, endedAt: at }] : [];
  if (!source)
    return { heartbeat: { state: 'unwatched' }, effects: silence || watched ? [...resolves, SAVE] : [] };
  // A beat may come again after a crash, and must not end a silence that began with it.
  const isNews = kind === 'beat' && at > (heartbeat.lastBeatAt ?? 0);
  // It fires once, unless the source has been made anew.
  if (silence && !isNews && silence.firedAt > source.createdAt)
    return { heartbeat, effects: input.isBack ? [{ kind: 'tell', silence }] : [] };

  const lastBeatAt = isNews ? at : heartbeat.lastBeatAt;
  const since = Math.max(lastBeatAt ?? 0, source.createdAt);
  const periodMs = source.everySeconds * 1000;
  // Our lateness excuses a silence only once, or workers that are always late would never page.
  const mayExcuse = now >= since + periodMs && (watched?.excusedAt ?? 0) <= since;
  // After an outage, the check that `recover` asks for may come before the timer's.
  const lateMs = now - Math.min(input.timer ?? at, watched?.timer ?? at);
  // One that nobody watches by the end of its period may have lost its beats with the health table.
  const isLate = heartbeat.state === 'unwatched' || lateMs > Math.max(ON_TIME_MS, periodMs / 10);
  const excusedAt = kind === 'missed' || (isLate && mayExcuse) ? now : watched?.excusedAt;
  const dueAt = Math.max(since, excusedAt ?? 0, input.missedAt ?? 0) + periodMs;
  if (at >= dueAt && !silence) {
    const begun = { since, firedAt: dueAt, to: source.to, teamId: source.teamId };
    const effects: Effect[] = [SAVE, { kind: 'tell', silence: begun }];
    return { heartbeat: { state: 'silent', lastBeatAt, silence: begun }, effects };
  }

  const set = watched?.timer ?? Infinity;
  const isSet = set !== input.timer && set <= dueAt && set > at - LOST_AFTER_MS;
  const timer = isSet ? set : Math.max(now + 1, Math.min(dueAt, now + MAX_DELAY_SECONDS * 1000));
  const next: Heartbeat = { state: 'watched', lastBeatAt, excusedAt, timer };
  if (!isSet) return { heartbeat: next, effects: [...resolves, { kind: 'setTimer', timer }, SAVE] };
  return { heartbeat: next, effects: isNews || excusedAt !== watched?.excusedAt ? [SAVE] : [] };
}
