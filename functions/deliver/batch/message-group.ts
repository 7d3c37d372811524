import type { SQSRecord } from 'aws-lambda';
import { alertKeyOf, type EventAt } from '../../contract/messages/ids.js';
import type { Envelope } from '../../contract/messages/message.js';
import { RETENTION_SECONDS } from '../../contract/stack/resources.js';
import type { Reason } from '../../health/wake.js';
import { emptyRecord } from '../../policy/event/event.js';
import { Busy } from '../../store/dynamo/table.js';
import { AlertFeedback } from '../../store/event/feedback.js';
import { unreadableJournal } from '../../store/journals.js';
import { isStillUsed } from '../../store/migrations/event.js';
import { reportInternalError } from '../../telemetry/telemetry.js';
import { takeAlert, takeDoubt } from '../alert/alert.js';
import { takeResolveByHand } from '../alert/by-hand.js';
import { takeHeartbeat } from '../alert/heartbeat.js';
import { takeLeased } from '../alert/leased.js';
import { takeListUpdate } from '../alert/listing.js';
import { takeSweepPart, takeSweepRequest } from '../alert/sweep.js';
import { runSelfTest } from '../diagnostics/self-test.js';
import { sendTest } from '../diagnostics/test-message.js';
import { sendDigest } from '../digest/digest.js';
import { takeNotification, takeTurn } from '../event/messages.js';
import { forward } from '../event/ways.js';
import { EventWriter } from '../event/writer.js';
import { type ForGroup, isForGroup, takeForGroup } from '../group/group.js';
import { takeSenderList } from '../group/sender-list.js';
import type { Worker } from '../worker.js';
import type { Invocation } from './invocation.js';
import type { Received } from './received.js';

const OUR_FAULT = {
  code: 'cooling_down',
  message: 'delayed by an error in alertpost or AWS, and being retried',
} as const;

/** By event key. */
type Writers = Map<string, EventWriter>;

export interface GroupResult {
  messages: readonly Received[];
  /** How many of them, from the first, are done with once the wake-ups have been sent. */
  finished: number;
  /** When the next is due, if it has met no error but must wait. */
  dueAt?: number;
  wakes: { destinationId: string; reason: Reason }[];
}

/** Works through one group in order, and stops at the first message that meets an error. It never rejects. */
export async function deliverGroup(
  worker: Worker,
  opening: Promise<Invocation>,
  messages: readonly Received[],
): Promise<GroupResult> {
  const result: GroupResult = { messages, finished: 0, wakes: [] };
  const writers: Writers = new Map();
  try {
    const invocation = await opening;
    for (let message = messages[0]; message && !result.dueAt; message = messages[result.finished]) {
      if (isForGroup(message)) await takeForGroupFrom(invocation, result);
      else {
        await take(invocation, message, writers, result);
        if (!result.dueAt) result.finished++;
      }
    }
  } catch (error) {
    if (!(error instanceof Busy)) await reportOurFault(worker, error, messages[result.finished]);
  }
  for (const { store } of writers.values())
    for (const reason of store.wakeFor) result.wakes.push({ destinationId: store.destinationId, reason });
  return result;
}

/** An alert group takes the changes that follow each other together, since a storm brings thousands. */
async function takeForGroupFrom(invocation: Invocation, result: GroupResult): Promise<void> {
  const rest = result.messages.slice(result.finished);
  const end = rest.findIndex((message) => !isForGroup(message));
  const messages = rest.slice(0, end < 0 ? undefined : end) as [ForGroup, ...ForGroup[]];
  const { destinationId, mustWake } = await takeForGroup(invocation, messages);
  if (mustWake) result.wakes.push({ destinationId, reason: 'changed' });
  result.finished += messages.length;
}

async function take(
  invocation: Invocation,
  message: Received,
  writers: Writers,
  result: GroupResult,
): Promise<unknown> {
  const { worker } = invocation;
  const {
    MessageGroupId: groupId = '',
    SentTimestamp,
    SequenceNumber: sequence = '0',
  } = message.record.attributes;
  const isBack = message.receiveCount > 1;
  const arrival = { sequence, isBack };
  const backSince = isBack ? Number(SentTimestamp) : undefined;
  const writerOf = (at: EventAt, eventId = '', via: Partial<Envelope> = {}): EventWriter => {
    const writer =
      writers.get(at.eventKey) ??
      new EventWriter(invocation, at, groupId, emptyRecord(eventId, at.destinationId, via));
    writers.set(at.eventKey, writer);
    return writer;
  };
  switch (message.kind) {
    case 'unreadable':
      return deadLetter(worker, message.record, message.problem);
    case 'wake':
      for (const destinationId of message.destinationId
        ? [message.destinationId]
        : await invocation.holders())
        result.wakes.push({ destinationId, reason: 'changed' });
      return undefined;
    case 'listUpdate':
      return takeListUpdate(worker, message.update);
    case 'senderList':
      return takeSenderList(worker, message.list);
    case 'digest':
      return sendDigest(invocation, message.order);
    case 'sighting':
      return takeAlert(worker, { kind: 'update', update: message.sighting, isBack });
    case 'resolve':
      return takeResolveByHand(worker, message.resolve, arrival);
    case 'lease':
      return takeLeased(worker, message.update.job.eventId, {
        kind: 'update',
        update: message.update,
        ...arrival,
      });
    case 'leaseCheck':
      return takeLeased(worker, message.check.eventId, {
        kind: 'check',
        times: message.check.times,
        ...arrival,
      });
    case 'sweep':
      return takeSweepRequest(worker, message.request);
    case 'sweepPart':
      return takeSweepPart(worker, message.part);
    case 'doubt':
      result.dueAt = await takeDoubt(worker, message.doubt, isBack);
      return undefined;
    case 'exam':
      return runSelfTest(worker, message.exam);
    case 'pulse':
    case 'missed':
      return takeHeartbeat(worker, message);
    case 'turn':
      return takeTurn(writerOf(message.turn), message.turn, backSince);
    case 'job': {
      const { notification, at } = message;
      const { destinationId, earlierKey = at.eventKey } = at;
      if (notification.envelope.test) {
        await sendTest(invocation, notification);
        return result.wakes.push({ destinationId, reason: 'recovered' });
      }
      const earlier = invocation.record(earlierKey).value;
      const eventKey = earlier && isStillUsed(earlier, notification) ? earlierKey : at.eventKey;
      // A record that this group has written since the batch began is its own.
      if (!writers.has(eventKey) && (await forward(invocation, notification, eventKey, groupId)))
        return undefined;
      const writer = writerOf({ destinationId, eventKey }, notification.job.eventId, notification.envelope);
      return takeNotification(writer, notification, backSince);
    }
  }
}

async function reportOurFault(
  { state, telemetry }: Worker,
  error: unknown,
  stuck: Received | undefined,
): Promise<void> {
  reportInternalError(telemetry, error);
  if (stuck?.kind !== 'job' || stuck.receiveCount === 1) return;
  const { id, job } = stuck.notification;
  if (job.alertId === undefined) return;
  const report = {
    notificationId: id,
    destinationId: job.channel.webhookId,
    at: Date.now(),
    failure: OUR_FAULT,
  };
  // Where DynamoDB is the fault this fails too, and the drain then reports that itself.
  await new AlertFeedback(state, alertKeyOf(job.alertId))
    .mention(report, report.at + RETENTION_SECONDS * 1000)
    .catch(() => undefined);
}

async function deadLetter(
  worker: Worker,
  { body, messageId, attributes }: SQSRecord,
  problem: string,
): Promise<void> {
  // It keeps its group, so that a release which can read it finds it in order after a redrive.
  await worker.deadLetters.send({
    body,
    groupId: attributes.MessageGroupId ?? messageId,
    deduplicationId: messageId,
  });
  worker.telemetry.logger.error('unreadable message', { messageId, error: problem });
  const entry = {
    at: Number(attributes.SentTimestamp),
    messageId,
    groupId: attributes.MessageGroupId,
    cause: problem,
  };
  await unreadableJournal(worker.state).add(entry, messageId);
}
