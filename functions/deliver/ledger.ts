import type { EventRecord, Parked } from '../contract/event-record.js';
import type { Failure, ParkReason } from '../contract/failure.js';
import { alertKeyOf } from '../contract/ids.js';
import type { Notification } from '../contract/message.js';
import { RETENTION_SECONDS } from '../contract/resources.js';
import type { DestinationHealth } from '../health/destination-health.js';
import {
  attemptsSoFar,
  type Progress,
  withDelivery,
  withEnding,
  withMark,
  withSuperseded,
  withTrouble,
  withWaiting,
} from '../policy/event-record.js';
import type { FailedAttempt } from '../policy/streak.js';
import type { EventItem } from '../store/events.js';
import { ParkedItems, parkedExpiry } from '../store/parked.js';
import type { Invocation } from './invocation.js';
import { reportEnding } from './report.js';

/** How long followers may be kept waiting while superseded items are deleted. The next delivery goes on. */
const SWEEP_MS = 2000;

/** Why a notification was not delivered this time. */
export interface Setback {
  failure: Failure;
  /** Present if a request was made. */
  attempt?: FailedAttempt;
  /** Present if waiting will not help. */
  park?: ParkReason;
  notBefore: number;
  /** The revision of the destination that refused it. */
  revision?: string;
}

/**
 * Writes down what became of one notification. The order of the writes is what survives a crash:
 * the event's record announces trouble before any exists, and calls a step done only after all of it.
 */
export class Ledger {
  readonly #invocation: Invocation;
  readonly #notification: Notification;
  readonly #item: EventItem;

  constructor(invocation: Invocation, notification: Notification) {
    this.#invocation = invocation;
    this.#notification = notification;
    this.#item = invocation.event(notification);
  }

  get record(): EventRecord {
    return this.#item.record;
  }

  get attempts(): number {
    return attemptsSoFar(this.record, this.#notification);
  }

  // The record comes first here: whatever fails afterwards, the page is not sent again.
  async delivered(position: number): Promise<void> {
    const progress = { attempts: this.attempts + 1, at: Date.now() };
    await this.#item.save(withDelivery(this.record, this.#notification, position, progress));
    await this.tidy();
  }

  /** What follows a delivery. A message that comes again after a crash finishes it. */
  async tidy(): Promise<void> {
    const { id, job, eventKey } = this.#notification;
    const { recent, trouble, delivered, mark } = this.record;
    const at = recent.find((entry) => entry.id === id && entry.ending === 'delivered')?.at;
    if (at !== undefined) await this.#health.succeeded({ destinationId: job.channel.webhookId, id, at });
    if (!trouble || delivered === 0) return;
    const isLatest = delivered === mark;
    if (isLatest)
      await Promise.all(trouble.map((alertKey) => this.#invocation.feedback(alertKey).close(eventKey)));
    const isSwept = await this.#parkedItems.sweep(eventKey, delivered, Date.now() + SWEEP_MS);
    if (isLatest && isSwept) await this.#item.save({ ...this.record, trouble: undefined });
  }

  async superseded(): Promise<void> {
    const { envelope, eventKey, messageId } = this.#notification;
    if (envelope.replay) await this.#parkedItems.delete(eventKey, envelope.replay.position);
    const record = withSuperseded(this.record, this.#notification, Date.now());
    await this.#item.save(
      record.waiting?.messageId === messageId ? { ...record, waiting: undefined } : record,
    );
    reportEnding(this.#invocation.worker, this.#notification, 'superseded');
  }

  async waiting(position: number, setback: Setback): Promise<void> {
    const isOnRecord = this.record.waiting?.messageId === this.#notification.messageId;
    if (isOnRecord && !setback.attempt) return;
    const progress = await this.#report(position, setback);
    // A cool-down is the destination's, and may be lifted early. Only an attempt's own wait is kept.
    await this.#item.save(
      withWaiting(this.record, this.#notification, progress, setback.attempt ? setback.notBefore : 0),
    );
  }

  async parked(position: number, setback: Setback, reason: ParkReason): Promise<void> {
    const { job, envelope } = this.#notification;
    const progress = await this.#report(position, setback);
    const { attempts, failure, at: parkedAt } = progress;
    const { revision } = setback;
    const parked: Parked = {
      job,
      envelope: { ...envelope, replay: undefined },
      position,
      reason,
      failure,
      attempts,
      parkedAt,
      revision,
    };
    await this.#parkedItems.put(parked);
    await this.#health.parked(parked);
    await this.#item.save(withEnding(this.record, this.#notification, reason, progress));
    reportEnding(this.#invocation.worker, this.#notification, reason, failure);
  }

  /** The notification stays parked, with its reason and its expiry. */
  async probeFailed(position: number, setback: Setback): Promise<void> {
    if (!setback.attempt && setback.park !== 'rejected') return;
    const parked = await this.#parkedItems.get(this.#notification.eventKey, position);
    if (!parked) return;
    const progress = await this.#report(position, setback, parkedExpiry(parked));
    const { attempts, failure, at: probedAt } = progress;
    await this.#parkedItems.put({
      ...parked,
      attempts,
      failure,
      probedAt,
      revision: setback.revision ?? parked.revision,
    });
    await this.#item.save(withEnding(this.record, this.#notification, parked.reason, progress));
  }

  /** Raises the mark, then tells the alert and the destination. */
  async #report(
    position: number,
    { failure, attempt }: Setback,
    expiresAt: number = Date.now() + RETENTION_SECONDS * 1000,
  ): Promise<Progress & { failure: Failure }> {
    const { id: notificationId, job, eventKey } = this.#notification;
    const alertKey = job.alertId && alertKeyOf(job.alertId);
    const progress = { attempts: attempt?.number ?? this.attempts, at: attempt?.at ?? Date.now(), failure };
    await this.#item.save(withTrouble(withMark(this.record, this.#notification, position), alertKey));
    const report = { notificationId, destinationId: job.channel.webhookId, at: progress.at, failure };
    // Both run to their end before an error is passed on, so that no write outlives the group's turn.
    const writes = await Promise.allSettled([
      alertKey && this.#invocation.feedback(alertKey).open(eventKey, report, expiresAt),
      attempt && this.#health.failed(attempt),
    ]);
    for (const write of writes) if (write.status === 'rejected') throw write.reason;
    return progress;
  }

  get #health(): DestinationHealth {
    return this.#invocation.health(this.#notification.job.channel.webhookId);
  }

  get #parkedItems(): ParkedItems {
    return new ParkedItems(this.#invocation.worker.state, this.#notification.job.channel.webhookId);
  }
}
