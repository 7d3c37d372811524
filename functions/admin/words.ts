import type { Failure } from '../contract/api/failure.js';
import type { Match } from '../contract/api/mute.js';
import type { HeldBy } from '../contract/items/hold.js';
import type { EventHistory } from './history.js';
import type { SourceStatus } from './sources.js';

// How things are put to an operator, in the CLI and on the page alike.

type Entry = Partial<Omit<EventHistory['notifications'][number], 'outcome'>>;

const AWAITED: Record<NonNullable<Entry['waitingFor']>, string> = {
  turn: 'its turn',
  earlier: 'an earlier notification',
  pace: "the receiver's pace",
  destination: 'the destination to work',
  retry: 'its own retry',
  edit: 'a change to the destination',
  operator: 'a replay',
  group: 'the next message of its alert group',
  mute: 'the end of the mute',
  schedule: 'the schedule of',
  inhibition: 'the inhibition',
  holdResolve: 'the holdResolveSeconds of',
};

const RECENT_MS = 3_600_000;

const TAKEN_BY = { route: 'passed on', nobody: 'told nobody', group: 'in an alert group' };

const UNITS = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['min', 60_000],
] as const;

export function describeSpan(ms: number): string {
  const [unit, size] = UNITS.find((one) => ms >= 2 * one[1]) ?? ['s', 1000];
  return `${Math.max(0, Math.round(ms / size))} ${unit}`;
}

/** What else there is to say of a notification. */
export function describeNotes({
  waitingFor,
  heldBy,
  nextAttemptAt,
  duplicates,
  discarded,
  plain,
  digestId,
  takenBy,
  reminder,
}: Entry): string | undefined {
  const notes = [
    waitingFor && `waits for ${AWAITED[waitingFor]}${heldBy ? ` ${heldBy.id}` : ''}`,
    nextAttemptAt && `next attempt in ${describeSpan(nextAttemptAt.getTime() - Date.now())}`,
    duplicates && `${duplicates} ${duplicates === 1 ? 'duplicate' : 'duplicates'} not sent`,
    takenBy && TAKEN_BY[takenBy],
    reminder && 'a reminder',
    discarded && 'discarded',
    plain && 'sent in plain form',
    digestId && `in digest ${digestId.slice(0, 8)}`,
  ];
  return joined(notes);
}

export function describeLastError({ reason, lastErrorMessage, lastErrorDetail }: Entry): string | undefined {
  return [reason, lastErrorMessage, lastErrorDetail].filter(Boolean).join(': ') || undefined;
}

export function describeCause(failure: Failure | undefined): string | undefined {
  return failure && (failure.detail ? `${failure.message}: ${failure.detail}` : failure.message);
}

/** What follows "Event e1 to ops". */
export function describeWay({
  fallbackFor,
  routedBy,
  passedTo,
  closes,
  group,
  alertGroup,
}: EventHistory): string[] {
  return [
    fallbackFor && `as the fallback of ${fallbackFor}`,
    routedBy && `by the route ${routedBy}`,
    closes && `to close ${closes === 'former address' ? 'a' : 'an'} ${closes}`,
    group && `for the group ${group}`,
    alertGroup && `as a member of ${alertGroup}`,
    passedTo && `only passed on to ${passedTo.join(', ')}`,
  ].filter((words): words is string => Boolean(words));
}

export function describeMatch({ labels, matchers = [], ...fields }: Match = {}): string {
  const pairs = [
    ...Object.entries(fields).filter(([, value]) => value !== undefined),
    ...Object.entries(labels ?? {}).map(([name, value]) => [`labels.${name}`, value]),
  ];
  const patterns = pairs.map(([name, value]) => `${name}=${[value].flat().join('|')}`);
  return [...patterns, ...matchers].join(' ') || 'every firing';
}

/** An option's hold is named after the destination or route that has it. */
export function describeHold({ kind, id }: HeldBy): string {
  return `held by ${kind === 'schedule' || kind === 'holdResolve' ? AWAITED[kind] : kind} ${id}`;
}

/** The three that hold the most, and a count for the rest. */
export function describeHeld(heldBy: readonly (HeldBy & { count: number })[] = []): string | undefined {
  const rest = heldBy.slice(3).reduce((sum, { count }) => sum + count, 0);
  return joined([
    ...heldBy.slice(0, 3).map((hold) => `${hold.count} ${describeHold(hold)}`),
    rest && `${rest} held by others`,
  ]);
}

/** A source's refusals and truncations are kept for ever, so only recent ones are news. */
export function isRecent(at: Date | undefined): boolean {
  return Date.now() - Number(at) < RECENT_MS;
}

export function describeSource(source: SourceStatus): string | undefined {
  const { silentSince, truncated, stale, refused, wrongTokenAt } = source;
  return joined([
    silentSince && 'silent, and firing',
    truncated && `${plural(truncated.count, 'alert')} truncated by the sender`,
    stale && `${stale.count} out of date`,
    refused && `${refused.count} refused, the last for: ${refused.lastReason}`,
    wrongTokenAt && `a wrong or missing token (401) ${describeSpan(Date.now() - +wrongTokenAt)} ago`,
  ]);
}

/** One that stopped at `upTo` may be more. */
export function describeCount(count: number, upTo = Infinity): string {
  return `${count.toLocaleString('en')}${count >= upTo ? '+' : ''}`;
}

export function plural(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

export function joined(notes: readonly unknown[]): string | undefined {
  return notes.filter(Boolean).join('; ') || undefined;
}
