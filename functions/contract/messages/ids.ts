import { hash } from 'node:crypto';
import type { Job } from '../api/job.js';

/** A 96-bit hash. Going through JSON keeps the parts apart, and lone surrogates distinct. */
export function hashOf(...parts: (string | number | undefined)[]): string {
  return hash('sha256', JSON.stringify(parts)).slice(0, 24);
}

/**
 * Makes an `eventId` for callers that have none: the same for a firing, its repeats and its resolve.
 *
 * @example
 * const eventId = eventIdFor({ alertId: 'cpu', webhookId: 'ops', group: 'host=web-1' });
 */
export function eventIdFor(event: { alertId: string; webhookId: string; group?: string }): string {
  return hashOf('event', event.alertId, event.webhookId, event.group ?? '');
}

/** The source that an event came from, if any did. */
export function sourceIdOf(eventId: string): string | undefined {
  return /^source\/([^/]+)\//.exec(eventId)?.[1];
}

export function notificationIdOf({ eventId, channel, message }: Job): string {
  const { state, severity, startTime, endTime } = message;
  return hashOf(eventId, channel.webhookId, state, severity, startTime, endTime);
}

/** The id itself if it is printable ASCII of at most `maxLength` characters, or else its hash. */
export function plainId(id: string, maxLength: number): string {
  return id.length <= maxLength && /^[!-~]+$/.test(id) ? id : hashOf(id);
}

/** Stands for one recipient of the event with this key. */
interface Closed {
  eventKey: string;
  address: string;
  reference?: object;
  keyVersion: number;
  isFormer: boolean;
}

/** How a job came to its destination. */
export interface Via {
  /** The destination that a fallback stands in for. */
  copyOf?: string;
  routedBy?: string;
}

/** Names the way: directly, by one route, or as one destination's fallback. */
export function wayOf({ copyOf, routedBy }: Via): string {
  if (copyOf !== undefined) return `fallback:${copyOf}`;
  return routedBy === undefined ? '' : `route:${routedBy}`;
}

/** The route that a way is, if it is one. */
export function routeOf(way: string): string | undefined {
  return /^route:(.*)/.exec(way)?.[1];
}

/** Copies have a message group of their own, so that neither a failing original nor another target can hold them up. */
export function groupIdOf(
  { eventId, channel }: Pick<Job, 'eventId' | 'channel'>,
  { copyOf, routedBy }: Via = {},
): string {
  if (routedBy !== undefined) return `route-${hashOf(routedBy, channel.webhookId, copyOf, eventId)}`;
  return copyOf === undefined ? plainId(eventId, 128) : `copy-${hashOf(copyOf, eventId)}`;
}

/** One event at one destination: the unit of order and of records. */
export interface EventAt {
  destinationId: string;
  eventKey: string;
}

/** The event that a job belongs to, and its way's message group. Test messages are an event of their own. */
export function eventOf(job: Job, via: Via & { closes?: Closed }): EventAt & { groupId: string } {
  const {
    eventId,
    channel: { webhookId: destinationId },
    message,
  } = job;
  if (via.closes) return closingEventOf(destinationId, via.closes);
  const isTest = message.state === 'INSUFFICIENT_DATA';
  const eventKey = isTest ? hashOf(hashOf(destinationId, eventId)) : eventKeyAt(destinationId, eventId);
  return { destinationId, eventKey, groupId: groupIdOf(job, via) };
}

export function eventKeyAt(destinationId: string, eventId: string): string {
  return hashOf(destinationId, eventId, undefined);
}

/** A former address has an id of its own, and so its own health, pace and scheduler. */
function closingEventOf(id: string, closes: Closed): EventAt & { groupId: string } {
  const { address, reference, keyVersion } = closes;
  const destinationId = closes.isFormer ? `${id}/former-${address}` : id;
  const eventKey = hashOf(closes.eventKey, destinationId, address, JSON.stringify(reference), keyVersion);
  return { destinationId, eventKey, groupId: `close-${eventKey}` };
}

const FORMER = /\/former-[\da-f]{8}$/;

export function isFormerId(destinationId: string): boolean {
  return FORMER.test(destinationId);
}

/** The destination itself, also for the id of a former address. */
export function ownerOf(destinationId: string): string {
  return destinationId.replace(FORMER, '');
}

export const HEARTBEAT_EVENT = 'heartbeat';

export function isHeartbeatEvent(eventId: string): boolean {
  return eventId === `source/${sourceIdOf(eventId)}/${HEARTBEAT_EVENT}`;
}

/** The event that carries an alert group's messages. */
export function groupEventIdOf(groupKey: string): string {
  return `alert-group/${groupKey}`;
}

export function isGroupEvent(eventId: string): boolean {
  return /^alert-group\/[\da-f]{24}$/.test(eventId);
}

/** The message group of an alert group's members' changes, and of its timers. */
export function membersGroupIdOf(groupKey: string): string {
  return `members-${groupKey}`;
}

export function alertKeyOf(alertId: string): string {
  return hashOf(alertId);
}

/** SQS replaces this id when it dead-letters a message, which is how a redriven one is known without a clock. */
export function deduplicationIdOf(
  notificationId: string,
  { copyOf, routedBy, closes, position }: Via & { closes?: Closed; position?: number },
): string {
  if (closes) return `close-${hashOf(JSON.stringify(closes), notificationId)}`;
  // A notification that goes again is copied again, and SQS must not drop that.
  const at = position === undefined ? [] : [position];
  if (routedBy !== undefined) return `route-${hashOf(routedBy, copyOf, notificationId, ...at)}`;
  return copyOf === undefined ? notificationId : `copy-${hashOf(copyOf, notificationId, ...at)}`;
}
