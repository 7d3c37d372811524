import type { Turn } from '../../contract/messages/control.js';
import type { Notification } from '../../contract/messages/message.js';
import { reasonForHolding } from '../../policy/event/decide.js';
import type { Input } from '../../policy/event/event.js';
import { type Entry, waitOf } from '../../policy/event/notification.js';
import { liveEntries } from '../../policy/event/pending.js';
import { DigestItem } from '../../store/event/digests.js';
import { OWN_WORKER } from '../../store/event/held-event.js';
import { withPendingList } from '../../store/migrations/event.js';
import { isUnlisted, listUpdateOf } from '../../store/migrations/listing.js';
import { listAlert } from '../alert/listing.js';
import { answerAll } from './answers.js';
import { tellAlert } from './effects.js';
import { groupKeySince } from './holds.js';
import type { EventWriter } from './writer.js';

/** A message's `backSince` is when it was sent, if it has been received before: its last worker may have failed. */
type BackSince = number | undefined;

/** Takes a notification out of the queue. When this resolves, it has been sent, dropped or held. */
export async function takeNotification(
  writer: EventWriter,
  notification: Notification,
  backSince: BackSince,
): Promise<void> {
  const { store } = writer;
  const { invocation, destinationId, eventKey, held } = store;
  const { replay } = notification.envelope;
  store.arrived = notification;
  if (writer.event.record.trouble) await readPending(writer);
  const parked = replay && (await held.parked.get(eventKey, replay.position));
  const reason = await invocation.reasonFor(destinationId);
  const destination = (await invocation.destination(destinationId, false)).value?.definition;
  await take(writer, { kind: 'job', notification, parked, reason, destination }, backSince).finally(
    () => store.listing,
  );

  const [head] = writer.event.pending;
  if (backSince !== undefined && (head || writer.event.record.reminder)) store.wakeFor.add('changed');
  if (!head) return;
  const why = head.status.kind === 'ready' && reasonForHolding(await store.health.current(), Date.now());
  if (why) await tellAlert(store, head, why, Date.now());
}

/** Does what the scheduler, an operator or another event asks. */
export async function takeTurn(writer: EventWriter, turn: Turn, backSince: BackSince): Promise<void> {
  const { held, wakeFor } = writer.store;
  await readPending(writer);
  const [before] = liveEntries(writer.event);
  const wasQuiet = wakeFor.size === 0 && backSince === undefined;
  if (turn.ticket !== undefined) held.spend(turn.ticket);
  await take(writer, { kind: 'turn', turn }, backSince);
  if (turn.purpose === 'review' && isUnlisted(writer.event.record)) await listOpenIncident(writer);

  // The scheduler has a timer for the next probe already, and an outage is long.
  const isQuiet = wasQuiet && turn.purpose === 'probe' && hasOnlyFailedAgain(before, writer.event.pending[0]);
  if (isQuiet) wakeFor.clear();
  wakeFor.add(
    isQuiet ? 'probed' : turn.ticket === undefined && turn.purpose !== 'review' ? 'recovered' : 'changed',
  );
}

async function take(writer: EventWriter, input: Input, backSince: BackSince): Promise<void> {
  const { invocation, destinationId, health, wakeFor } = writer.store;
  const row = writer.event.record.recent.findLast(({ outcome }) => outcome === 'delivered');
  // The last worker may have died between a delivery's record and its effect on health.
  if (backSince !== undefined && row) {
    health.freshen();
    await health.succeeded({ destinationId, id: row.id, startedAt: row.at, at: row.at });
    wakeFor.add('recovered');
  }
  const question = await writer.apply(input);
  if (backSince !== undefined && writer.event.pending.length > 0) {
    const { value } = await invocation.destination(destinationId, true);
    await writer.apply({
      kind: 'cameBack',
      places: await invocation.worker.destinations.placesSince(value, backSince),
      groupKey: await groupKeySince(writer, backSince),
    });
  }
  await answerAll(writer, question, backSince !== undefined);
}

async function listOpenIncident({ store, event }: EventWriter): Promise<void> {
  const { invocation, destinationId, held } = store;
  const firing = event.pending.findLast(({ state }) => state === 'ALERT');
  const { value } = await invocation.destination(destinationId, false);
  const update = listUpdateOf(
    event.record,
    firing && (await held.payloadOf(firing))?.job,
    value?.definition.teamId,
  );
  if (update) await listAlert(invocation.worker, update);
}

async function readPending(writer: EventWriter): Promise<void> {
  const { store } = writer;
  const { invocation, destinationId, held, health } = store;
  if (held.isLoaded) return;
  health.freshen();
  const list = await held.load();
  if (!list) return;
  const { entries: pending, claimedBy: digestId = OWN_WORKER } = list;
  await writer.apply({ kind: 'read', record: withPendingList(writer.event.record, pending), pending });
  // Until a digest that has claimed it has ended, the event does nothing.
  const digest = digestId !== OWN_WORKER && (await new DigestItem(invocation.worker.state, digestId).ended());
  if (digest)
    await writer.apply({
      kind: 'digestEnded',
      digestId,
      digest,
      health: await health.current(),
      random: Math.random(),
    });
  store.generation = (await invocation.destination(destinationId, true)).value?.generation;
  if ((list.generation ?? store.generation) !== store.generation)
    await writer.apply({ kind: 'destinationDeleted' });
}

function hasOnlyFailedAgain(before: Entry | undefined, after: Entry | undefined): boolean {
  if (!before || after?.position !== before.position || after.attempts === before.attempts) return false;
  const wait = waitOf(after);
  return wait?.awaits === 'destination' && wait.askedUntil === undefined;
}
