import { encodeLeaseCheck, encodeSweepPart, encodeSweepRequest } from '../../contract/messages/control.js';
import type { SweepPart, SweepRequest } from '../../contract/messages/lease.js';
import { encodeWakeUp } from '../../contract/messages/wake-up.js';
import { dueAt, needsCheck } from '../../policy/alert/leased-alert.js';
import { advance, comesBy } from '../../policy/alert/sweep.js';
import { leasedIn, PARTITIONS } from '../../store/alert/leased.js';
import { allEnded, type Key } from '../../store/dynamo/table.js';
import { mapBounded } from '../../util/bounded.js';
import type { Worker } from '../worker.js';

/** A part ends at either limit, and queues the next. */
const PART_ITEMS = 2000;
const PART_MS = 2000;

/** The alert must be stored first. */
export async function askForSweep({ sources, queue }: Worker, sourceId: string, by: number): Promise<void> {
  if (!comesBy(await sources.sweep(sourceId).current(), by, Date.now()))
    await queue.send(encodeSweepRequest({ sourceId, from: 'alert', by }));
}

export async function takeSweepRequest(worker: Worker, request: SweepRequest): Promise<void> {
  const { sources, queue, timers } = worker;
  const { sourceId } = request;
  const item = sources.sweep(sourceId);
  const before = await item.current();
  const at = Date.now();
  const { sweep, effects } = advance(before, request, at);
  for (const effect of effects) {
    if (effect.kind === 'save') await item.update(() => sweep);
    else if (effect.kind === 'noteOutage') await sources.noteMissed(sourceId);
    else if (effect.kind === 'setTimer') {
      const { timer } = effect;
      await timers.send(encodeWakeUp({ sweep: { sourceId, from: 'timer', timer } }, timer - at));
    } else {
      const { missedAt = 0 } = await sources.readStatus(sourceId);
      const times = { at, missedAt, lateAt: sweep.lateAt };
      await allEnded(
        PARTITIONS.map((partition) => queue.send(encodeSweepPart({ sourceId, partition, times }))),
      );
    }
  }
}

/** Queues a check for each alert that is due, deletes the expired items, and asks for the sweep that the rest need. */
export async function takeSweepPart(worker: Worker, part: SweepPart): Promise<void> {
  const { state, queue } = worker;
  const { sourceId, times } = part;
  const stopAt = Date.now() + PART_MS;
  const due: string[] = [];
  const expired: { key: Key; revision?: string }[] = [];
  let [count, by] = [0, Infinity];
  let after: string | undefined;
  for await (const { key, value: alert, revision } of leasedIn(state, part)) {
    if (!alert) expired.push({ key, revision });
    else if ('job' in alert && needsCheck(alert, times.at)) due.push(alert.job.eventId);
    else by = Math.min(by, dueAt(alert));
    if (++count < PART_ITEMS && Date.now() < stopAt) continue;
    after = key.sk;
    break;
  }
  await allEnded(due.map((eventId) => queue.send(encodeLeaseCheck({ eventId, times }))));
  if (by < Infinity) await askForSweep(worker, sourceId, by);
  // DynamoDB would take days, and each sweep would read them meanwhile.
  await mapBounded(expired, ({ key, revision }) => state.delete(key, revision));
  if (after !== undefined) await queue.send(encodeSweepPart({ ...part, after }));
}
