import type { Row } from '../../contract/items/event-record.js';
import { hashOf } from '../../contract/messages/ids.js';
import type { Entry } from './notification.js';
import { rowOf } from './rows.js';

// A receiver may drop a request whose idempotency key it has seen. So a notification keeps its key over retries, and
// gets a new one wherever an earlier notification of its event may arrive after it. Or that one would be the last word.

const EVERY_ADDRESS = '';

/** How often a notification's key has changed at an address. */
export function keyVersionAt(rows: readonly Row[], id: string, address: string): number {
  const versions = rowOf(rows, id)?.notes?.keyVersions ?? {};
  return (versions[address] ?? 0) + (versions[EVERY_ADDRESS] ?? 0);
}

export function withNewKeys(rows: readonly Row[], ids: readonly string[], address = EVERY_ADDRESS): Row[] {
  return rows.map((row) => {
    const before = row.notes?.keyVersions;
    const keyVersions = { ...before, [address]: (before?.[address] ?? 0) + 1 };
    return ids.includes(row.id) ? { ...row, notes: { ...row.notes, keyVersions } } : row;
  });
}

export function idempotencyKeyAt(
  rows: readonly Row[],
  { id, closes, position }: Entry,
  address: string,
): string {
  const version = closes?.keyVersion ?? keyVersionAt(rows, id, address);
  // One that goes again can be in the pending list twice.
  return version === 0 ? id : hashOf(id, closes?.position ?? position, version);
}
