import { type Doubt, encodeDoubt } from '../../contract/messages/control.js';
import type { SenderGroup } from '../../contract/messages/member.js';
import { encodeCopy, nextStamp } from '../../contract/messages/message.js';
import { advance, type Effect, type Input } from '../../policy/alert/alert.js';
import { getLastState, putLastState } from '../../store/alert/last-state.js';
import { addTo } from '../../store/alert/sources.js';
import { allEnded } from '../../store/dynamo/table.js';
import { reportInternalError } from '../../telemetry/telemetry.js';
import { shownId } from '../../util/text.js';
import type { Worker } from '../worker.js';

export async function takeAlert(worker: Worker, input: Input): Promise<void> {
  const { eventId } = (input.kind === 'byHand' ? input.resolve : input.update).job;
  const read = await getLastState(worker.state, eventId);
  const before = read.value ?? { state: 'unheard' };
  const { alert, effects } = advance(before, input, Date.now());
  if (alert !== before) await putLastState(worker.state, eventId, alert, read);
  const senderGroup = input.kind === 'byHand' ? undefined : input.update.senderGroup;
  for (const effect of effects) await perform(worker, effect, senderGroup);
}

/** Returns when the message is due, if it must stay in the queue. There, unlike a timer, it cannot be lost. */
export async function takeDoubt(worker: Worker, doubt: Doubt, isBack: boolean): Promise<number | undefined> {
  const { update, until } = doubt;
  if (until === undefined) await takeAlert(worker, { kind: 'waited', update, isBack });
  else if (Date.now() < until) return until;
  else await worker.queue.send(encodeDoubt({ update }));
  return undefined;
}

export async function perform(
  { queue, sources, telemetry }: Worker,
  effect: Effect,
  senderGroup?: SenderGroup,
): Promise<void> {
  if (effect.kind === 'wait') return queue.send(encodeDoubt({ update: effect.update, until: effect.until }));
  if (effect.kind === 'notify') {
    const envelope = {
      stamp: nextStamp(),
      incident: effect.incident,
      endedBecause: effect.endedBecause,
      senderGroup,
    };
    return allEnded(effect.to.map((id) => queue.send(encodeCopy(effect.job, id, envelope))));
  }
  const { sourceId, job } = effect.update;
  telemetry.logger.info('stale', { sourceId, eventId: shownId(job.eventId), state: job.message.state });
  await sources
    .updateStatus(sourceId, (status) => ({ ...status, stale: addTo(status.stale, 1) }))
    .catch((error: unknown) => reportInternalError(telemetry, error));
}
