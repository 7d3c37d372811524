import type { Parked } from '../contract/event-record.js';
import type { Standing, Streak } from '../contract/health-record.js';
import { notificationIdOf } from '../contract/ids.js';
import { RETENTION_SECONDS } from '../contract/resources.js';
import type { Settings } from '../contract/settings.js';
import { circuitAfterAnswer, circuitAfterFailure } from './circuit.js';
import { shownId } from './event-record.js';
import { type Cause, iso, raise } from './outbox.js';
import { type FailedAttempt, streakLength } from './streak.js';

const HOUR_MS = 3_600_000;
const LONG_FAILING_NOTIFICATIONS = 3;
const MAX_RUN_IDS = 8;

export const GOOD_STANDING: Standing = {
  inARow: [],
  succeededAt: 0,
  enabledAt: 0,
  parkedUntil: 0,
  hourly: {},
  outbox: [],
};

export function statusOf(standing: Standing): 'healthy' | 'failing' | 'disabled' {
  if (standing.manuallyDisabledAt !== undefined || standing.autoDisabled) return 'disabled';
  return standing.failing ? 'failing' : 'healthy';
}

/** Whether a success would change anything. */
export function isUnwell(standing: Standing): boolean {
  return Boolean(standing.failing ?? standing.coolDown ?? standing.autoDisabled);
}

export function afterFailure(
  before: Standing,
  attempt: FailedAttempt,
  settings: Settings,
  random: number,
): Standing {
  const { at, outcome } = attempt;
  const circuit = circuitAfterFailure(before, attempt, settings, random);
  // A later success was recorded first. Only a wait that the receiver asked for still matters.
  if (at < before.succeededAt) return outcome.kind === 'throttled' ? { ...before, ...circuit } : before;

  const since = before.failing?.since ?? at;
  const lastAt = Math.max(at, before.failing?.lastAt ?? 0);
  const failing = {
    since,
    lastAt,
    lastError: outcome.failure,
    announced: before.failing?.announced ?? false,
  };
  let standing = applyLongFailingRule({ ...before, ...circuit, failing }, attempt, settings);

  const isOpen = ({ coolDown }: Standing): boolean => coolDown !== undefined && !coolDown.throttled;
  if (isOpen(standing) && !isOpen(before)) {
    const topic = 'alert.destination.unreachable';
    standing = hourly(standing, topic, attempt, (item, held_back) =>
      raise(announce(item), topic, attempt, { since: iso(since), last_error: outcome.failure, held_back }),
    );
  }
  return outcome.failure.status === 410 ? autoDisable(standing, 'gone', attempt, settings) : standing;
}

/** Carries over what a failure did to the streak, which is an item of its own. */
export function afterStreak(
  standing: Standing,
  streak: Streak,
  attempt: FailedAttempt,
  settings: Settings,
): Standing {
  if (streak.fired === 0 || !standing.failing) return standing;
  return streakLength(streak, attempt.at) >= settings.failureLimit
    ? autoDisable(announce(standing), 'consecutive_failure', attempt, settings)
    : announce(standing);
}

export function afterSuccess(before: Standing, success: Cause): Standing {
  const { at } = success;
  if (!isUnwell(before) || at < before.succeededAt) return before;
  const { failing, run, autoDisabled } = before;
  const standing: Standing = {
    ...before,
    ...circuitAfterAnswer(before, at),
    succeededAt: at,
    run: run && run.since > at ? run : undefined,
    autoDisabled: autoDisabled && autoDisabled.at > at ? autoDisabled : undefined,
  };
  if (!failing) return standing;
  if (failing.lastAt > at)
    return { ...standing, failing: { ...failing, since: Math.max(failing.since, at) } };
  const well = { ...standing, failing: undefined };
  if (!failing.announced) return well;
  return raise(well, 'alert.destination.recovered', success, {
    since: iso(failing.since),
    down_for_seconds: Math.round((at - failing.since) / 1000),
  });
}

export function afterParking(before: Standing, parked: Parked): Standing {
  const { job, reason, parkedAt: at } = parked;
  const expiresAt = at + RETENTION_SECONDS * 1000;
  // The spare hour saves a write for each notification to a disabled destination.
  const standing = expiresAt > before.parkedUntil ? { ...before, parkedUntil: expiresAt + HOUR_MS } : before;
  if (reason === 'disabled') return standing;

  const topic = reason === 'exhausted' ? 'alert.attempt.exhausted_retries' : 'alert.attempt.rejected';
  const id = notificationIdOf(job);
  const cause = { destinationId: job.channel.webhookId, id: `${id}:${parked.attempts}`, at };
  const notification = {
    id,
    event_id: shownId(job.eventId),
    alert_id: job.alertId && shownId(job.alertId),
    state: job.message.state,
    attempts: parked.attempts,
  };
  return hourly(standing, topic, cause, (item, held_back) =>
    raise(item, topic, cause, { notification, last_error: parked.failure, held_back }),
  );
}

/** A fresh start for every count. Only a success ends `failing`. */
export function afterEnable(standing: Standing, at: number): Standing {
  const lifted = {
    manuallyDisabledAt: undefined,
    autoDisabled: undefined,
    coolDown: undefined,
    run: undefined,
  };
  return { ...standing, ...lifted, inARow: [], enabledAt: at };
}

function applyLongFailingRule(standing: Standing, attempt: FailedAttempt, settings: Settings): Standing {
  let run = standing.run ?? { since: attempt.at, count: 0, ids: [], raised: false };
  // Once ids have been let go, a retry is taken to have been counted with its first attempt.
  if (!run.ids.includes(attempt.notificationId) && (attempt.number === 1 || run.count < MAX_RUN_IDS)) {
    run = { ...run, count: run.count + 1, ids: [...run.ids, attempt.notificationId].slice(-MAX_RUN_IDS) };
  }
  const isLong = attempt.at - run.since >= settings.failingForSeconds * 1000;
  if (run.raised || !isLong || run.count < LONG_FAILING_NOTIFICATIONS) return { ...standing, run };
  const raised = raise(
    announce({ ...standing, run: { ...run, raised: true } }),
    'alert.destination.failing',
    attempt,
    {
      since: iso(run.since),
      failed_notifications: run.count,
      last_error: attempt.outcome.failure,
    },
  );
  return autoDisable(raised, 'failing', attempt, settings);
}

function autoDisable(
  standing: Standing,
  reason: NonNullable<Standing['autoDisabled']>['reason'],
  cause: Cause,
  settings: Settings,
): Standing {
  const { at } = cause;
  if (!settings.autoDisable || statusOf(standing) === 'disabled' || at < standing.enabledAt) return standing;
  const disabled = announce({ ...standing, autoDisabled: { reason, at } });
  return raise(disabled, 'alert.destination.disabled', cause, { reason, disabled_at: iso(at) });
}

function announce(standing: Standing): Standing {
  const { failing } = standing;
  return failing && !failing.announced ? { ...standing, failing: { ...failing, announced: true } } : standing;
}

/** Lets one event of a topic through each hour, and counts the rest for the next one. */
function hourly(
  standing: Standing,
  topic: string,
  { id: lastId, at }: Cause,
  emit: (standing: Standing, heldBack: number) => Standing,
): Standing {
  const last = standing.hourly[topic];
  const noting = (entry: Standing['hourly'][string]): Standing => ({
    ...standing,
    hourly: { ...standing.hourly, [topic]: entry },
  });
  if (!last || at - last.at >= HOUR_MS) return emit(noting({ at, heldBack: 0, lastId }), last?.heldBack ?? 0);
  return last.lastId === lastId ? standing : noting({ at: last.at, heldBack: last.heldBack + 1, lastId });
}
