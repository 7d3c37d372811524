import type { VNode } from 'preact';
import {
  describeLastError,
  describeNotes,
  describeSpan,
  joined,
  plural,
} from '../../../functions/admin/words.js';
import type { EventHistory, TimelineEntry } from '../../../functions/index.js';
import { Badge, type Tone } from './parts.js';

type Notification =
  Extract<TimelineEntry, { kind: 'notification' }> | (EventHistory['notifications'][number] & { at: Date });

export const STATES = { ALERT: 'Firing', OK: 'Resolve', INSUFFICIENT_DATA: 'No data' };

/** Less than this is the usual way through the queue. */
const LATE_MS = 5000;

function wordFor({ outcome, takenBy, heldBy, discarded }: Notification): [word: string, Tone] {
  if (outcome === 'dropped' || takenBy === 'nobody') return ['told nobody', 'plain'];
  if (takenBy === 'route') return ['passed on', 'plain'];
  if (outcome === 'delivered') return [outcome, 'good'];
  if (outcome === 'parked') return [outcome, 'bad'];
  if (outcome === 'waiting') return [heldBy ? 'on hold' : outcome, 'wary'];
  return [discarded ? 'discarded' : outcome, 'plain'];
}

/** What has become of a notification, and why. */
export function Fate({ of: one }: { of: Notification }): VNode {
  const [word, tone] = wordFor(one);
  const { at, dispatchedAt, attempts = 0, takenBy, heldBy, nextAttemptAt } = one;
  const lateMs = word === 'delivered' ? +at - +dispatchedAt : 0;
  const notes = joined([
    lateMs >= LATE_MS && `${describeSpan(lateMs)} after its dispatch`,
    attempts > 1 && plural(attempts, 'attempt'),
    // The badge says the rest, and a hold's end is no attempt.
    describeNotes({
      ...one,
      takenBy: takenBy === 'group' ? takenBy : undefined,
      discarded: undefined,
      nextAttemptAt: heldBy ? undefined : nextAttemptAt,
    }),
  ]);
  const error = describeLastError(one);
  return (
    <>
      <Badge tone={tone}>{word}</Badge> {notes && <span class="quiet">{notes}</span>}
      {error && (
        <p class={word === 'delivered' ? 'quiet' : 'cause'}>
          {word === 'delivered' && 'Before that: '}
          {error}
        </p>
      )}
    </>
  );
}
