import {
  changeInhibitions,
  checkedInhibitions,
  type InhibitionStores,
  readInhibitions,
} from '../admin/inhibitions.js';
import { AlertpostError } from '../contract/api/errors.js';
import { inhibitionSchema, type ListedInhibition } from '../contract/api/inhibition.js';
import { parse } from '../contract/api/parse.js';

/** Throws unless the declared inhibitions can become exactly these, and returns the work that makes them so. */
export async function planInhibitions(
  stores: InhibitionStores,
  input: unknown,
): Promise<() => Promise<void>> {
  const given = parse(inhibitionSchema.array(), input, 'invalid_input', 'inhibitions');
  const declared = given.map((one) => ({ ...one, declared: true }));
  const change = (all: readonly ListedInhibition[]): ListedInhibition[] => {
    const saved = all.filter((one) => !one.declared);
    // If it were taken over, a rollback would delete it.
    const taken = saved.find(({ id }) => declared.some((one) => one.id === id));
    if (!taken) return checkedInhibitions([...saved, ...declared]);
    throw new AlertpostError(
      'invalid_input',
      `Inhibition "${taken.id}": id: a saved inhibition has it. Delete that one first, or choose another`,
    );
  };
  const stored = await readInhibitions(stores.health);
  const isSame = JSON.stringify(change(stored)) === JSON.stringify(stored);
  return async () => (isSame ? undefined : changeInhibitions(stores, declared, change));
}
