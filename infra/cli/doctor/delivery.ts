import type { EventRecord } from '../../../functions/contract/event-record.js';
import { eventKeyOf, notificationIdOf } from '../../../functions/contract/ids.js';
import { type Job, parseJob } from '../../../functions/contract/job.js';
import { pollFor } from '../../../functions/contract/poll.js';
import { readEvents } from '../../../functions/store/events.js';
import { type Check, NO_ANSWER, PATIENCE_MS, type Patient } from './check.js';

/** Less than `recover` would take to hide a broken chain. */
const WAKE_UP_MS = 30_000;

/** Test messages, since no mute holds those back. */
function jobsFor(webhookId: string, count: number, { isOneEvent = false, body = '' } = {}): Job[] {
  return Array.from({ length: count }, (_, index) =>
    parseJob({
      eventId: `${webhookId}/${isOneEvent ? 0 : index}`,
      channel: { type: 'webhook', webhookId },
      message: {
        title: 'alertpost doctor',
        body,
        state: 'INSUFFICIENT_DATA',
        startTime: index,
        endTime: index,
      },
    }),
  );
}

async function recordsOf({ state }: Patient, jobs: readonly Job[]): Promise<(EventRecord | undefined)[]> {
  return readEvents(
    state,
    jobs.map((job) => eventKeyOf(job)),
  );
}

/** Sends them together, and waits until all are delivered. */
async function deliver(
  patient: Patient,
  jobs: readonly Job[],
  timeoutMs = PATIENCE_MS,
): Promise<EventRecord[]> {
  await Promise.all(jobs.map((job) => patient.dispatcher.dispatch(job)));
  let count = 0;
  const records = await pollFor(timeoutMs, async () => {
    const all = await recordsOf(patient, jobs);
    count = jobs.filter((job, index) =>
      all[index]?.recent.some(({ id, ending }) => id === notificationIdOf(job) && ending === 'delivered'),
    ).length;
    return count === jobs.length && (all as EventRecord[]);
  });
  if (!records) throw new Error(`${count} of ${jobs.length} arrived within ${timeoutMs / 1000} s`);
  return records;
}

export const DELIVERY_CHECKS: Check[] = [
  {
    name: 'order within a group',
    advice: `${NO_ANSWER} If they came out of order, the queue is no FIFO queue, or has a second consumer.`,
    async run(patient) {
      const jobs = jobsFor(await patient.scratch(), 8, { isOneEvent: true });
      const [record] = await deliver(patient, jobs);
      if (record?.recent.map(({ id }) => id).join() !== jobs.map(notificationIdOf).join())
        throw new Error('8 notifications of one event arrived in another order');
    },
  },
  {
    name: 'rising sequence numbers',
    advice: `${NO_ANSWER} If they did not rise, a message that comes again after a crash can be dropped. Report this.`,
    async run(patient) {
      let last = 0n;
      for (const job of jobsFor(await patient.scratch(), 3, { isOneEvent: true })) {
        // The record keeps the highest that it has seen.
        const sequence = BigInt((await deliver(patient, [job]))[0]?.sequence ?? 0);
        if (sequence <= last) throw new Error('a later message did not have a higher number');
        last = sequence;
      }
    },
  },
  {
    name: "a held notification's wake-up",
    advice: "Check that schedule's event source mapping is enabled, and read its log.",
    async run(patient) {
      const [first, second] = jobsFor(
        await patient.scratch({ rateLimit: { count: 1, perSeconds: 5 } }),
        2,
      ) as [Job, Job];
      await deliver(patient, [first]);
      await deliver(patient, [second], WAKE_UP_MS);
    },
  },
  {
    name: 'a 300 KB job',
    advice: `Set the queue's MaximumMessageSize to 1,048,576. ${NO_ANSWER}`,
    async run(patient) {
      // These take three times the room on the queue.
      await deliver(patient, jobsFor(await patient.scratch(), 1, { body: 'é'.repeat(160_000) }));
    },
  },
];
