import { checkFallback, fallbackInUse, incarnationFor } from '../admin/destinations.js';
import { destinationRecordSchema } from '../contract/destination.js';
import { AlertpostError, describeError } from '../contract/errors.js';
import { parse } from '../contract/parse.js';
import { checkDeclared } from '../receivers/destination.js';
import { formerOf } from '../receivers/former.js';
import type { DestinationItems } from '../store/destinations.js';

/** Makes the declared destinations exactly these. Nothing is written unless all of them are valid. Returns the ids that changed. */
export async function declare(items: DestinationItems, input: unknown): Promise<string[]> {
  const records = parse(destinationRecordSchema.array(), input, 'invalid_destination', 'destinations');
  const stored = await items.list();
  const saved = stored.filter(({ references }) => !references).map(({ definition }) => definition);
  const remaining = [...records.map(({ definition }) => definition), ...saved];
  const removed = stored
    .map(({ definition }) => definition.id)
    .filter((id) => !remaining.some((definition) => definition.id === id));
  // With none declared, the stack is being deleted or rolled back, which nothing may hold up.
  const user = records.length > 0 && saved.find(({ fallbackId }) => removed.some((id) => id === fallbackId));
  if (user) throw fallbackInUse(user);
  for (const record of records) {
    const { definition } = record;
    try {
      // Taken over, it would be deleted by a rollback, and its secrets with it.
      if (saved.some(({ id }) => id === definition.id))
        throw new Error('id: a saved destination has it. Delete that one first, or choose another');
      await checkDeclared(record);
      checkFallback(
        definition,
        remaining.find(({ id }) => id === definition.fallbackId),
      );
    } catch (error) {
      throw new AlertpostError(
        'invalid_destination',
        `Destination "${definition.id}": ${describeError(error)}`,
      );
    }
  }
  const changed = [...removed];
  for (const declared of records) {
    const current = await items.get(declared.definition.id);
    const record = {
      ...declared,
      former: formerOf(current.value, declared),
      incarnation: incarnationFor(current),
    };
    // A new revision would bring another attempt at what the destination has rejected.
    if (JSON.stringify(current.value) === JSON.stringify(record)) continue;
    await items.put(record, current);
    changed.push(declared.definition.id);
  }
  for (const id of removed) await items.delete(id);
  return changed;
}
