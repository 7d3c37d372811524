import type { DestinationRecord } from '../contract/destination.js';
import { deduplicationIdOf, notificationIdOf } from '../contract/ids.js';
import { encodeMessage, type Notification } from '../contract/message.js';
import { isFirstPass } from '../policy/order.js';
import type { EventItem } from '../store/events.js';
import { misaddressed } from '../webhook/attempt.js';
import type { Invocation } from './invocation.js';

const DEFAULT_AFTER_SECONDS = 60;
/** Each look at a waiting group uses up one of its receives. */
const MIN_LOOK_INTERVAL_MS = 10_000;

/** Copies one event's notifications to its destination's fallback, from a late or parked firing through the resolve. */
export class Fallback {
  readonly #invocation: Invocation;
  readonly #item: EventItem;
  readonly #head: Notification;
  readonly #line: Notification[];
  readonly #fallbackId?: string;
  readonly #afterMs: number;

  constructor(
    invocation: Invocation,
    head: Notification,
    followers: readonly Notification[],
    destination: DestinationRecord['definition'] | undefined,
  ) {
    this.#invocation = invocation;
    this.#item = invocation.event(head);
    this.#head = head;
    // A redriven head that is still live is new to this event, like a first pass.
    this.#line = [...(head.envelope.replay ? [] : [head]), ...followers.filter(isFirstPass)];
    const mayFallBack = head.envelope.copyOf === undefined && !misaddressed(head.job, destination);
    this.#fallbackId = mayFallBack ? destination?.fallbackId : undefined;
    this.#afterMs = (destination?.fallbackAfterSeconds ?? DEFAULT_AFTER_SECONDS) * 1000;
  }

  copyWhileOpen(): Promise<void> {
    return this.#copy(() => false);
  }

  openForParked(): Promise<void> {
    return this.#copy((firing) => firing === this.#head);
  }

  /** Whether any notification in the line has gone to the fallback. */
  hasCopied(): boolean {
    return this.#fallbackId !== undefined && this.#line.some((one) => !this.#isUncopied(one));
  }

  /** Returns when the waiting group must be looked at again. */
  async openForLate(): Promise<number> {
    const now = Date.now();
    await this.#copy(({ sentAt }) => now >= sentAt + this.#afterMs);
    if (this.#fallbackId === undefined && !this.#item.record.fallback?.open) return Infinity;
    const deadlines = this.#line
      .filter((next) => this.#mayOpen(next))
      .map(({ sentAt }) => sentAt + this.#afterMs);
    // A follower that has yet to arrive can be seen only when the group comes again.
    return Math.min(...deadlines, now + Math.max(this.#afterMs, MIN_LOOK_INTERVAL_MS));
  }

  async #copy(isDue: (firing: Notification) => boolean): Promise<void> {
    const item = this.#item;
    for (const notification of this.#line) {
      const { job, envelope, sequence } = notification;
      if (this.#fallbackId !== undefined && this.#mayOpen(notification) && isDue(notification)) {
        // Marked before the copy is sent: a fallback that has the firing must get the resolve.
        await item.save({
          ...item.record,
          fallback: { id: this.#fallbackId, open: true, after: String(BigInt(sequence) - 1n) },
        });
      }
      const { fallback } = item.record;
      if (!fallback?.open || !this.#isUncopied(notification)) continue;
      const copyOf = job.channel.webhookId;
      const copy = { ...job, channel: { ...job.channel, webhookId: fallback.id } };
      const deduplicationId = deduplicationIdOf(notificationIdOf(copy), copyOf);
      await this.#invocation.worker.queue.send(encodeMessage(copy, { ...envelope, copyOf }, deduplicationId));
      await item.save({
        ...item.record,
        fallback: { id: fallback.id, open: job.message.state !== 'OK', after: sequence },
      });
    }
  }

  #mayOpen(notification: Notification): boolean {
    const isClosed = this.#fallbackId !== undefined && !this.#item.record.fallback?.open;
    return isClosed && notification.job.message.state === 'ALERT' && this.#isUncopied(notification);
  }

  #isUncopied({ sequence }: Notification): boolean {
    return BigInt(sequence) > BigInt(this.#item.record.fallback?.after ?? -1);
  }
}
