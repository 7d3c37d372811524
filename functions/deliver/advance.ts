import { digest } from '../contract/ids.js';
import { causeOf, misaddressed } from '../policy/cause.js';
import { decide, type Permit, permitAfter } from '../policy/decide.js';
import { isCircuitOpen, SLOW_ATTEMPT_MS } from '../policy/destination.js';
import { startsOf, withStart } from '../policy/event-record.js';
import { liveEntries } from '../policy/line.js';
import { type Entry, transition, waitOf } from '../policy/notification.js';
import { reportInternalError } from '../telemetry/telemetry.js';
import { type Attempted, makeAttempt } from './attempt.js';
import type { StoredDestination } from './destinations.js';
import { copyToFallback, copyWhileSending } from './fallback.js';
import type { Ledger } from './ledger.js';

/** What the message that is being answered allows. */
export interface Occasion {
  permit: Permit;
  /** Whether the message has been received before, so that its last worker may have failed. */
  isBack: boolean;
}

/** Takes the head of a line through decide, send and record, and then each that follows, until one must wait. */
export async function advance(ledger: Ledger, { permit: first, isBack }: Occasion): Promise<void> {
  const { settings } = ledger.invocation.worker;
  for (let permit = first; ; permit = permitAfter(permit)) {
    // What has left the line must be gone for good before the next one goes, or a crash could bring it back.
    if (ledger.hasUnwrittenEndings) await settle(ledger);
    const [head] = liveEntries(ledger.event);
    if (!head) break;
    const stored = await destinationFor(ledger, head, isBack);
    const step = decide(head, {
      permit,
      destination: stored.value?.definition,
      revision: stored.revision,
      standing: await ledger.health.standing(),
      starts: startsOf(ledger.record, head.id),
      settings,
      now: Date.now(),
    });
    if (step.kind === 'wait') break;
    if (step.kind !== 'send') ledger.apply(head, step);
    else {
      const attempted = await send(ledger, head, stored, isBack);
      if (attempted === 'no time') break;
      await record(ledger, head, attempted, permit);
    }
  }
  await settle(ledger);
  await ledger.tidy();
}

/** The copies come first, since a parked firing may leave the line with the commit. */
async function settle(ledger: Ledger): Promise<void> {
  await copyToFallback(ledger, Date.now());
  await ledger.commit();
}

/** The cache serves a healthy first pass. Anything else may be here because someone has just made an edit. */
async function destinationFor(
  { invocation, destinationId, record }: Ledger,
  head: Entry,
  isBack: boolean,
): Promise<StoredDestination> {
  const stored = await invocation.destination(destinationId, isBack || record.trouble !== undefined);
  return misaddressed(head, stored.value?.definition) ? invocation.destination(destinationId, true) : stored;
}

async function send(
  ledger: Ledger,
  head: Entry,
  stored: StoredDestination,
  isBack: boolean,
): Promise<Attempted | 'no time' | 'expired'> {
  const payload = await ledger.held.payloadOf(head);
  if (!payload) return 'expired';
  // One that is about to have its attempt is not late yet, but an open fallback gets it first.
  await copyToFallback(ledger, 0);
  const beforeRequest = async (): Promise<void> => {
    if (!isBack && !ledger.record.started) return;
    // If writes are refused, this fails before the page is repeated. It also counts the workers that die of it.
    ledger.record = withStart(ledger.record, head.id);
    await ledger.saveRecord();
  };
  const attempting = makeAttempt(
    ledger.invocation,
    { id: head.id, ...payload },
    stored,
    head.attempts + 1,
    beforeRequest,
  );
  return (await copyWhileSending(ledger, attempting)) ?? 'no time';
}

async function record(
  ledger: Ledger,
  head: Entry,
  attempted: Attempted | 'expired',
  permit: Permit,
): Promise<void> {
  if (attempted === 'expired') return ledger.apply(head, { kind: 'expired' });
  const { invocation, destinationId, eventKey, health } = ledger;
  const { outcome, startedAt, at, revision, isPlain } = attempted;
  const { settings, telemetry } = invocation.worker;
  if (outcome.kind === 'delivered') {
    ledger.apply(head, { kind: 'delivered', isPlain }, at);
    // First of all: whatever fails afterwards, the page is not sent again.
    await ledger.saveRecord();
    const wasBlamed = waitOf(head)?.awaits === 'retry';
    if (await health.succeeded({ destinationId, id: head.id, startedAt, at, wasBlamed }))
      ledger.wakeFor.add('recovered');
  } else {
    const standing = await health.standing();
    const failed = {
      kind: 'failed',
      outcome,
      revision,
      workedAt: standing.workedAt ?? 0,
      isCircuitOpen: isCircuitOpen(standing),
      random: Math.random(),
    } as const;
    const number = head.attempts + 1;
    ledger.apply(head, failed, at, {
      // The same id if a crash makes this attempt happen again, so that the streak counts it once.
      id: digest(eventKey, head.position, number).slice(0, 12),
      destinationId,
      eventKey,
      notificationId: head.id,
      number,
      startedAt,
      at,
      outcome,
      isOwnFault: waitOf(transition(head, failed, settings, at))?.awaits === 'retry',
    });
    if (causeOf(outcome.failure) === 'secret') reportInternalError(telemetry, outcome.failure.message);
  }
  const areOthersWaiting = permit === 'turn' || invocation.isCrowded(destinationId);
  if (at - startedAt >= SLOW_ATTEMPT_MS && areOthersWaiting) await health.dawdled();
}
