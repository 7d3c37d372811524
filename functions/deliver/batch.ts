import type { SQSBatchResponse, SQSRecord } from 'aws-lambda';
import { within } from '../contract/timers.js';
import { deleteMessages, hideMessages } from '../messaging/receipts.js';
import { deliverGroup, type GroupResult } from './group.js';
import { openInvocation } from './invocation.js';
import { type Received, readRecord } from './received.js';
import { reportInternalError } from './report.js';
import type { Worker } from './worker.js';

/** How long a finished group waits for slower ones before it is released without them. */
const LINGER_MS = 1000;

/** Runs a batch's groups side by side, and reports the messages that must come again. */
export async function deliverBatch(
  worker: Worker,
  records: readonly SQSRecord[],
  remainingMs: () => number,
): Promise<SQSBatchResponse> {
  const messages = records.map(readRecord);
  const groups = new Map<string | undefined, Received[]>();
  for (const message of messages) {
    const groupId = message.record.attributes.MessageGroupId;
    groups.set(groupId, [...(groups.get(groupId) ?? []), message]);
  }
  const opening = openInvocation(
    worker,
    messages.flatMap(({ notification }) => notification ?? []),
    remainingMs,
  );

  const ended: GroupResult[] = [];
  const running = Promise.all(
    [...groups.values()].map(async (group) => {
      const result = await deliverGroup(worker, opening, group);
      ended.push(result);
      return result;
    }),
  );
  let results: GroupResult[] | undefined;
  while (!results) {
    results = await within<GroupResult[] | undefined>(LINGER_MS, running, () => undefined);
    await release(worker, ended.splice(0), !results);
  }
  const unfinished = results.flatMap((result) => result.unfinished);
  return { batchItemFailures: unfinished.map(({ messageId }) => ({ itemIdentifier: messageId })) };
}

/**
 * Sets each unfinished group's wait. Lambda deletes finished messages only when the whole batch is done,
 * so while a hanging receiver holds it we delete them ourselves, which lets their groups move on.
 */
async function release(worker: Worker, results: readonly GroupResult[], isEarly: boolean): Promise<void> {
  const { sqs, queueUrl } = worker;
  const waits = results.flatMap(({ unfinished, until }) =>
    unfinished.map(({ receiptHandle }) => ({ receipt: receiptHandle, until })),
  );
  const finished = isEarly
    ? results.flatMap((result) => result.finished.map(({ receiptHandle }) => receiptHandle))
    : [];
  const report = (error: unknown): void => reportInternalError(worker, error);
  // If either fails, the queue's own visibility timeout takes over: later, but nothing is lost.
  await Promise.all([
    hideMessages(sqs, queueUrl, waits).catch(report),
    deleteMessages(sqs, queueUrl, finished).catch(report),
  ]);
}
