import { encodeHeartbeat, type ResolveByHand } from '../../contract/messages/control.js';
import { isHeartbeatEvent, sourceIdOf } from '../../contract/messages/ids.js';
import { leasedEventOf } from '../../contract/messages/lease.js';
import type { Arrival } from '../../policy/alert/leased-alert.js';
import type { Worker } from '../worker.js';
import { takeAlert } from './alert.js';
import { takeLeased } from './leased.js';

export async function takeResolveByHand(
  worker: Worker,
  resolve: ResolveByHand,
  arrival: Arrival,
): Promise<void> {
  const { eventId } = resolve.job;
  if (leasedEventOf(eventId)) return takeLeased(worker, eventId, { kind: 'byHand', resolve, ...arrival });
  await takeAlert(worker, { kind: 'byHand', resolve });
  const sourceId = sourceIdOf(eventId) ?? '';
  // A silence fires only once, so one that goes on must begin anew to be heard of again.
  if (isHeartbeatEvent(eventId)) await worker.queue.send(encodeHeartbeat({ sourceId, isBeat: true }));
}
