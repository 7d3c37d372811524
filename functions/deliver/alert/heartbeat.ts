import { silenceSecondsOf } from '../../contract/api/source.js';
import { encodeWakeUp } from '../../contract/messages/wake-up.js';
import { advance, type Input } from '../../policy/alert/heartbeat.js';
import { silenceUpdate } from '../../sources/heartbeat.js';
import type { Received } from '../batch/received.js';
import type { Worker } from '../worker.js';
import { takeAlert } from './alert.js';

export async function takeHeartbeat(
  worker: Worker,
  message: Received & { kind: 'pulse' | 'missed' },
): Promise<void> {
  const { sources, timers, telemetry } = worker;
  const { sourceId } = message.kind === 'pulse' ? message.pulse : message;
  const item = sources.heartbeat(sourceId);
  const [{ value }, before] = await Promise.all([sources.get(sourceId), item.current()]);
  const isPrometheus = value?.definition.format === 'prometheus';
  // It may have renewed leases too.
  if (isPrometheus && message.kind === 'missed') await sources.noteMissed(sourceId);
  const isCheck = message.kind === 'pulse' && !message.pulse.isBeat;
  const everySeconds = silenceSecondsOf(value?.definition);
  const input: Input = {
    ...(message.kind === 'pulse'
      ? { kind: message.pulse.isBeat ? 'beat' : 'check', timer: message.pulse.timer }
      : { kind: 'missed' }),
    at: Number(message.record.attributes.SentTimestamp),
    isBack: message.receiveCount > 1,
    missedAt: isPrometheus && isCheck ? (await sources.readStatus(sourceId)).missedAt : undefined,
    source:
      value && everySeconds ? { ...value.definition, everySeconds, createdAt: value.createdAt } : undefined,
  };
  if (!input.source && input.kind === 'beat') telemetry.logger.warn('beat for no heartbeat', { sourceId });
  const { heartbeat, effects } = advance(before, input, Date.now());
  for (const effect of effects) {
    if (effect.kind === 'save') await item.update(() => heartbeat);
    else if (effect.kind === 'setTimer')
      await timers.send(
        encodeWakeUp({ sourceId, timer: effect.timer }, Math.max(1, effect.timer - Date.now())),
      );
    else {
      const update = silenceUpdate(sourceId, effect.silence, effect.endedAt);
      await takeAlert(worker, { kind: 'update', update, isBack: true });
    }
  }
}
