import { setMaxListeners } from 'node:events';
import fastq from 'fastq';
import { LRUCache } from 'lru-cache';
import {
  type AlertError,
  MAX_FAILURES_PER_ALERT,
  type NotificationDispatcher,
  toAlertError,
} from '../../contract/api/dispatcher.js';
import { describeError } from '../../contract/api/errors.js';
import type { Failure, Outcome } from '../../contract/api/failure.js';
import { type Job, type JobInput, parseJob } from '../../contract/api/job.js';
import { type Logger, SILENT } from '../../telemetry/telemetry.js';
import { DirectDelivery, type DirectOptions } from './direct.js';

const WORKERS = 100;
const WORKERS_FOR_ONE_DESTINATION = 20;
/** For each destination, so that one that is paced cannot crowd out the others. */
const MAX_WAITING = 5000;
const MAX_ALERTS = 10_000;

export interface InProcessOptions extends DirectOptions {
  /** @default - nothing is logged */
  logger?: Logger;
}

/** How notifications have ended so far. */
export interface InProcessStats {
  delivered: number;
  failed: number;
  droppedOnOverflow: number;
  droppedOnShutdown: number;
}

/**
 * Delivers in the background of a long-lived process. Its queue is in memory: a crash loses it.
 *
 * @example
 * const dispatcher = new InProcessNotificationDispatcher({ destinations: [{ id: 'ops', service: 'slack', url }] });
 * await dispatcher.dispatch(job);
 * await dispatcher.shutdown(10_000);
 */
export class InProcessNotificationDispatcher implements NotificationDispatcher {
  readonly #delivery: DirectDelivery;
  readonly #logger: Logger;
  readonly #workers = fastq.promise((run: () => Promise<Outcome | undefined>) => run(), WORKERS);
  readonly #unfinished = new Set<Job>();
  /** By destination: the unfinished ones that have no attempt under way. */
  readonly #waiting = new Map<string, number>();
  readonly #failures = new LRUCache<string, AlertError[]>({ max: MAX_ALERTS });
  readonly #stats: InProcessStats = { delivered: 0, failed: 0, droppedOnOverflow: 0, droppedOnShutdown: 0 };
  #shutdown = newShutdown();

  constructor({ logger = SILENT, ...options }: InProcessOptions) {
    this.#delivery = new DirectDelivery(options, WORKERS_FOR_ONE_DESTINATION, (message, fields) =>
      this.#log(message, fields),
    );
    this.#logger = logger;
  }

  get stats(): InProcessStats {
    return { ...this.#stats };
  }

  /** Resolves at once. It rejects an invalid job, but a caller that does not wait gets no unhandled rejection. */
  dispatch(input: JobInput): Promise<void> {
    const accepted = (async () => this.#accept(parseJob(input)))();
    accepted.catch((error: unknown) => this.#log('job refused', { error: describeError(error) }));
    return accepted;
  }

  async drainDeliveryFailures(alertId: string): Promise<AlertError[]> {
    const failures = this.#failures.get(alertId) ?? [];
    this.#failures.delete(alertId);
    return failures;
  }

  /** Delivers until the deadline, then drops and counts the rest. A request under way may still arrive. */
  shutdown(deadlineMs: number): Promise<void> {
    return this.#delivery.finish(deadlineMs, () => {
      for (const job of this.#unfinished) {
        this.#fail(job, 'droppedOnShutdown', {
          code: 'dropped',
          message: 'dropped at the shutdown deadline',
        });
      }
      this.#unfinished.clear();
      this.#shutdown.abort();
      this.#delivery.turnAllAway();
      this.#shutdown = newShutdown();
    });
  }

  #accept(job: Job): void {
    const { webhookId } = job.channel;
    if ((this.#waiting.get(webhookId) ?? 0) >= MAX_WAITING) {
      this.#fail(job, 'droppedOnOverflow', {
        code: 'dropped',
        message: `dropped, since ${MAX_WAITING} were already waiting`,
      });
      return;
    }
    this.#unfinished.add(job);
    this.#countWaiting(webhookId, 1);
    const { signal } = this.#shutdown;
    // A worker is held for an attempt, and not for the wait before the next.
    const schedule = (run: () => Promise<Outcome>): Promise<Outcome | undefined> =>
      this.#workers.push(async () => {
        if (signal.aborted) return undefined;
        this.#countWaiting(webhookId, -1);
        return run().finally(() => this.#countWaiting(webhookId, 1));
      });
    const conclude = (outcome: Outcome | undefined): void => {
      this.#countWaiting(webhookId, -1);
      if (!this.#unfinished.delete(job) || !outcome) return;
      if (outcome.kind === 'delivered') this.#stats.delivered++;
      else this.#fail(job, 'failed', outcome.failure);
    };
    void this.#delivery.deliver(job, schedule, conclude, signal);
  }

  #countWaiting(destinationId: string, change: number): void {
    const count = (this.#waiting.get(destinationId) ?? 0) + change;
    if (count > 0) this.#waiting.set(destinationId, count);
    else this.#waiting.delete(destinationId);
  }

  #fail({ alertId, eventId, channel }: Job, counter: keyof InProcessStats, failure: Failure): void {
    this.#stats[counter]++;
    this.#log('notification not delivered', { eventId, destinationId: channel.webhookId, failure });
    if (alertId === undefined) return;
    const failures = [
      ...(this.#failures.get(alertId) ?? []),
      toAlertError(channel.webhookId, failure, Date.now()),
    ];
    this.#failures.set(alertId, failures.slice(-MAX_FAILURES_PER_ALERT));
  }

  #log(message: string, fields: Record<string, unknown>): void {
    try {
      this.#logger.error(message, fields);
    } catch {
      // Nobody awaits this, so a logger that throws would end the process.
    }
  }
}

function newShutdown(): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  return controller;
}
