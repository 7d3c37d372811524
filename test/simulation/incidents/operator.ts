import { sleep } from '../../../functions/util/timers.js';
import { namesIn } from '../checker/facts.js';
import { between } from '../clock.js';
import { concerns } from './checker/due.js';
import { checkExcused, checkResolved } from './checker/list.js';

const MOST_TRIES = 30;

/** Resolves a stream's alert by hand, if the list comes to show it. Returns the resolve, as one of the stream's jobs. */
export async function resolveByHand({ world, facts, admin }, stream) {
  // With a job still in the queue, nobody outside could say which incident the operator has ended.
  const isQueued = () => world.queues.queue.messages.some((message) => concerns(stream, namesIn(message)));
  for (let left = MOST_TRIES; isQueued(); left--) {
    if (left === 0) return undefined;
    await sleep(between(100, 2000));
  }
  const alert = (await admin.alerts()).find(({ alertId }) => alertId === stream.eventId);
  if (!alert) return undefined;
  const job = facts.sent(stream, {
    state: 'OK',
    severity: alert.severity,
    isByHand: true,
    reason: 'it is stale',
  });
  job.lastEntryAt = Date.now();
  try {
    await admin.resolve(alert.id, { reason: job.reason });
    checkResolved(facts, stream, job, await admin.alert(alert.id));
  } catch (error) {
    if (error.code !== 'unavailable') throw error;
    checkExcused(facts, stream, job);
    while (isQueued()) await sleep(1000);
  }
  facts.accepted(job);
  return job;
}
