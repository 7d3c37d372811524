import type { Failure } from '../contract/api/failure.js';
import { encodeWakeRequest } from '../contract/messages/control.js';
import type { Sender } from '../messaging/sender.js';
import { afterOperator, type OperatorChange, stateOf, statusOf } from '../policy/destination/health.js';
import { resetStreak, streakLength } from '../policy/destination/streak.js';
import { healthItems, wakeUpItem } from '../store/destination/health.js';
import type { Table } from '../store/dynamo/table.js';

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
  /** How many notifications are waiting, if any are, and since when the oldest is. Those that are parked or on hold are not counted. */
  waiting?: number;
  oldestWaitingSince?: Date;
  disabledAt?: Date;
  disabledReason?: 'manual' | 'consecutive_failure' | 'failing' | 'gone';
}

export async function readHealth(table: Table, destinationId: string): Promise<Health> {
  const items = healthItems(table, destinationId);
  const [health, streak] = await Promise.all([items.health.current(), items.streak.current()]);
  const { failing, manuallyDisabledAt, autoDisabled } = health;
  const disabled =
    manuallyDisabledAt === undefined ? autoDisabled : ({ reason: 'manual', at: manuallyDisabledAt } as const);
  const now = Date.now();
  const state = stateOf(health, now);
  const probeAt =
    state.kind === 'down' ? (await wakeUpItem(table, destinationId).current()).probeAt : undefined;
  const waitsUntil = state.kind === 'paused' ? state.until : (probeAt ?? 0);
  return {
    status: statusOf(health),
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

/** Applies what an operator has done, and has the destination's scheduler run. */
export async function applyOperator(
  table: Table,
  queue: Sender,
  destinationId: string,
  kind: OperatorChange['kind'],
): Promise<void> {
  const { streak, health } = healthItems(table, destinationId);
  const at = Date.now();
  if (kind === 'enabled' || kind === 'deleted') await streak.update((item) => resetStreak(item, at));
  await health.update((item) => afterOperator(item, { kind, at }));
  // An operator's process knows only the FIFO queue, so `deliver` does the waking.
  if ((await wakeUpItem(table, destinationId).current()).isHolding)
    await queue.send(encodeWakeRequest(destinationId));
}
