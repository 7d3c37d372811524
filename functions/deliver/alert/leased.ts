import { leasedEventOf } from '../../contract/messages/lease.js';
import { advance, type Input } from '../../policy/alert/leased-alert.js';
import { getLeased, putLeased } from '../../store/alert/leased.js';
import type { Worker } from '../worker.js';
import { perform } from './alert.js';
import { askForSweep } from './sweep.js';

export async function takeLeased(worker: Worker, eventId: string, input: Input): Promise<void> {
  const { sourceId = '' } = leasedEventOf(eventId) ?? {};
  const read = await getLeased(worker.state, eventId);
  const { alert, effects } = advance(read.value ?? { state: 'unheard' }, input, Date.now());
  for (const effect of effects) {
    if (effect.kind === 'save') await putLeased(worker.state, eventId, alert, read);
    else if (effect.kind === 'askForSweep') await askForSweep(worker, sourceId, effect.by);
    else await perform(worker, effect);
  }
}
