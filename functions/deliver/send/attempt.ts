import { isDeepStrictEqual } from 'node:util';
import type { DestinationRecord } from '../../contract/api/destination.js';
import type { FailedOutcome } from '../../contract/api/failure.js';
import { rulesOf } from '../../contract/api/route.js';
import type { Place } from '../../contract/items/incident.js';
import type { Notification } from '../../contract/messages/message.js';
import { misaddressed } from '../../policy/destination/cause.js';
import type { Attempted } from '../../policy/event/event.js';
import type { Request } from '../../policy/event/request.js';
import { attempt, mayTryPlain } from '../../receivers/attempt.js';
import { paced, unlessPostponed } from '../../receivers/network.js';
import type { Network, Sent } from '../../receivers/receiver.js';
import { inDeliverySpan } from '../../telemetry/spans.js';
import type { Invocation } from '../batch/invocation.js';
import type { PlacedTarget, StoredDestination } from '../destinations.js';
import { identify, reportAttempt } from '../report.js';

/** The answers that a rotated secret would cause. */
const STALE_SECRET_STATUSES = new Set([401, 403, 404]);
/** After these attempts, an earlier message no longer holds up its event. */
const PATIENT_ATTEMPTS = 3;
/** At a former address it holds up nothing, so its edit is tried for about a quarter of an hour. */
const FORMER_PATIENT_ATTEMPTS = 9;

export interface Sendable extends Pick<Notification, 'id' | 'job' | 'envelope'> {
  /** Which attempt at it this is. */
  number: number;
  at(place: Place): Request;
}

/**
 * Makes an attempt. A refusal is believed only if the destination and its secrets were up to date, and the plain form is
 * refused too. It returns nothing if the function's time, or `prepareRequest`, does not allow all that.
 */
export async function makeAttempt(
  invocation: Invocation,
  network: Network,
  sendable: Sendable,
  stored: StoredDestination,
  prepareRequest?: (target: PlacedTarget | FailedOutcome, isFirst: boolean) => Promise<boolean>,
): Promise<Attempted | undefined> {
  const { destinations, telemetry } = invocation.worker;
  const { id, job, envelope, number } = sendable;
  const destinationId = job.channel.webhookId;
  const isOverdue = await hasWaitedEnough(invocation, sendable, stored.value as DestinationRecord);
  let isFirst = true;
  const send = async (
    target: PlacedTarget | FailedOutcome,
    isPlain = false,
  ): Promise<Attempted | undefined> => {
    const mayGo = async (): Promise<boolean> =>
      invocation.hasTimeForAttempt() && (await prepareRequest?.(target, isFirst)) !== false;
    if (!(await mayGo())) return undefined;
    isFirst = false;
    const startedAt = Date.now();
    const request = async (): Promise<Sent> =>
      'kind' in target
        ? { outcome: target }
        : attempt(target, {
            network: paced(network, mayGo),
            isPlain,
            isOverdue,
            warn: (message, fields) => telemetry.logger.warn(message, { ...identify(sendable), ...fields }),
            ...sendable.at(target.place),
          });
    const sent = await unlessPostponed(
      inDeliverySpan(envelope.trace, { notificationId: id, destinationId }, request),
    );
    if (!sent) return undefined;
    const at = Date.now();
    reportAttempt(telemetry, sendable, sent.outcome, number, at - startedAt);
    const place = 'kind' in target ? undefined : target.place;
    return { startedAt, at, revision: stored.revision, isPlain, place, ...sent };
  };
  const resolve = (
    record: DestinationRecord,
    freshSecrets: boolean,
  ): Promise<PlacedTarget | FailedOutcome> =>
    envelope.closes
      ? destinations.resolveAt(record, envelope.closes.address)
      : destinations.resolve(record, freshSecrets);

  const used = await resolve(stored.value as DestinationRecord, false);
  const first = await send(used);
  if (first?.outcome.kind !== 'rejected') return first;

  const { value: latest, revision } = await destinations.load(destinationId, first.startedAt);
  if (!latest || misaddressed(job, latest.definition)) return first;
  if (rulesOf(latest.definition) && !envelope.closes) return first;
  const target = await resolve(latest, STALE_SECRET_STATUSES.has(first.outcome.failure.status ?? 0));
  const usual = isDeepStrictEqual(target, used) ? first : await send(target);
  const last =
    usual && !('kind' in target) && mayTryPlain(target, usual.outcome) ? await send(target, true) : usual;
  return last && { ...last, revision };
}

/** Whether a new message may take the place of an edit that keeps failing. */
async function hasWaitedEnough(
  { worker }: Invocation,
  { number, envelope: { closes } }: Sendable,
  record: DestinationRecord,
): Promise<boolean> {
  if (!closes) return number > PATIENT_ATTEMPTS;
  if (number <= FORMER_PATIENT_ATTEMPTS) return false;
  // Where the address is in use again, an old resolve could land below a new firing.
  const present = await worker.destinations.resolve(record);
  return 'kind' in present || present.place.address !== closes.address;
}
