import type { ListedInhibition } from '../contract/api/inhibition.js';
import { placeAsSymptom, readCause, type Symptom, versionOf } from '../policy/hold/inhibition.js';
import type { Matched } from '../policy/route/match.js';
import { CauseIndex } from '../store/alert/causes.js';
import { listedIdOf } from '../store/alert/listing.js';
import type { Table } from '../store/dynamo/table.js';
import { inhibitionsItem } from '../store/hold/inhibitions.js';

/** Reads the inhibitions, which it keeps for two seconds, and a firing's causes, which it does not keep. */
export class Inhibitions {
  readonly item: ReturnType<typeof inhibitionsItem>;
  readonly #index: CauseIndex;
  readonly #onError: (error: unknown) => void;

  /** A cause that cannot be read holds nothing, unless `onError` throws. */
  constructor({ state, health }: { state: Table; health: Table }, onError: (error: unknown) => void) {
    this.item = inhibitionsItem(health);
    this.#index = new CauseIndex(state);
    this.#onError = onError;
  }

  /** With `since`, by a read that began after then. */
  async list(since?: number): Promise<ListedInhibition[]> {
    return (await this.item.current(since)).inhibitions;
  }

  /** `readOpenedAt` tells when the firing's incident reached us. It is asked only if the firing may have to wait. */
  async symptomsOf(
    inhibitions: readonly ListedInhibition[],
    job: Matched,
    readOpenedAt: () => Promise<number>,
  ): Promise<Symptom[]> {
    const fitting = inhibitions.flatMap((inhibition) => {
      const place = placeAsSymptom(inhibition, job);
      return place ? { inhibition, place } : [];
    });
    const mayWait = fitting.some(({ inhibition }) => inhibition.waitSeconds > 0);
    const openedAt = mayWait ? await this.#or(0, readOpenedAt()) : 0;
    const symptoms = fitting.map(async ({ inhibition, place }) => {
      const causes = await this.#or({}, this.#index.find(inhibition, place, listedIdOf(job.eventId)));
      return { inhibition, place, causes, openedAt };
    });
    return Promise.all(symptoms);
  }

  /** If it is, whatever ends it early will wake the destination's scheduler. */
  async isInForce(cause: string, destinationId: string): Promise<boolean> {
    const { version, firing } = readCause(cause);
    const inhibition = (await this.list()).find((one) => versionOf(one) === version);
    if (!inhibition || !firing) return inhibition !== undefined;
    return this.#or(false, this.#index.awaitEnd(inhibition, firing.symptom, firing.id, destinationId));
  }

  #or<T>(fallback: T, read: Promise<T>): Promise<T> {
    return read.catch((error: unknown) => {
      this.#onError(error);
      return fallback;
    });
  }
}
