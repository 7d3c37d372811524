import type { Severity } from '../../contract/api/severity.js';
import type { EventRecord } from '../../contract/items/event-record.js';
import type { Incident, Place, Recipient, Reference } from '../../contract/items/incident.js';
import { MAY_COME_BACK_MS } from '../../contract/stack/resources.js';
import type { Entry } from './notification.js';

// A recipient enters `owed` when a firing may reach it. The resolve goes to all in `owed`, and each leaves when it has
// been told.

/** How long a former address is tried. */
export const FORMER_TRIED_MS = 86_400_000;

/** A source whose resolves are all lost leaves a message behind with each incident. */
const MAX_MESSAGES = 100;

type Owed = readonly Recipient[];
type Closes = NonNullable<Entry['closes']>;
export type AtAddress = Extract<Recipient, { kind: 'address' }>;
type InGroup = Extract<Recipient, { kind: 'group' }>;

function isAt(recipient: Recipient, { address }: Place): recipient is AtAddress {
  return recipient.kind === 'address' && (recipient.address === address || recipient.address === '');
}

function isEditable({ reference }: AtAddress, { keeps }: Place): boolean {
  return keeps === 'message' && reference !== undefined;
}

/** What a notification goes on from at an address. A firing of a new incident goes on from nothing, and so pings. */
export function knownAt(owed: Owed, place: Place, { state, incident }: Entry): AtAddress | undefined {
  const known = owed.filter((one) => isAt(one, place));
  if (state === 'OK') return known.findLast((one) => one.incident <= incident);
  return state === 'ALERT' ? known.findLast((one) => one.incident === incident) : undefined;
}

/** Whether a firing's incident has a message at this address that can be edited. */
export function hasMessage(owed: Owed, place: Place | undefined, firing: Entry): boolean {
  const known = place && knownAt(owed, place, firing);
  return known !== undefined && isEditable(known, place as Place);
}

/** After a firing that may have reached an address or, with `taken`, is known to have. */
export function withAddress(
  owed: Owed,
  place: Place,
  firing: Entry,
  taken?: { reference?: Reference },
): Recipient[] {
  const known = knownAt(owed, place, firing);
  const reference = taken?.reference ?? known?.reference;
  const severity = taken ? firing.severity : known?.severity;
  const pingedAt = (taken && firing.pingedAt) ?? known?.pingedAt;
  // An earlier message that this firing has not edited still says FIRING.
  const isLeft = (one: AtAddress): boolean => isEditable(one, place) && !isSame(one.reference, reference);
  const kept = owed.filter((one) => !isAt(one, place) || isLeft(one));
  const excess = kept.filter((one) => isAt(one, place)).slice(0, -MAX_MESSAGES);
  return [
    ...kept.filter((one) => !excess.includes(one as AtAddress)),
    { kind: 'address', address: place.address, incident: firing.incident, severity, reference, pingedAt },
  ];
}

/** After a firing that a worker may have sent to any of these, and left no record of. */
export function withUnknown(owed: Owed, places: readonly Place[], { incident }: Entry): Recipient[] {
  const added = places.filter(
    (place) => !owed.some((one) => one.kind === 'address' && one.address === place.address),
  );
  // A resolve that is on its way there may have come before it.
  const kept = owed.map((one) =>
    one.kind === 'address' && places.some(({ address }) => address === one.address)
      ? { ...one, resolved: undefined }
      : one,
  );
  return [...kept, ...added.map(({ address }): Recipient => ({ kind: 'address', address, incident }))];
}

/** After a firing that is passed on to a fallback or a route's targets. */
export function withDestinations(
  owed: Owed,
  kind: 'fallback' | 'target',
  ids: readonly string[],
  { incident }: Entry,
): Recipient[] {
  const others = owed.filter((one) => one.kind !== kind || !ids.includes(one.id));
  return [...others, ...ids.map((id): Recipient => ({ kind, id, incident }))];
}

export function groupsIn(owed: Owed): InGroup[] {
  return owed.filter((one) => one.kind === 'group');
}

/** The alert group that a firing goes to. An incident keeps the grouping that it began with. */
export function groupFor(owed: Owed, { incident }: Entry, byOptions: string | undefined): string | undefined {
  const told = owed.filter((one) => one.incident === incident);
  const isAlone = told.some(({ kind }) => kind === 'address' || kind === 'target');
  return groupsIn(told)[0]?.id ?? (isAlone ? undefined : byOptions);
}

/** What its alert group, or else this address, has last heard of a notification's incident. */
export function lastHeard(owed: Owed, place: Place | undefined, entry: Entry): Severity | undefined {
  const known = [...groupsIn(owed), place && knownAt(owed, place, entry)];
  return known.find((one) => one?.incident === entry.incident)?.severity;
}

/** Whether an address is owed the end of a firing that went out with resolves. */
export function awaitsResolve({ incident, isQuiet }: EventRecord): boolean {
  return !isQuiet && incident.owed.some(({ kind }) => kind === 'address');
}

/** All of the last resolve's, and earlier ones as far as they make 20. */
export function withCopiedTo(before: readonly string[] = [], ids: readonly string[]): string[] {
  return [...new Set([...ids, ...before])].slice(0, Math.max(20, ids.length + 1));
}

/** An earlier incident that is still open under this event's key, to which the receiver would add this firing. */
export function openUnderKey(owed: Owed, place: Place, firing: Entry): Recipient | undefined {
  if (firing.state !== 'ALERT' || place.keeps !== 'key') return undefined;
  return owed.find((one) => isAt(one, place) && one.incident < firing.incident);
}

/** The former addresses that get a resolve. Where only the event's key tells incidents apart, none goes while a later firing waits. */
export function formerOwed(owed: Owed, place: Place, resolve: Entry, isLast: boolean): AtAddress[] {
  return owed
    .filter((one) => one.kind === 'address')
    .filter(
      ({ address, incident }) => address !== place.address && address !== '' && incident <= resolve.incident,
    )
    .filter(({ resolved, reference }) => resolved !== resolve.position && (isLast || reference));
}

/** Whether this is the last resolve that a former address was sent, and no firing may have reached it since. */
export function isLastSentTo(
  one: Recipient,
  sent: Pick<Closes, 'address' | 'position' | 'keyVersion'>,
): boolean {
  return (
    one.kind === 'address' &&
    one.address === sent.address &&
    one.resolved === sent.position &&
    one.keyVersion === sent.keyVersion
  );
}

/** Whether a former address's resolve has been overtaken: that address is to get a later one, or has had it. */
export function isOutdated(closes: Closes, owner: EventRecord, present: Place | undefined): boolean {
  const { address, position, reference } = closes;
  if (reference)
    return present?.address === address && present.keeps !== 'message' && hasFiredAgain(closes, owner);
  const isAwaited = owner.incident.owed.some((one) => isLastSentTo(one, closes));
  return owner.last > position && (owner.incident.state === 'firing' || !isAwaited);
}

/** A resolve for an earlier message may only edit it where a new message would land below a later firing. */
export function forEarlierMessage(resolve: Entry, owner: EventRecord | undefined): Entry {
  const { closes } = resolve;
  return closes?.reference && owner && hasFiredAgain(closes, owner)
    ? { ...resolve, closes: { ...closes, isEdit: true } }
    : resolve;
}

function hasFiredAgain({ address, incident }: Closes, owner: EventRecord): boolean {
  return addressesOf(owner, address).some((one) => one.incident > incident);
}

function addressesOf({ incident }: EventRecord, address: string): AtAddress[] {
  return incident.owed.filter((one) => one.kind === 'address').filter((one) => one.address === address);
}

/** A former address that takes no resolve is let go between incidents, once the first can be replayed no more and the last is a day old. */
export function stillOwed({ state, owed }: Incident, now: number): Recipient[] {
  const ageOf = (position = Infinity): number => now - position / 1000;
  const isSpent = (one: Recipient): boolean =>
    one.kind === 'address' &&
    ageOf(one.firstResolved) > MAY_COME_BACK_MS &&
    ageOf(one.resolved) > FORMER_TRIED_MS;
  return state === 'closed' ? owed.filter((one) => !isSpent(one)) : owed;
}

/** The messages that still say FIRING after a resolve has edited the one that it names, if any. */
export function unedited(
  owed: Owed,
  place: Place,
  resolve: Entry,
  edited: Reference | undefined,
): AtAddress[] {
  return owed
    .filter((one) => isAt(one, place))
    .filter(
      (one) => one.incident <= resolve.incident && isEditable(one, place) && !isSame(one.reference, edited),
    );
}

/** After a resolve that an address has taken. */
export function withoutAddress(owed: Owed, place: Place, resolve: Entry): Recipient[] {
  return owed.filter((one) => !isAt(one, place) || one.incident > resolve.incident);
}

function isSame(a: Reference | undefined, b: Reference | undefined): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}
