import type * as z from 'zod';
import { AlertpostError } from '../../contract/api/errors.js';
import { sleep } from '../../util/timers.js';
import type { Fetched } from './batch-get.js';
import type { Key, Read, Table } from './table.js';

const FRESH_FOR_MS = 2000;
/** What is left of that after this long may not last through a batch. */
const DUE_AFTER_MS = 1500;
const MAX_CONFLICTS = 50;

export interface ItemKind<T> {
  schema: z.ZodType<T>;
  /** Stands for an absent item. */
  empty: T;
  expiresAt?(value: T): number | undefined;
}

export interface Changed<T> {
  before: T;
  after: T;
}

/** An item that can share a read with others. */
export type Primable = Pick<SharedItem<unknown>, 'key' | 'primeFrom'>;

interface Change<T> {
  apply(value: T): T;
  resolve(changed: Changed<T>): void;
  reject(error: unknown): void;
}

/**
 * An item that many workers change. A change is a pure function, which is applied again if another
 * worker wrote first. Changes that are made together share one write.
 */
export class SharedItem<T> {
  readonly #table: Table;
  readonly key: Key;
  readonly #kind: ItemKind<T>;
  #known?: { read: Promise<Read<T>>; at: number; isPrimed?: true };
  readonly #waiting: Change<T>[] = [];
  #writing = false;
  #written?: { revision?: string; at: number };

  constructor(table: Table, key: Key, kind: ItemKind<T>) {
    this.#table = table;
    this.key = key;
    this.#kind = kind;
  }

  /** Takes a read that began at `at`, unless something newer is known. Without one, the next use reads afresh. */
  prime(read: Read<T> | undefined, at: number): void {
    if (this.#writing || (this.#known && this.#known.at > at)) return;
    // An eventual read may not show even our own last write.
    const written = this.#written;
    const isDoubtful = written && at - written.at < FRESH_FOR_MS && written.revision !== read?.revision;
    this.#known = read && !isDoubtful ? { read: Promise.resolve(read), at, isPrimed: true } : undefined;
  }

  /** Whether it is about to need a read. */
  get isDue(): boolean {
    return Date.now() - (this.#known?.at ?? -Infinity) > DUE_AFTER_MS;
  }

  primeFrom(fetched: Fetched, at: number): void {
    this.prime(fetched(this.key, this.#kind.schema), at);
  }

  /** With `since`, by a consistent read that began after then. */
  async current(since?: number): Promise<T> {
    const known = this.#known;
    if (since !== undefined && known && (known.isPrimed || known.at < since)) this.#known = undefined;
    const { value } = await this.#read().catch((error: unknown) => {
      this.#known = undefined;
      throw error;
    });
    return value ?? this.#kind.empty;
  }

  /** A change that returns its argument writes nothing. */
  update(apply: (value: T) => T): Promise<Changed<T>> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ apply, resolve, reject });
      if (!this.#writing) void this.#drain();
    });
  }

  /** It writes nothing if that is what is stored. */
  async set(value: T): Promise<void> {
    await this.update((stored) => (JSON.stringify(stored) === JSON.stringify(value) ? stored : value));
  }

  #read(): Promise<Read<T>> {
    if (!this.#known || Date.now() - this.#known.at > FRESH_FOR_MS) {
      this.#known = { read: this.#table.get(this.key, this.#kind.schema), at: Date.now() };
    }
    return this.#known.read;
  }

  async #drain(): Promise<void> {
    this.#writing = true;
    while (this.#waiting.length > 0) {
      const changes: Change<T>[] = [];
      await this.#write(changes).catch((error: unknown) => {
        this.#known = undefined;
        for (const change of changes) change.reject(error);
      });
    }
    this.#writing = false;
  }

  async #write(changes: Change<T>[]): Promise<void> {
    for (let conflicts = 0; conflicts <= MAX_CONFLICTS; conflicts++) {
      const read = await this.#read().finally(() => changes.push(...this.#waiting.splice(0)));
      const original = read.value ?? this.#kind.empty;
      let value = original;
      const answers = changes.map((change) => {
        const before = value;
        const after = change.apply(before);
        value = after;
        return () => change.resolve({ before, after });
      });
      if (value === original || (await this.#put(value, read))) {
        for (const answer of answers) answer();
        return;
      }
      await sleep(Math.random() * Math.min(500, 4 * 2 ** conflicts));
    }
    throw new AlertpostError('conflict', `Item ${this.key.pk} is being changed by too many workers at once`);
  }

  async #put(value: T, over: Read<T>): Promise<boolean> {
    const revision = await this.#table.put(this.key, value, {
      over,
      expiresAt: this.#kind.expiresAt?.(value),
    });
    this.#known = revision ? { read: Promise.resolve({ value, revision }), at: Date.now() } : undefined;
    this.#written = { revision, at: Date.now() };
    return revision !== undefined;
  }
}
