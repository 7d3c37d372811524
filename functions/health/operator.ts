import type { Failure } from '../contract/failure.js';
import type { Chain } from '../policy/chain.js';
import { afterOperator, type OperatorAction, stateOf, statusOf } from '../policy/destination.js';
import { resetStreak, streakLength } from '../policy/streak.js';
import type { HealthItems } from '../store/health.js';
import type { SharedItem } from '../store/shared-item.js';

/** A destination's health, as an operator sees it. */
export interface Health {
  /** `failing` lasts from any failed attempt until a later success. */
  status: 'healthy' | 'failing' | 'disabled';
  /** The streak. */
  consecutiveFailures: number;
  failingSince?: Date;
  lastFailureAt?: Date;
  lastError?: Failure;
  /** The end of a pause that the receiver asked for or, while the circuit is open, the time of the next probe. */
  coolingDownUntil?: Date;
  disabledAt?: Date;
  disabledReason?: 'manual' | 'consecutive_failure' | 'failing' | 'gone';
}

export async function readHealth(items: HealthItems, chain: SharedItem<Chain>): Promise<Health> {
  const [standing, streak] = await Promise.all([items.standing.current(), items.streak.current()]);
  const { failing, manuallyDisabledAt, autoDisabled } = standing;
  const disabled =
    manuallyDisabledAt === undefined ? autoDisabled : ({ reason: 'manual', at: manuallyDisabledAt } as const);
  const now = Date.now();
  const state = stateOf(standing, now);
  const waitsUntil =
    state.kind === 'paused'
      ? state.until
      : state.kind === 'down'
        ? ((await chain.current()).probeAt ?? 0)
        : 0;
  return {
    status: statusOf(standing),
    consecutiveFailures: streakLength(streak, now),
    ...(failing && {
      failingSince: new Date(failing.since),
      lastFailureAt: new Date(failing.lastAt),
      lastError: failing.lastError,
    }),
    ...(waitsUntil > now && { coolingDownUntil: new Date(waitsUntil) }),
    ...(disabled && { disabledAt: new Date(disabled.at), disabledReason: disabled.reason }),
  };
}

export async function applyOperator(items: HealthItems, kind: OperatorAction['kind']): Promise<void> {
  const at = Date.now();
  if (kind !== 'disabled') await items.streak.update((streak) => resetStreak(streak, at));
  await items.standing.update((standing) => afterOperator(standing, { kind, at }));
}
