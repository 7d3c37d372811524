import * as z from 'zod';
import { MAX_MUTES, type StoredMute, storedMuteSchema } from '../../contract/api/mute.js';
import { SharedItem } from '../dynamo/shared-item.js';
import type { Table } from '../dynamo/table.js';

/** At their largest, they take half of an item. */
const PAGE_SIZE = 100;

const pageSchema = z.object({
  mutes: z.array(storedMuteSchema),
  /** On the first page, by the number of each other one: a time that none of its mutes outlasts. */
  others: z.record(z.string(), z.number()).optional(),
});

type Page = z.output<typeof pageSchema>;

/** The operators' mutes, in pages in the health table. Their key is that of a destination with no name, which cannot exist. */
export class MuteItems {
  readonly first: SharedItem<Page>;
  readonly #pages: SharedItem<Page>[];
  #hadAny = false;

  constructor(health: Table) {
    const page = (sk: string): SharedItem<Page> =>
      new SharedItem<Page>(
        health,
        { pk: '""', sk },
        {
          schema: pageSchema,
          empty: { mutes: [] },
          expiresAt: ({ mutes, others = {} }) =>
            Math.max(Date.now(), ...mutes.map(({ until }) => until), ...Object.values(others)),
        },
      );
    this.first = page('mutes');
    this.#pages = Array.from({ length: MAX_MUTES / PAGE_SIZE }, (_, number) =>
      number === 0 ? this.first : page(`mutes#${number}`),
    );
  }

  /** While there are none, the first page costs the least that a read can, and a first mute then holds at once. */
  get isWorthReading(): boolean {
    return !this.#hadAny || this.first.isDue;
  }

  /** Those that have not ended. With `since`, from reads that began after then. */
  async list(since?: number): Promise<StoredMute[]> {
    const pages = await Promise.all((await this.#inUse(since)).map((page) => page.current(since)));
    const now = Date.now();
    this.#hadAny = pages.some(({ mutes }) => mutes.length > 0);
    return pages.flatMap(({ mutes }) => mutes).filter(({ until }) => until > now);
  }

  /** Returns whether there was room. */
  async add(mute: StoredMute): Promise<boolean> {
    const othersIn = ({ mutes }: Page): StoredMute[] =>
      mutes.filter(({ id, until }) => id !== mute.id && until > mute.createdAt);
    for (const [number, page] of this.#pages.entries()) {
      if (othersIn(await page.current()).length >= PAGE_SIZE) continue;
      // First, so that none is saved and then not found.
      if (number > 0) await this.#notePage(number, mute.until);
      const { after } = await page.update((item) =>
        othersIn(item).length < PAGE_SIZE ? { ...item, mutes: [...othersIn(item), mute] } : item,
      );
      if (after.mutes.includes(mute)) return true;
    }
    return false;
  }

  /** Returns the mute, if it had not ended. */
  async remove(id: string): Promise<StoredMute | undefined> {
    for (const page of await this.#inUse()) {
      const mute = (await page.current()).mutes.find((one) => one.id === id && one.until > Date.now());
      if (!mute) continue;
      await page.update((item) => ({ ...item, mutes: item.mutes.filter((one) => one.id !== id) }));
      return mute;
    }
    return undefined;
  }

  async #inUse(since?: number): Promise<SharedItem<Page>[]> {
    const { others = {} } = await this.first.current(since);
    return this.#pages.filter((_, number) => number === 0 || (others[number] ?? 0) > Date.now());
  }

  async #notePage(number: number, until: number): Promise<void> {
    await this.first.update((item) =>
      (item.others?.[number] ?? 0) >= until ? item : { ...item, others: { ...item.others, [number]: until } },
    );
  }
}
