import type { Plan } from '../contract/items/scheduler.js';
import { encodeDigestOrder, encodeTurn } from '../contract/messages/control.js';
import { ownerOf } from '../contract/messages/ids.js';
import type { OutgoingMessage } from '../contract/messages/outgoing.js';
import { Holds } from '../health/holds.js';
import { Inhibitions } from '../health/inhibitions.js';
import type { Stack } from '../health/stack.js';
import { HealthWriter } from '../health/writer.js';
import { settingsFor } from '../policy/destination/former.js';
import { LATE_AFTER_MS } from '../policy/event/decide.js';
import type { RunInput } from '../policy/scheduler/capacity.js';
import { type Decision, planTurns } from '../policy/scheduler/plan.js';
import { isChat } from '../receivers/destination.js';
import { healthItems } from '../store/destination/health.js';
import { LaneItems } from '../store/scheduler/lanes.js';
import { planItem } from '../store/scheduler/plans.js';
import { reportInternalError } from '../telemetry/telemetry.js';
import { readHeads } from './lane-heads.js';
import { LaneReader } from './lane-reader.js';

type RunResult = Pick<Decision, 'wakeAt' | 'probeAt'> & { isHolding: boolean };

/** Reads one destination's backlog, and gives turns to those that go next. */
export async function giveTurns(stack: Stack, destinationId: string): Promise<RunResult> {
  const { maxConcurrency, telemetry } = stack;
  const entries = new LaneItems(stack.state, destinationId);
  const item = planItem(stack.state, destinationId);
  const plan = await item.current();
  // Before the health: a turn that has ended has also had its effect on that.
  const pending = await stillOut(entries, plan);
  const writer = new HealthWriter(healthItems(stack.health, destinationId), stack);
  const [health, { value: destination, revision }, slowCount] = await Promise.all([
    writer.current(),
    stack.destinations.get(ownerOf(destinationId)),
    stack.slow.count(),
  ]);
  const input = {
    plan,
    pending,
    health,
    revision: destination && revision,
    takesDigests:
      destination !== undefined && isChat(destination.definition) && destination.definition.digest !== false,
    settings: settingsFor(destinationId, stack.settings),
    maxConcurrency,
    slowCount,
    now: Date.now(),
  };
  // Of this run alone, so that it knows of each change that woke it.
  const inhibitions = new Inhibitions(stack, (error) => reportInternalError(stack.telemetry, error));
  const holds = new Holds(stack.health, inhibitions, (id) => stack.destinations.get(id));
  const reader = new LaneReader(entries);
  const { heads, cursors } = await readHeads(reader, input, (cause) => holds.isInForce(cause, destinationId));
  const decision = planTurns(input, heads);

  // The turns go first: after a crash, one that is issued twice allows one attempt all the same.
  await Promise.all(messagesOf(decision, destinationId).map((message) => stack.queue.send(message)));
  await item.set({ ...decision.plan, cursors });

  if (decision.overdueMs > 0) telemetry.metric('Overdue', decision.overdueMs / 1000);
  const { queuedSince: since = input.now } = decision;
  if (since < input.now) telemetry.metric('BacklogAge', (input.now - since) / 1000);
  if (input.now - since >= LATE_AFTER_MS)
    await writer.apply({
      kind: 'backlogged',
      occasion: { destinationId, id: 'backlog', at: input.now },
      since,
    });
  const isHolding = (await reader.page('', 1)).length > 0;
  return { wakeAt: decision.wakeAt, probeAt: decision.probeAt, isHolding };
}

function messagesOf({ turns, digests }: Decision, destinationId: string): OutgoingMessage[] {
  return [
    ...turns.map(({ purpose, entry: { key, eventKey, groupId, triedAt } }) =>
      encodeTurn({ purpose, destinationId, eventKey, ticket: key, triedAt }, groupId),
    ),
    ...digests.map((entries) =>
      encodeDigestOrder({
        destinationId,
        rank: Math.min(...entries.map(({ rank }) => rank)),
        candidates: entries.map(({ key, eventKey, groupId, triedAt }) => ({
          eventKey,
          groupId,
          ticket: key,
          triedAt,
        })),
      }),
    ),
  ];
}

async function stillOut(entries: LaneItems, plan: Plan): Promise<RunInput['pending']> {
  const seen = await entries.getMany(plan.issued.map(({ key }) => key));
  return plan.issued.flatMap((issued, index) => {
    const entry = seen[index];
    return entry?.itemRevision === issued.revision ? [{ issued, entry }] : [];
  });
}
