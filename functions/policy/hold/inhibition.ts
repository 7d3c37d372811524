import type { ListedInhibition } from '../../contract/api/inhibition.js';
import { parseMatchers } from '../../contract/api/matchers.js';
import type { Match } from '../../contract/api/mute.js';
import type { Hold } from '../../contract/items/hold.js';
import type { Listing } from '../../contract/items/listing.js';
import { hashOf, isHeartbeatEvent, sourceIdOf } from '../../contract/messages/ids.js';
import { matchedOf } from '../alert/listing.js';
import { labelOf, type Matched, matches } from '../route/match.js';

/** A cause whose resolve was lost must not hold its symptoms for ever. */
export const BELIEVED_MS = 86_400_000;

/** Where a cause stands in the index, or where a symptom looks for one. */
export interface CausePlace {
  /** One for each version of an inhibition, and each team, source and values of `equal`. */
  partition: string;
  /** Whether the alert matches both `when` and `hold`. Two that do never inhibit each other. */
  fitsBoth: boolean;
}

/** What the index and the list of alerts say of one symptom's causes. */
export interface Causes {
  /** One that fires, by its id in the list of alerts. */
  firing?: { id: string; heardAt: number };
  /** When the last one ended. */
  endedAt?: number;
}

/** A firing that matches an inhibition's `hold`. */
export interface Symptom {
  inhibition: ListedInhibition;
  place: CausePlace;
  causes: Causes;
  /** When its incident reached us. */
  openedAt: number;
}

/** It changes with each edit, so nothing that an earlier version has indexed or held counts for a later one. */
export function versionOf({ id, when, hold, equal, waitSeconds }: ListedInhibition): string {
  return hashOf(JSON.stringify([id, when, hold, equal, waitSeconds])).slice(0, 12);
}

export function placeAsCause(inhibition: ListedInhibition, alert: Matched): CausePlace | undefined {
  if (!matches(inhibition.when, alert)) return undefined;
  return { partition: partitionOf(inhibition, alert), fitsBoth: matches(inhibition.hold, alert) };
}

export function placeOfListed(
  inhibition: ListedInhibition,
  listing: Listing | undefined,
): CausePlace | undefined {
  // Its team, labels and severity must all be those of one firing.
  const isFiring = listing?.to.some(
    ({ id, severity }) => id === listing.from && severity === listing.severity,
  );
  return listing?.state === 'firing' && isFiring ? placeAsCause(inhibition, matchedOf(listing)) : undefined;
}

/** Where an alert was a cause and is none now: it has ended, or its labels or its severity have changed. */
export function placesLeft(
  inhibition: ListedInhibition,
  former: readonly Listing[],
  listing: Listing,
): CausePlace[] {
  const now = placeOfListed(inhibition, listing);
  return former
    .flatMap((one) => placeOfListed(inhibition, one) ?? [])
    .filter(({ partition, fitsBoth }) => partition !== now?.partition || fitsBoth !== now.fitsBoth);
}

export function placeAsSymptom(inhibition: ListedInhibition, alert: Matched): CausePlace | undefined {
  const { when, hold } = inhibition;
  if (!matches(hold, alert) || (isHeartbeatEvent(alert.eventId) && !namesAlert(hold, alert)))
    return undefined;
  return { partition: partitionOf(inhibition, alert), fitsBoth: matches(when, alert) };
}

export function inhibits(cause: CausePlace | undefined, symptom: CausePlace): boolean {
  return cause?.partition === symptom.partition && !(cause.fitsBoth && symptom.fitsBoth);
}

export function isBelieved(heardAt: number, now: number): boolean {
  return now < heardAt + BELIEVED_MS;
}

/** A firing cause holds a symptom for as long as it is believed. Without one, the symptom waits from its start or the last one's end. */
export function inhibitionHold(
  { inhibition, place, causes: { firing, endedAt = 0 }, openedAt }: Symptom,
  now: number,
): Hold | undefined {
  const { id, waitSeconds } = inhibition;
  const waitsUntil = waitSeconds > 0 ? Math.max(openedAt, endedAt) + waitSeconds * 1000 : 0;
  const until = firing ? firing.heardAt + BELIEVED_MS : waitsUntil;
  const cause = [
    'inhibition',
    versionOf(inhibition),
    ...(firing ? [place.partition, Number(place.fitsBoth), firing.id] : []),
  ].join('/');
  return until > now ? { kind: 'inhibition', id, cause, until } : undefined;
}

/** What the `cause` of such a hold names. */
export function readCause(cause: string): { version?: string; firing?: { symptom: CausePlace; id: string } } {
  const [, version, partition, both, id] = cause.split('/');
  return {
    version,
    firing: partition && id ? { symptom: { partition, fitsBoth: both === '1' }, id } : undefined,
  };
}

/** When a firing's incident reached us, or 0 if the list does not know. One that is left from an earlier incident has had its wait. */
export function openedAtOf(listing: Listing | undefined, dispatchedAt: number): number {
  return listing?.state === 'firing' && dispatchedAt >= listing.dispatchedAt ? listing.openedAt : 0;
}

function partitionOf(inhibition: ListedInhibition, alert: Matched): string {
  const { when, equal } = inhibition;
  const sourceId = when.sourceId === undefined ? sourceIdOf(alert.eventId) : undefined;
  return hashOf(
    versionOf(inhibition),
    alert.teamId,
    sourceId,
    ...equal.map((name) => labelOf(alert, name) ?? ''),
  );
}

/** A heartbeat's page says that the causes themselves may be out of date, so no pattern holds it. */
function namesAlert({ alertId = [], matchers = [] }: Match, alert: Matched): boolean {
  const named = matchers
    .flatMap(parseMatchers)
    .flatMap(({ name, operator, value }) => (name === 'alertname' && operator === '=' ? value : []));
  return [alertId, named].flat().some((name) => name === alert.alertId);
}
