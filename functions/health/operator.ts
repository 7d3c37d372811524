import type { Failure } from '../contract/failure.js';
import { afterEnable, GOOD_STANDING, statusOf } from '../policy/standing.js';
import { resetStreak, streakLength } from '../policy/streak.js';
import type { HealthItems } from '../store/health.js';

/** A destination's health, as an operator sees it. */
export interface Health {
  /** `failing` lasts from any failed attempt until a later success. */
  status: 'healthy' | 'failing' | 'disabled';
  /** The streak. */
  consecutiveFailures: number;
  failingSince?: Date;
  lastFailureAt?: Date;
  lastError?: Failure;
  /** Until then its notifications wait without a request. */
  coolingDownUntil?: Date;
  disabledAt?: Date;
  disabledReason?: 'manual' | 'consecutive_failure' | 'failing' | 'gone';
}

export async function readHealth(items: HealthItems): Promise<Health> {
  const [standing, streak] = await Promise.all([items.standing.current(), items.streak.current()]);
  const { failing, coolDown, manuallyDisabledAt, autoDisabled } = standing;
  const disabled =
    manuallyDisabledAt === undefined ? autoDisabled : ({ reason: 'manual', at: manuallyDisabledAt } as const);
  const now = Date.now();
  return {
    status: statusOf(standing),
    consecutiveFailures: streakLength(streak, now),
    ...(failing && {
      failingSince: new Date(failing.since),
      lastFailureAt: new Date(failing.lastAt),
      lastError: failing.lastError,
    }),
    ...(coolDown && coolDown.until > now && { coolingDownUntil: new Date(coolDown.until) }),
    ...(disabled && { disabledAt: new Date(disabled.at), disabledReason: disabled.reason }),
  };
}

export async function disable(items: HealthItems): Promise<void> {
  await items.standing.update((standing) => ({
    ...standing,
    manuallyDisabledAt: standing.manuallyDisabledAt ?? Date.now(),
  }));
}

export async function enable(items: HealthItems): Promise<void> {
  const now = Date.now();
  await items.streak.update((streak) => resetStreak(streak, now));
  await items.standing.update((standing) => afterEnable(standing, now));
}

/** For a deleted destination, so that a new one with its id starts well. Its parked notifications can still be found. */
export async function forget(items: HealthItems): Promise<void> {
  await items.streak.update((streak) => resetStreak(streak, Date.now()));
  await items.standing.update(({ parkedUntil, outbox }) => ({ ...GOOD_STANDING, parkedUntil, outbox }));
}
