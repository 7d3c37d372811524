import { between, chance } from '../clock.js';
import { Queue } from './queue.js';

/** A standard SQS queue: delays of whole seconds, any order, and now and then a message twice. */
export class Standard extends Queue {
  duplicateRate = 0;
  #all = new Set();
  #visible = [];

  get messages() {
    return [...this.#all];
  }

  send({ MessageBody: body, DelaySeconds = 0, MessageDeduplicationId, chain }) {
    const isValidDelay = Number.isInteger(DelaySeconds) && DelaySeconds >= 0 && DelaySeconds <= 900;
    if (!isValidDelay || MessageDeduplicationId !== undefined) return false;
    const delays = chance(this.duplicateRate)
      ? [DelaySeconds, DelaySeconds + between(0, 20)]
      : [DelaySeconds];
    for (const seconds of delays) {
      const message = { id: this.newId(), body, chain, sentAt: Date.now(), receives: 0 };
      this.#all.add(message);
      this.hideFor(message, seconds);
    }
  }

  receive(most, visibilitySeconds) {
    const received = [];
    while (received.length < most && this.#visible.length > 0) {
      const [message] = this.#visible.splice(between(0, this.#visible.length - 1), 1);
      received.push(this.lend(message, visibilitySeconds));
    }
    return received;
  }

  reveal(message) {
    this.#visible.push(message);
    this.onChange();
  }

  remove(message) {
    this.#all.delete(message);
    this.#visible = this.#visible.filter((other) => other !== message);
  }
}
