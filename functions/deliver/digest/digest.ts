import type { Digest } from '../../contract/items/digest.js';
import { type DigestOrder, encodeTurn } from '../../contract/messages/control.js';
import { deliverTimeoutSeconds, visibilitySecondsFor } from '../../contract/stack/resources.js';
import { mayProbe } from '../../policy/destination/health.js';
import { MAX_STARTS } from '../../policy/event/decide.js';
import { digestOf } from '../../receivers/attempt.js';
import { isChat } from '../../receivers/destination.js';
import type { Notice } from '../../receivers/text/notice.js';
import { allEnded } from '../../store/dynamo/table.js';
import { DigestItem } from '../../store/event/digests.js';
import type { Invocation } from '../batch/invocation.js';
import { isHeldBack } from '../event/holds.js';
import { reportDigest } from '../report.js';
import { waitForSlot } from '../send/slot.js';
import { claimMembers, readMembers } from './members.js';

/** Sends one message for several events, and then gives each a turn, in which its own worker records the outcome. */
export async function sendDigest(invocation: Invocation, order: DigestOrder): Promise<void> {
  const { id, destinationId, candidates } = order;
  const { state, queue } = invocation.worker;
  const health = invocation.health(destinationId);
  health.freshen();
  const item = new DigestItem(state, id);
  const stored = await item.load();
  const { result, alone } = stored?.result ? stored : await run(invocation, order, item, stored);

  // A 429 from before a crash is old by now, and would set the pace back to its own time.
  if (typeof result === 'object' && !(stored?.result && result.outcome.kind === 'throttled')) {
    const { outcome, startedAt, at } = result;
    await health.record(id, outcome, { startedAt, at });
  }
  await allEnded(
    candidates.map(({ groupId, ...turn }) => {
      const purpose = alone.includes(turn.eventKey) ? 'send' : 'review';
      return queue.send(encodeTurn({ purpose, destinationId, ...turn }, groupId));
    }),
  );
}

async function run(
  invocation: Invocation,
  order: DigestOrder,
  item: DigestItem,
  stored: Digest | undefined,
): Promise<Digest> {
  const { id, destinationId, rank } = order;
  const { worker } = invocation;
  const health = invocation.health(destinationId);
  // Long enough for this message to come again after a crash, so that the digest keeps its members.
  const timeoutSeconds = deliverTimeoutSeconds(worker.settings);
  const until = (): number => Date.now() + (visibilitySecondsFor(timeoutSeconds) + timeoutSeconds) * 1000;
  let digest = stored ?? (await item.save({ alone: [], places: [], until: until() }));
  const abandon = (): Promise<Digest> => item.save({ ...digest, result: 'abandoned' });

  const destination = await invocation.destination(destinationId, true);
  const target = destination.value && (await worker.destinations.resolve(destination.value));
  // Each on its own will find what is wrong, and be parked or retried for it.
  if (!target || 'kind' in target || !isChat(target.destination))
    return item.save({
      ...digest,
      alone: order.candidates.map(({ eventKey }) => eventKey),
      result: 'abandoned',
    });
  if (digest.places.length >= MAX_STARTS || !mayProbe(await health.current(), Date.now())) return abandon();

  const { place } = target;
  const fit = (notices: readonly Notice[]): boolean => digestOf(target, notices) !== undefined;
  const { members, alone } = digest.members
    ? { members: await readMembers(invocation, destinationId, place, digest.members), alone: digest.alone }
    : await claimMembers(invocation, order, destination, place, fit);
  digest = {
    ...digest,
    alone,
    members: members.map(({ held, entry }) => ({ eventKey: held.eventKey, position: entry.position })),
  };
  const notices = members.map(({ notice }) => notice);
  const send = members.length > 0 && digestOf(target, notices);
  if (!send) return abandon();

  const { revision } = destination;
  const hasSlot = await waitForSlot(health, target, { claim: 'chosen', rank, revision });
  // After a crash too, since its members' events, and their fallbacks, do nothing until it has ended.
  if (!hasSlot || !invocation.hasTimeForAttempt()) return abandon();
  for (const { record, entry, job } of digest.places.length === 0 ? members : [])
    if (record && (await isHeldBack(invocation, record, entry, job))) return abandon();
  digest = await item.save({ ...digest, places: [...digest.places, place], until: until() });
  const startedAt = Date.now();
  const outcome = await send(id, health.watched());
  const at = Date.now();
  reportDigest(worker.telemetry, order, members, outcome, at - startedAt);
  return item.save({ ...digest, result: { outcome, startedAt, at, revision } });
}
