import * as z from 'zod';
import { digest } from '../contract/ids.js';
import { AWAITED } from '../policy/notification.js';
import type { Seen } from '../policy/plan.js';
import type { Ticket } from '../policy/tickets.js';
import { getAll } from './batch-get.js';
import type { Key, Table } from './table.js';

const ticketSchema: z.ZodType<Omit<Ticket, 'key'>> = z.object({
  eventKey: z.string(),
  groupId: z.string(),
  alert: z.string(),
  rank: z.number(),
  since: z.number(),
  at: z.number().optional(),
  expiresAt: z.number(),
  awaits: z.enum(AWAITED).optional(),
  triedAt: z.number().optional(),
  notBefore: z.number().optional(),
  askedUntil: z.number().optional(),
  revision: z.string().optional(),
});

/** One destination's tickets, in the order of their keys. */
export class TicketItems {
  readonly #table: Table;
  readonly #pk: string;

  constructor(table: Table, destinationId: string) {
    this.#table = table;
    this.#pk = `backlog#${digest(destinationId)}`;
  }

  async put({ key, ...ticket }: Ticket): Promise<void> {
    await this.#table.put(this.#key(key), ticket, { expiresAt: ticket.expiresAt });
  }

  delete(key: string): Promise<void> {
    return this.#table.delete(this.#key(key));
  }

  async getMany(keys: readonly string[]): Promise<(Seen | undefined)[]> {
    const reads = await getAll(
      this.#table,
      keys.map((key) => this.#key(key)),
      ticketSchema,
    );
    return reads.map(
      ({ value, revision = '' }, index) =>
        value && { ...value, key: keys[index] ?? '', itemRevision: revision },
    );
  }

  /** The first `limit` whose keys start with `prefix`, expired ones too. Fewer means that there are no more. */
  async page(prefix: string, limit: number, afterKey?: string): Promise<Seen[]> {
    const after = afterKey === undefined ? undefined : this.#key(afterKey);
    const { items } = await this.#table.query(this.#pk, ticketSchema, {
      prefix,
      limit,
      after,
      keepsExpired: true,
    });
    return items.map(({ key, value, revision }) => ({ ...value, key: key.sk, itemRevision: revision }));
  }

  #key(key: string): Key {
    return { pk: this.#pk, sk: key };
  }
}
