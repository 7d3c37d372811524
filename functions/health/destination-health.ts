import { describeError } from '../contract/errors.js';
import type { Parked } from '../contract/event-record.js';
import type { Standing } from '../contract/health-record.js';
import type { OperatorEvent } from '../contract/operator-events.js';
import type { Settings } from '../contract/settings.js';
import type { Publish } from '../messaging/topic.js';
import { type Gate, gate, withTrial } from '../policy/circuit.js';
import type { Cause } from '../policy/outbox.js';
import { afterFailure, afterParking, afterStreak, afterSuccess, isUnwell } from '../policy/standing.js';
import { addFailure, type FailedAttempt, resetStreak } from '../policy/streak.js';
import type { HealthItems } from '../store/health.js';
import type { SharedItem } from '../store/shared-item.js';
import type { Logger } from '../telemetry/telemetry.js';

/** An event is left to the worker that raised it for this long, so that racing workers publish it once. */
const ABANDONED_AFTER_MS = 20_000;

export interface HealthContext {
  settings: Settings;
  publish: Publish;
  logger: Logger;
}

interface WithOutbox {
  outbox: OperatorEvent[];
}

/** Applies what attempts show about one destination, and tells operators. Each step is safe to repeat. */
export class DestinationHealth {
  readonly #items: HealthItems;
  readonly #context: HealthContext;

  constructor(items: HealthItems, context: HealthContext) {
    this.#items = items;
    this.#context = context;
  }

  standing(): Promise<Standing> {
    return this.#items.standing.current();
  }

  /** Returns `trial` to the one caller that may go first. */
  async claimTrial(): Promise<Gate> {
    const now = Date.now();
    const gateOf = (standing: Standing): Gate => gate(standing, false, this.#context.settings, now);
    const { before } = await this.#items.standing.update((standing) =>
      gateOf(standing).kind === 'trial' ? withTrial(standing, now) : standing,
    );
    return gateOf(before);
  }

  // The standing comes first here and last in `succeeded`, so that while it is well there is no streak to reset.
  async failed(attempt: FailedAttempt): Promise<void> {
    const { settings } = this.#context;
    const { standing, streak } = this.#items;
    await this.#change(standing, (item) => afterFailure(item, attempt, settings, Math.random()));
    if (attempt.outcome.kind === 'throttled') return;
    const counted = await this.#change(streak, (item) => addFailure(item, attempt, settings));
    if (counted.fired > 0)
      await this.#change(standing, (item) => afterStreak(item, counted, attempt, settings));
  }

  async succeeded(success: Cause): Promise<void> {
    if (!isUnwell(await this.standing())) return;
    await this.#change(this.#items.streak, (item) => resetStreak(item, success.at));
    await this.#change(this.#items.standing, (item) => afterSuccess(item, success));
  }

  async parked(parked: Parked): Promise<void> {
    await this.#change(this.#items.standing, (item) => afterParking(item, parked));
  }

  /** Publishes what a crash or an outage of SNS left behind. */
  async publishAbandoned(): Promise<void> {
    await this.#change(this.#items.streak, (item) => item);
    await this.#change(this.#items.standing, (item) => item);
  }

  async #change<T extends WithOutbox>(item: SharedItem<T>, apply: (value: T) => T): Promise<T> {
    const { before, after } = await item.update(apply);
    const due = after.outbox.filter(
      (event) => !before.outbox.includes(event) || Date.now() - Date.parse(event.time) >= ABANDONED_AFTER_MS,
    );
    if (due.length > 0) await this.#publish(item, due);
    return after;
  }

  // A failure here holds up no page: the event stays stored, and `recover` finds it.
  async #publish<T extends WithOutbox>(item: SharedItem<T>, events: readonly OperatorEvent[]): Promise<void> {
    const { publish, logger } = this.#context;
    try {
      for (const event of events) {
        await publish(event);
        logger.warn('operator event', { topic: event.topic, destinationId: event.data.destination.id });
        await item.update((value) => ({
          ...value,
          outbox: value.outbox.filter(({ id }) => id !== event.id),
        }));
      }
    } catch (error) {
      logger.error('operator event not published yet', { error: describeError(error) });
    }
  }
}
