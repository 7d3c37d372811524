import { AlertpostError } from '../contract/api/errors.js';
import { inhibitionSchema, type ListedInhibition, MAX_INHIBITIONS } from '../contract/api/inhibition.js';
import { parse } from '../contract/api/parse.js';
import { wakeHolders } from '../health/wake.js';
import type { Sender } from '../messaging/sender.js';
import { matchedOf } from '../policy/alert/listing.js';
import { type CausePlace, placeAsCause, versionOf } from '../policy/hold/inhibition.js';
import { CauseIndex } from '../store/alert/causes.js';
import { Listings, listedIdIn } from '../store/alert/listing.js';
import type { Table } from '../store/dynamo/table.js';
import { inhibitionsItem } from '../store/hold/inhibitions.js';
import { mapBounded } from '../util/bounded.js';
import { inChunks } from '../util/lists.js';
import { shortened } from '../util/text.js';
import { sleep } from '../util/timers.js';
import { declaredError } from './declared.js';
import { describeMatch } from './words.js';

/** After this, no worker goes by the rules from before a change. */
const CACHED_MS = 5000;
const CHUNK = 1000;

export interface InhibitionStores {
  state: Table;
  health: Table;
  queue: Sender;
}

type All = readonly ListedInhibition[];

export async function readInhibitions(health: Table): Promise<ListedInhibition[]> {
  return (await inhibitionsItem(health).current()).inhibitions;
}

export async function saveInhibition(stores: InhibitionStores, input: unknown): Promise<ListedInhibition> {
  const saved = { ...parse(inhibitionSchema, input, 'invalid_input', 'inhibition'), declared: false };
  await changeInhibitions(stores, [saved], (all) => [...withoutEditable(all, saved.id), saved]);
  return saved;
}

export function deleteInhibition(stores: InhibitionStores, id: string): Promise<void> {
  return changeInhibitions(stores, [], (all) => {
    if (all.some((one) => one.id === id)) return withoutEditable(all, id);
    throw new AlertpostError('not_found', `There is no inhibition ${JSON.stringify(shortened(String(id)))}`);
  });
}

export function describeInhibition({ id, when, hold }: ListedInhibition): string {
  return `${id}: holds ${describeMatch(hold)} while ${describeMatch(when)} fires`;
}

function withoutEditable(all: All, id: string): All {
  if (all.some((one) => one.id === id && one.declared)) throw declaredError('Inhibition', id);
  return all.filter((one) => one.id !== id);
}

/** By id. It throws if there are too many. */
export function checkedInhibitions(all: All): ListedInhibition[] {
  if (all.length <= MAX_INHIBITIONS) return all.toSorted((a, b) => a.id.localeCompare(b.id));
  throw new AlertpostError(
    'invalid_input',
    `There can be ${MAX_INHIBITIONS} inhibitions at most. Delete one, or join several into one with =~`,
  );
}

/** `saved` are those that the change puts in. They are indexed even if they are stored already, so a repeat makes up for a crash. */
export async function changeInhibitions(
  { state, health, queue }: InhibitionStores,
  saved: All,
  change: (all: All) => All,
): Promise<void> {
  const item = inhibitionsItem(health);
  // One that is refused writes nothing.
  checkedInhibitions(change((await item.current()).inhibitions));
  // First, or an edit in the middle of an incident would let its symptoms go.
  await reindex(state, saved, []);
  const { before, after } = await item.update(({ inhibitions }) => ({
    inhibitions: checkedInhibitions(change(inhibitions)),
  }));
  await wakeHolders(queue);
  if (saved.length > 0) await sleep(CACHED_MS);
  // For the causes that began or ended at a worker that did not know the change yet.
  const kept = after.inhibitions.map(versionOf);
  await reindex(
    state,
    saved,
    before.inhibitions.filter((one) => !kept.includes(versionOf(one))),
  );
  if (saved.length > 0) await wakeHolders(queue);
}

/** Enters the firing causes of `saved`, and removes those of `gone`. */
async function reindex(state: Table, saved: All, gone: All): Promise<void> {
  if (saved.length + gone.length === 0) return;
  const index = new CauseIndex(state);
  for await (const chunk of inChunks(new Listings(state).firing.read(), CHUNK))
    await mapBounded(chunk, async ({ key, value }) => {
      const placesIn = (all: All): CausePlace[] =>
        all.flatMap((one) => placeAsCause(one, matchedOf(value)) ?? []);
      for (const place of placesIn(saved)) await index.enter(place, listedIdIn(key));
      for (const place of placesIn(gone)) await index.remove(place, listedIdIn(key));
    });
}
