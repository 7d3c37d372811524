import { SqsNotificationDispatcher } from '../../../functions/index.js';
import { sleep } from '../../../functions/util/timers.js';
import { between, chance, pick } from '../clock.js';
import { EDIT_MS } from './checker/facts.js';
import { resolveByHand } from './operator.js';
import { mute } from './trouble.js';

/** With two acts, a stream stays within the eight notifications by which a duplicate is known. */
const MOST_JOBS_IN_AN_ACT = 4;
const HOUR_MS = 3_600_000;

/** Tries until it works, as a sender must while AWS fails. */
export async function insist(work) {
  for (let waitMs = 200; !(await work().catch(() => false)); waitMs = Math.min(4 * waitMs, 30_000))
    await sleep(waitMs);
}

/** Returns a function that dispatches a stream's jobs for one act, each to all of its entries. With `lagMs`, the last is that far behind. */
export function evaluator(stack, stream) {
  const { world, facts, has } = stack;
  const dispatcher = new SqsNotificationDispatcher(world.process().config);
  const { name, eventId, entries, jobs, lagMs } = stream;
  // So that no job of one stream has the times of another's.
  const earlierMs = facts.streams.size * HOUR_MS;
  const dispatchTo = (webhookId, message) => {
    const job = { eventId, alertId: eventId, channel: { type: 'webhook', webhookId }, message };
    return insist(() => dispatcher.dispatch(job).then(() => true));
  };
  let caughtUp = Promise.resolve();
  const dispatch = async (message, job = {}) => {
    for (const id of entries.slice(0, -1)) await dispatchTo(id, message);
    caughtUp = Promise.all([caughtUp, lagMs && sleep(lagMs)]).then(async () => {
      job.lastEntryAt = Date.now();
      await dispatchTo(entries.at(-1), message);
      facts.accepted(job);
    });
    if (!lagMs) await caughtUp;
  };
  let startTime = 0;

  return async (lengthMs) => {
    const pause = () => {
      // An incident lasts until the last entry has it, and the next begins before that has the resolve.
      if (lagMs && chance(0.8)) return sleep(jobs.at(-1)?.state === 'ALERT' ? lagMs + 10_000 : lagMs / 4);
      return sleep(chance(0.3) ? between(1, 1000) : between(1000, lengthMs / 3));
    };
    for (let left = between(lagMs ? 3 : 1, MOST_JOBS_IN_AN_ACT); left > 0; left--) {
      await pause();
      const last = jobs.at(-1);
      if (has.byHand && last?.state === 'ALERT' && !facts.isShared(stream) && chance(0.5)) {
        await caughtUp.then(() => resolveByHand(stack, stream));
        continue;
      }
      const state = last?.state === 'ALERT' && chance(0.65) ? 'OK' : 'ALERT';
      const severity = last && chance(0.75) ? last.severity : pick(['critical', 'error', 'warning']);
      const job = facts.sent(stream, { state, severity, isBare: state === 'OK' && has.bareResolves });
      // An evaluator knows nothing of a resolve by hand, and mostly goes on as before.
      if (job.isNew && !(last?.isByHand && chance(0.7))) startTime = Date.now() - earlierMs;
      const details = !job.isBare && { severity, body: `body of ${name}`, labels: { host: `host-${name}` } };
      await dispatch(
        { title: `${name}#${job.index}`, state, startTime, endTime: Date.now(), ...details },
        job,
      );
      // So that its next firing is muted while the last entry is still behind.
      if (lagMs && state === 'OK' && chance(0.5))
        await mute(stack, stream, entries[0], 2 * lagMs).then(() => sleep(EDIT_MS));
      if (!has.tests || chance(0.5)) continue;
      await sleep(between(1, 3000));
      facts.note(`test ${name}`);
      await dispatch({ title: 'A test', state: 'INSUFFICIENT_DATA', startTime, endTime: Date.now() });
    }
    await caughtUp;
  };
}
