import { setTimeout as wait } from 'node:timers/promises';
import { AlertpostError } from '../../contract/api/errors.js';
import type { Outcome } from '../../contract/api/failure.js';
import type { Job } from '../../contract/api/job.js';
import { optionsOf } from '../../contract/api/notify.js';
import { type DeliverySettings, parseSettings } from '../../contract/api/settings.js';
import { misaddressed } from '../../policy/destination/cause.js';
import { type Destination, parseGiven, receiverOf } from '../../receivers/destination.js';
import { createTransport } from '../../receivers/http/transport.js';
import type { Network } from '../../receivers/receiver.js';
import { createMailer } from '../../receivers/smtp/mailer.js';
import { activeTrace } from '../../telemetry/spans.js';
import { type Logger, SILENT } from '../../telemetry/telemetry.js';
import { within } from '../../util/timers.js';
import { Outlet } from './outlet.js';

/** The waits between three quick attempts. */
const RETRY_DELAYS_MS = [250, 1000];
/** A longer `Retry-After` ends the attempts. */
const MAX_WAIT_MS = 10_000;
/** In the background, a notification is tried again after each 429 for this long. */
const THROTTLED_FOR_MS = 3_600_000;

export interface DirectOptions
  extends Pick<DeliverySettings, 'allowedHosts' | 'proxyUrl' | 'attemptTimeoutSeconds'> {
  destinations: readonly Destination[];
}

/** Decides when an attempt starts. It returns nothing for one that is not to be made after all. */
type Schedule = (run: () => Promise<Outcome>) => Promise<Outcome | undefined>;

/** Delivers from this process, one notification of each `eventId` at a time and in order. */
export class DirectDelivery {
  readonly #outlets = new Map<string, Outlet>();
  readonly #isInBackground: boolean;
  /** By `eventId`: the end of its last delivery, which the next one waits for. */
  readonly #tails = new Map<string, Promise<unknown>>();

  /** `share` is how many attempts one destination may have under way, where nobody is waiting for their end. */
  constructor(
    { destinations, ...settings }: DirectOptions,
    share: number = Infinity,
    warn: Logger['warn'] = SILENT.warn,
  ) {
    this.#isInBackground = share < Infinity;
    const parsed = parseSettings(settings);
    const network: Network = {
      request: createTransport(parsed),
      mail: createMailer(parsed),
      publish: () => Promise.reject(new Error('SNS needs the deployed stack')),
    };
    if (!Array.isArray(destinations))
      throw new AlertpostError('invalid_settings', 'Invalid settings: destinations: expected an array');
    for (const destination of destinations.map(parseGiven)) {
      const refuse = (why: string): never => {
        throw new AlertpostError('invalid_destination', `Invalid destination "${destination.id}": ${why}`);
      };
      if (this.#outlets.has(destination.id)) refuse('id: is used twice');
      if (destination.fallbackId !== undefined) refuse('fallbackId: needs the deployed stack');
      for (const option of Object.keys(optionsOf(destination))) refuse(`${option}: needs the deployed stack`);
      if (receiverOf(destination).needsStack)
        refuse(`service: ${destination.service} needs the deployed stack`);
      this.#outlets.set(destination.id, new Outlet(destination, network, share, warn));
    }
  }

  /** `conclude` is part of the delivery, so `finish` waits for it too. */
  deliver(
    job: Job,
    schedule: Schedule,
    conclude: (outcome: Outcome | undefined) => void,
    signal?: AbortSignal,
  ): Promise<void> {
    const trace = activeTrace();
    const givesUpAt = Date.now() + THROTTLED_FOR_MS;
    const run = async (): Promise<Outcome | undefined> => {
      const outlet = this.#outlets.get(job.channel.webhookId);
      const failure = misaddressed(job, outlet?.destination);
      if (failure || !outlet) return failure && { kind: 'rejected', failure };
      const { gate } = outlet;
      const isUrgent = job.message.state === 'ALERT' && job.message.severity === 'critical';
      let tries = 0;
      const send = async (): Promise<Outcome> => {
        const startedAt = Date.now();
        const outcome = await outlet.send(job, trace, tries === RETRY_DELAYS_MS.length);
        if (outcome.kind === 'throttled' && this.#isInBackground) gate.pause(outcome, startedAt);
        return outcome;
      };
      while (!signal?.aborted) {
        const outcome = await gate.run(isUrgent, () => schedule(send));
        if (!outcome || outcome.kind === 'delivered' || outcome.kind === 'rejected') return outcome;
        if (outcome.kind === 'throttled' && this.#isInBackground && Date.now() < givesUpAt) continue;
        const delayMs = Math.max(
          RETRY_DELAYS_MS[tries++] ?? Infinity,
          (outcome.retryAfterSeconds ?? 0) * 1000,
        );
        if (delayMs > MAX_WAIT_MS) return outcome;
        await wait(delayMs, undefined, { signal }).catch(() => undefined);
      }
      return undefined;
    };
    const tail = (this.#tails.get(job.eventId)?.then(run, run) ?? run()).then(conclude);
    this.#tails.set(job.eventId, tail);
    return tail.finally(() => {
      if (this.#tails.get(job.eventId) === tail) this.#tails.delete(job.eventId);
    });
  }

  /** Ends the wait of all that are held by a pace. */
  turnAllAway(): void {
    for (const { gate } of this.#outlets.values()) gate.turnAllAway();
  }

  /** Resolves when nothing is under way, or after `onDeadline` has run. */
  finish(deadlineMs: number, onDeadline: () => void = () => undefined): Promise<void> {
    return within(deadlineMs, this.#idle(), onDeadline);
  }

  async #idle(): Promise<void> {
    while (this.#tails.size > 0) await Promise.allSettled(this.#tails.values());
  }
}
