import type { Settings } from '../../contract/api/settings.js';
import type { Parked } from '../../contract/items/event-record.js';
import type { DestinationHealth, Streak } from '../../contract/items/health-record.js';
import {
  announce,
  countLongFailure,
  reportBacklog,
  reportDisabled,
  reportParked,
  reportRecovered,
  reportUnreachable,
} from './announcements.js';
import { causeOf } from './cause.js';
import type { Occasion } from './outbox.js';
import { slowedDown } from './pace.js';
import { askedUntil, scheduledMs } from './retry.js';
import { type FailedAttempt, streakLength } from './streak.js';
import { suspicionAfterFailure, suspicionAfterSuccess } from './suspected-outage.js';

/** A destination's states. Where several hold, the first counts. In each, requests keep to its pace. */
export type DestinationState =
  /** Its notifications are parked. Probes go on, unless an operator disabled it. */
  | { kind: 'disabled'; isManual: boolean }
  /** The receiver has asked for a pause, in which nothing is sent. */
  | { kind: 'paused'; until: number }
  /** Its circuit is open: first attempts and probes go, within its share of the workers, and retries wait. */
  | { kind: 'down' }
  /** Everything goes, within its share of the workers. */
  | { kind: 'slow' }
  | { kind: 'up' };

export interface Success extends Occasion {
  startedAt: number;
  /** It had been taken to be at fault itself. */
  wasBlamed?: boolean;
}

export type HealthInput =
  | { kind: 'failed'; attempt: FailedAttempt; random: number }
  /** A failure has been added to the streak, which is an item of its own. */
  | { kind: 'counted'; attempt: FailedAttempt; streak: Streak }
  | { kind: 'succeeded'; success: Success }
  /** An attempt took long while workers were scarce. */
  | { kind: 'slowAttempt'; at: number }
  | { kind: 'parked'; parked: Parked; at: number }
  /** The oldest that only waits for its turn has done so since `since`, which is long. */
  | { kind: 'backlogged'; occasion: Occasion; since: number }
  | OperatorChange;

export interface OperatorChange {
  kind: 'saved' | 'disabled' | 'enabled' | 'deleted';
  at: number;
}

const EVENTS_TO_OPEN = 5;
const UNREACHABLE_AFTER_MS = 60_000;
/** After this long without an attempt, a failure begins a new outage. */
const OUTAGE_GAP_MS = 3_600_000;
const SLOW_FOR_MS = 60_000;
/** An attempt that takes this long ties up a worker. */
export const SLOW_ATTEMPT_MS = 2000;

export const HEALTHY: DestinationHealth = {
  inARow: [],
  succeededAt: 0,
  enabledAt: 0,
  hourly: {},
  outbox: [],
};

export function stateOf(health: DestinationHealth, now: number): DestinationState {
  const { pause, slowUntil = 0 } = health;
  if (statusOf(health) === 'disabled')
    return { kind: 'disabled', isManual: health.manuallyDisabledAt !== undefined };
  if (pause && now < pause.until) return { kind: 'paused', until: pause.until };
  if (isCircuitOpen(health)) return { kind: 'down' };
  return { kind: now < slowUntil ? 'slow' : 'up' };
}

/** What an operator is told. */
export function statusOf(health: DestinationHealth): 'healthy' | 'failing' | 'disabled' {
  if (health.manuallyDisabledAt !== undefined || health.autoDisabled) return 'disabled';
  return health.failing ? 'failing' : 'healthy';
}

export function isCircuitOpen({ outage, inARow }: DestinationHealth): boolean {
  return outage !== undefined && inARow.length >= EVENTS_TO_OPEN;
}

/** A probe passes an open circuit and an automatic disable, but no manual disable and no pause. */
export function mayProbe({ manuallyDisabledAt, pause }: DestinationHealth, now: number): boolean {
  return manuallyDisabledAt === undefined && !(pause && now < pause.until);
}

/** Whether a success would change anything. */
export function isUnwell({ failing, outage, pause, autoDisabled, suspicion }: DestinationHealth): boolean {
  return Boolean(failing ?? outage ?? pause ?? autoDisabled ?? suspicion);
}

/** It returns the health itself if nothing changes. */
export function transition(
  health: DestinationHealth,
  input: HealthInput,
  settings: Settings,
): DestinationHealth {
  switch (input.kind) {
    case 'failed':
      return afterFailure(health, input.attempt, settings, input.random);
    case 'counted': {
      const { attempt, streak } = input;
      if (streak.fired === 0 || !health.failing) return health;
      const isAtLimit = streakLength(streak, attempt.at) >= settings.failureLimit;
      return isAtLimit
        ? autoDisable(announce(health), 'consecutive_failure', attempt, settings)
        : announce(health);
    }
    case 'succeeded':
      return afterSuccess(health, input.success);
    case 'slowAttempt': {
      const slowUntil = input.at + SLOW_FOR_MS;
      return slowUntil - (health.slowUntil ?? 0) < SLOW_FOR_MS / 2 ? health : { ...health, slowUntil };
    }
    case 'parked':
      return reportParked(health, input.parked, input.at);
    case 'backlogged':
      return reportBacklog(health, input.occasion, input.since);
    default:
      return afterOperator(health, input);
  }
}

/** The part of `transition` that needs no settings, which an operator's process does not have. */
export function afterOperator(health: DestinationHealth, input: OperatorChange): DestinationHealth {
  switch (input.kind) {
    case 'saved': {
      // The pause may have been asked for by another receiver than the one that it now names.
      const { pause } = health;
      return pause && pause.until > input.at ? { ...health, pause: { ...pause, until: input.at } } : health;
    }
    case 'disabled':
      return { ...health, manuallyDisabledAt: health.manuallyDisabledAt ?? input.at };
    case 'enabled': {
      // Only a success ends `failing`, or an outage.
      const lifted = {
        manuallyDisabledAt: undefined,
        autoDisabled: undefined,
        pause: undefined,
        run: undefined,
      };
      return { ...health, ...lifted, enabledAt: input.at, acquittedAt: input.at };
    }
    case 'deleted':
      return { ...HEALTHY, outbox: health.outbox };
  }
}

function afterFailure(
  before: DestinationHealth,
  attempt: FailedAttempt,
  settings: Settings,
  random: number,
): DestinationHealth {
  const { at, outcome } = attempt;
  const cause = causeOf(outcome.failure);
  const pause =
    cause === 'throttled'
      ? pauseAfter(before, attempt, settings, random)
      : pauseStillOn(before, attempt.startedAt);
  const isNewPause = cause === 'throttled' && pause?.round !== before.pause?.round;
  const pacing = isNewPause && pause && slowedDown(before, attempt.startedAt, pause.until, pause.round > 1);
  // A later success was recorded first. Only a wait that the receiver asked for still matters.
  if (at < before.succeededAt) return cause === 'throttled' ? { ...before, pause, ...pacing } : before;

  const { since = at, lastAt = at, announced = false } = before.failing ?? {};
  const failing = { since, lastAt: Math.max(at, lastAt), lastError: outcome.failure, announced };
  const isOutage = cause !== 'throttled' && cause !== 'unfit' && !attempt.isOwnFault;
  let health: DestinationHealth = {
    ...before,
    pause,
    ...pacing,
    failing,
    ...(isOutage && outageAfter(before, attempt, settings)),
    ...((attempt.isOwnFault || cause === 'unfit') && {
      suspicion: {
        ...suspicionAfterFailure(before.suspicion, attempt.eventKey, attempt.startedAt, at),
        ...(cause === 'unfit' && { hasRefusals: true }),
      },
    }),
  };
  if (cause === 'secret') return health;

  const { outage } = health;
  if (
    isOutage &&
    cause === 'down' &&
    outage &&
    !outage.isReported &&
    at - outage.since >= UNREACHABLE_AFTER_MS
  )
    health = reportUnreachable({ ...health, outage: { ...outage, isReported: true } }, attempt, outage.since);
  const counted = countLongFailure(health, attempt, settings);
  const hasFailedLong = counted.run?.raised && !health.run?.raised;
  health = hasFailedLong ? autoDisable(counted, 'failing', attempt, settings) : counted;
  return outcome.failure.status === 410 ? autoDisable(health, 'gone', attempt, settings) : health;
}

function outageAfter(
  health: DestinationHealth,
  attempt: FailedAttempt,
  settings: Settings,
): Pick<DestinationHealth, 'outage' | 'inARow'> {
  const { eventKey, at, outcome } = attempt;
  const gapMs = Math.max(OUTAGE_GAP_MS, 2000 * settings.recoverEverySeconds);
  const old = health.outage && at - health.outage.lastAt < gapMs ? health.outage : undefined;
  const others = old ? health.inARow.filter(([key]) => key !== eventKey) : [];
  return {
    outage: {
      since: Math.min(at, old?.since ?? at),
      lastAt: Math.max(at, old?.lastAt ?? at),
      askedUntil: askedUntil(outcome, at, settings.retryForSeconds),
      isReported: old?.isReported ?? false,
    },
    inARow: [...others.slice(1 - EVENTS_TO_OPEN), [eventKey, at]],
  };
}

function pauseAfter(
  { pause: current }: DestinationHealth,
  attempt: FailedAttempt,
  settings: Settings,
  random: number,
): DestinationHealth['pause'] {
  // Attempts that were under way when the pause began say nothing new, unless they ask for a longer one.
  const round = (current?.round ?? 0) + (!current || attempt.startedAt >= current.until ? 1 : 0);
  const { outcome, at } = attempt;
  const until = askedUntil(outcome, at, Infinity) ?? at + scheduledMs(round, settings, random);
  return { until: Math.max(until, current?.until ?? 0), round };
}

/** Any other outcome ends the series of pauses, but does not cut short a wait that the receiver asked for. */
function pauseStillOn({ pause }: DestinationHealth, startedAt: number): DestinationHealth['pause'] {
  return pause && startedAt < pause.until ? pause : undefined;
}

function afterSuccess(before: DestinationHealth, success: Success): DestinationHealth {
  const { startedAt, at } = success;
  if (!isUnwell(before) || at < before.succeededAt) return before;
  const { failing, outage, run, autoDisabled } = before;
  // The receiver may have gone down while this request was under way, so it speaks only for its start.
  const goesOn = outage && outage.lastAt > startedAt;
  const health: DestinationHealth = {
    ...before,
    outage: goesOn ? { ...outage, since: Math.max(outage.since, startedAt) } : undefined,
    inARow: before.inARow.filter(([, failedAt]) => goesOn && failedAt > startedAt),
    pause: pauseStillOn(before, startedAt),
    // It was slow because it was down.
    slowUntil: outage && at - startedAt < SLOW_ATTEMPT_MS ? undefined : before.slowUntil,
    ...suspicionAfterSuccess(before, success.wasBlamed ?? false, at),
    succeededAt: at,
    workedAt: Math.max(startedAt, before.workedAt ?? 0),
    run: run && run.since > at ? run : undefined,
    autoDisabled: autoDisabled && autoDisabled.at > at ? autoDisabled : undefined,
  };
  if (!failing) return health;
  if (failing.lastAt > at) return { ...health, failing: { ...failing, since: Math.max(failing.since, at) } };
  const well = { ...health, failing: undefined };
  return failing.announced ? reportRecovered(well, success, failing.since) : well;
}

function autoDisable(
  health: DestinationHealth,
  reason: NonNullable<DestinationHealth['autoDisabled']>['reason'],
  occasion: Occasion,
  settings: Settings,
): DestinationHealth {
  const { at } = occasion;
  if (!settings.autoDisable || statusOf(health) === 'disabled' || at < health.enabledAt) return health;
  return reportDisabled({ ...health, autoDisabled: { reason, at } }, occasion, reason);
}
