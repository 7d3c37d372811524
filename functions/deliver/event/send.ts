import type { FailedOutcome } from '../../contract/api/failure.js';
import type { Payload } from '../../contract/items/event-record.js';
import type { Place } from '../../contract/items/incident.js';
import { causeOf } from '../../policy/destination/cause.js';
import { SLOW_ATTEMPT_MS } from '../../policy/destination/health.js';
import type { Input } from '../../policy/event/event.js';
import { fallbackDeadline } from '../../policy/event/fallback.js';
import type { Entry } from '../../policy/event/notification.js';
import { fateOnHold } from '../../policy/event/pending.js';
import { oldResolveOf, type Request, requestAt } from '../../policy/event/request.js';
import { reportInternalError } from '../../telemetry/telemetry.js';
import { within } from '../../util/timers.js';
import type { PlacedTarget, StoredDestination } from '../destinations.js';
import { makeAttempt, type Sendable } from '../send/attempt.js';
import { waitForSlot } from '../send/slot.js';
import { claim } from './effects.js';
import { isHeldBack } from './holds.js';
import type { EventWriter } from './writer.js';

const MIN_WAIT_MS = 250;

/** Makes the attempt that the event has asked for, and says how it ended. */
export async function send(
  writer: EventWriter,
  { kind, entry }: { kind: string; entry: Entry },
  payload: Payload,
  stored: StoredDestination,
  isBack: boolean,
): Promise<Input> {
  const { store } = writer;
  const { invocation, destinationId, health } = store;
  const { reason, record } = writer.event;
  const prepareRequest = async (target: PlacedTarget | FailedOutcome, isFirst: boolean): Promise<boolean> => {
    const how = !isFirst ? 'follows' : reason === 'turn' || reason === 'probe' ? 'chosen' : 'unasked';
    if (how === 'chosen') await invocation.stagger(destinationId);
    const hasSlot = await waitForSlot(health, target, {
      claim: how,
      rank: entry.rank,
      revision: stored.revision,
    });
    if (
      !hasSlot ||
      !invocation.hasTimeForAttempt() ||
      (fateOnHold(writer.event, entry) !== 'sent' &&
        (await isHeldBack(invocation, record, entry, payload.job)))
    )
      return false;
    await claim(store);
    // If writes are refused, this fails before the page is repeated. It also counts the workers that die of it.
    if (isFirst && (isBack || record.started)) await writer.apply({ kind: 'starting', entry });
    return true;
  };
  const sendable =
    kind === 'closeOld' ? oldResolve(writer, entry, payload) : notification(writer, entry, payload);
  const network = reason === 'unasked' ? invocation.worker.network : health.watched();
  const attempted = await whileSending(
    writer,
    makeAttempt(invocation, network, sendable, stored, prepareRequest),
  );
  if (!attempted) return { kind: 'postponed', destination: stored.value?.definition };

  const { outcome } = attempted;
  if (outcome.kind !== 'delivered' && causeOf(outcome.failure) === 'secret')
    reportInternalError(invocation.worker.telemetry, outcome.failure.message);
  if (kind === 'closeOld') return { kind: 'closedOld', entry, attempted };
  // A success is recorded before anything more is read.
  const current = outcome.kind === 'delivered' ? undefined : await health.current();
  return { kind: 'outcome', entry, attempted, health: current, random: Math.random() };
}

function notification({ event }: EventWriter, entry: Entry, payload: Payload): Sendable {
  const at = (place: Place): Request => requestAt(event.record, entry, payload, place);
  return { ...payload, id: entry.id, number: entry.attempts + 1, at };
}

function oldResolve({ event }: EventWriter, firing: Entry, payload: Payload): Sendable {
  const request = oldResolveOf(event.record, firing, payload);
  return { ...payload, id: request.key, job: request.job, number: 1, at: () => request };
}

/** Waits for an attempt. If it hangs past a fallback's deadline, the copy does not wait for its end. */
async function whileSending<T>(writer: EventWriter, attempting: Promise<T>): Promise<T> {
  const { invocation, destinationId } = writer.store;
  const ended = attempting.then(
    () => true,
    () => true,
  );
  try {
    for (let waitMs = SLOW_ATTEMPT_MS; !(await within(waitMs, ended, () => false)); ) {
      const destination = (await invocation.destination(destinationId, false)).value?.definition;
      await writer.apply({ kind: 'stillSending', destination });
      waitMs = Math.max(MIN_WAIT_MS, fallbackDeadline(writer.event, destination) - Date.now());
    }
  } catch (error) {
    // The attempt's outcome must still be recorded, and the copy is tried again after that.
    reportInternalError(invocation.worker.telemetry, error);
  }
  return attempting;
}
