import type { Listing } from '../../contract/items/listing.js';
import { encodeListUpdate } from '../../contract/messages/control.js';
import type { ListUpdate } from '../../contract/messages/list-update.js';
import { wakeHolders } from '../../health/wake.js';
import { openedAtOf, placeOfListed, placesLeft } from '../../policy/hold/inhibition.js';
import { CauseIndex } from '../../store/alert/causes.js';
import { Listings, listedIdOf } from '../../store/alert/listing.js';
import { allEnded } from '../../store/dynamo/table.js';
import { reportInternalError } from '../../telemetry/telemetry.js';
import type { Worker } from '../worker.js';

/** If the list cannot be written, the update is tried again in a message group of its own, so that no page waits for it. */
export async function listAlert(worker: Worker, update: ListUpdate): Promise<void> {
  try {
    await takeListUpdate(worker, update);
  } catch (error) {
    reportInternalError(worker.telemetry, error);
    await worker.queue.send(encodeListUpdate(update));
  }
}

export function takeListUpdate(worker: Worker, update: ListUpdate): Promise<void> {
  return new Listings(worker.state).take(update, (former, listing) =>
    indexCause(worker, former, listing, update.sentAt),
  );
}

/** When the incident of a firing with this time of dispatch reached us, by whichever way or destination. */
export async function readOpenedAt(
  { state }: Worker,
  eventId: string,
  dispatchedAt: number,
): Promise<number> {
  const [listing] = await new Listings(state).getMany([listedIdOf(eventId)]);
  return openedAtOf(listing, dispatchedAt);
}

/** Moves an alert in the index of causes, and wakes the destinations that wait for its end. */
async function indexCause(
  { state, queue, inhibitions }: Worker,
  former: readonly Listing[],
  listing: Listing,
  at: number,
): Promise<void> {
  const [index, id] = [new CauseIndex(state), listedIdOf(listing.eventId)];
  await allEnded(
    (await inhibitions.list()).map(async (inhibition) => {
      const place = placeOfListed(inhibition, listing);
      if (place) await index.enter(place, id);
      for (const left of placesLeft(inhibition, former, listing)) {
        const waiting = await index.end(left, id, at);
        await allEnded(waiting.map((destinationId) => wakeHolders(queue, destinationId)));
      }
    }),
  );
}
