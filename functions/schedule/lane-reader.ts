import type { Seen } from '../contract/items/scheduler.js';
import { type LaneItems, SMALL_PAGE } from '../store/scheduler/lanes.js';

/**
 * One run's reads of a destination's lanes. A query costs a read unit even if it finds nothing, and most lanes are empty.
 * But they follow each other, so one read that goes past a lane's end also answers for the next.
 */
export class LaneReader {
  readonly #lanes: Pick<LaneItems, 'page'>;
  readonly #known: { start: string; entries: Seen[] }[] = [];

  constructor(lanes: Pick<LaneItems, 'page'>) {
    this.#lanes = lanes;
  }

  /** Reads the few entries that follow `start`, in whichever lanes they are. */
  async lookAhead(start: string): Promise<void> {
    if (this.#find('', SMALL_PAGE, start)) return;
    this.#known.push({ start, entries: await this.#lanes.page('', SMALL_PAGE, start || undefined) });
  }

  /** As `LaneItems.page`. */
  async page(prefix: string, limit: number, after?: string): Promise<Seen[]> {
    return this.#find(prefix, limit, after ?? prefix) ?? this.#lanes.page(prefix, limit, after);
  }

  #find(prefix: string, limit: number, after: string): Seen[] | undefined {
    for (const { start, entries } of this.#known) {
      if (start > after) continue;
      const following = entries.filter(({ key }) => key > after);
      const page = following.filter(({ key }) => key.startsWith(prefix));
      const isWhole = entries.length < SMALL_PAGE || page.length < following.length;
      if (isWhole || page.length >= limit) return page.slice(0, limit);
    }
    return undefined;
  }
}
