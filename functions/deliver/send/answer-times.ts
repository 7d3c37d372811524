import { LRUCache } from 'lru-cache';
import { SLOW_ATTEMPT_MS } from '../../policy/destination/health.js';
import type { Network } from '../../receivers/receiver.js';
import { within } from '../../util/timers.js';

/** Shorter than an attempt that hangs, after which a worker must believe nothing that it knew before. */
const QUICK_FOR_MS = 5000;

/** Which receivers answer this worker quickly. */
export class AnswerTimes {
  readonly #quickAt = new LRUCache<string, number>({ max: 1000 });

  isQuick(destinationId: string): boolean {
    return Date.now() - (this.#quickAt.get(destinationId) ?? 0) < QUICK_FOR_MS;
  }

  /** `onSlow` is called while a request is still under way, so that the next workers are not tied up as well. */
  watch(network: Network, destinationId: string, onSlow: () => Promise<void>): Network {
    const timed = async <T>(answer: Promise<T>): Promise<T> => {
      const ended = Promise.allSettled([answer]);
      if (await within<unknown>(SLOW_ATTEMPT_MS, ended, () => false))
        this.#quickAt.set(destinationId, Date.now());
      else {
        this.#quickAt.delete(destinationId);
        await onSlow();
      }
      return answer;
    };
    return {
      request: (request) => timed(network.request(request)),
      mail: (mail) => timed(network.mail(mail)),
      publish: (input) => timed(network.publish(input)),
    };
  }
}
