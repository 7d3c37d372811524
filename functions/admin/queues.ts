import { randomUUID } from 'node:crypto';
import {
  GetQueueAttributesCommand,
  type Message,
  ReceiveMessageCommand,
  type SQSClient,
} from '@aws-sdk/client-sqs';
import {
  encodeAlertUpdate,
  encodeDoubt,
  encodeLeaseCheck,
  encodeLeaseUpdate,
  encodeListUpdate,
  encodeMemberChange,
  encodeResolveByHand,
  encodeSenderList,
  encodeSweepPart,
  encodeSweepRequest,
} from '../contract/messages/control.js';
import { eventOf } from '../contract/messages/ids.js';
import { decodeMessage, REDRIVE_PREFIX } from '../contract/messages/message.js';
import type { OutgoingMessage } from '../contract/messages/outgoing.js';
import { callAws } from '../contract/stack/aws-call.js';
import { BATCH_SIZE } from '../contract/stack/resources.js';
import { deleteMessages, hideMessages } from '../messaging/receipts.js';
import { Sender } from '../messaging/sender.js';

const REDRIVE_VISIBILITY_SECONDS = 120;
const SET_ASIDE_PREFIX = 'unreadable-';

export interface RedriveResult {
  redriven: number;
  /** These stay in the dead-letter queue. */
  unreadable: number;
}

export async function countMessages(
  sqs: SQSClient,
  queueUrl: string,
): Promise<{ visible: number; hidden: number }> {
  const command = new GetQueueAttributesCommand({
    QueueUrl: queueUrl,
    AttributeNames: ['ApproximateNumberOfMessages', 'ApproximateNumberOfMessagesNotVisible'],
  });
  const { Attributes = {} } = await callAws('SQS', (options) => sqs.send(command, options));
  return {
    visible: Number(Attributes.ApproximateNumberOfMessages),
    hidden: Number(Attributes.ApproximateNumberOfMessagesNotVisible),
  };
}

/** Moves dead letters back. `deliver` then supersedes each that a later notification has overtaken. */
export async function redrive(
  sqs: SQSClient,
  deadLetterQueueUrl: string,
  queue: Sender,
): Promise<RedriveResult> {
  const deadLetters = new Sender(sqs, deadLetterQueueUrl);
  const command = new ReceiveMessageCommand({
    QueueUrl: deadLetterQueueUrl,
    MaxNumberOfMessages: BATCH_SIZE,
    MessageSystemAttributeNames: ['MessageGroupId'],
    VisibilityTimeout: REDRIVE_VISIBILITY_SECONDS,
    WaitTimeSeconds: 1,
  });
  const setAside = new Map<string | undefined, string>();
  let redriven = 0;
  for (let isNew = true; isNew; ) {
    const { Messages = [] } = await callAws('SQS', (options) => sqs.send(command, options));
    isNew = Messages.some(({ MessageId }) => !setAside.has(MessageId));
    const moves: Promise<string>[] = [];
    for (const message of Messages) {
      const { MessageId, Body: body = '', ReceiptHandle: receipt = '', Attributes } = message;
      const outgoing = toOutgoing(message);
      if (outgoing === 'obsolete') moves.push(Promise.resolve(receipt));
      else if (outgoing) {
        moves.push(queue.send(outgoing).then(() => receipt));
        redriven++;
      } else if (Attributes?.MessageGroupId?.startsWith(SET_ASIDE_PREFIX)) {
        setAside.set(MessageId, receipt);
      } else {
        // In a group of its own, it hides no readable message behind it.
        const id = SET_ASIDE_PREFIX + MessageId;
        moves.push(deadLetters.send({ body, groupId: id, deduplicationId: id }).then(() => receipt));
      }
    }
    await deleteMessages(sqs, deadLetterQueueUrl, await Promise.all(moves));
  }
  const left = [...setAside.values()].map((receipt) => ({ receipt, until: 0 }));
  while (left.length > 0) await hideMessages(sqs, deadLetterQueueUrl, left.splice(0, BATCH_SIZE));
  return { redriven, unreadable: setAside.size };
}

function toOutgoing({ Body: body = '' }: Message): OutgoingMessage | 'obsolete' | undefined {
  try {
    const message = decodeMessage(body);
    if (message.kind === 'sighting') return encodeAlertUpdate(message.sighting);
    if (message.kind === 'listUpdate') return encodeListUpdate(message.update);
    if (message.kind === 'member') return encodeMemberChange(message.change);
    if (message.kind === 'senderList') return encodeSenderList(message.list);
    if (message.kind === 'doubt') return encodeDoubt(message.doubt);
    if (message.kind === 'resolve') return encodeResolveByHand(message.resolve);
    if (message.kind === 'lease') return encodeLeaseUpdate(message.update);
    if (message.kind === 'leaseCheck') return encodeLeaseCheck(message.check);
    if (message.kind === 'sweep') return encodeSweepRequest(message.request);
    if (message.kind === 'sweepPart') return encodeSweepPart(message.part);
    // Such a message carries no job, and the scheduler has since made another.
    if (message.kind !== 'job') return 'obsolete';
    const { job, envelope } = message;
    return {
      body,
      groupId: eventOf(job, envelope ?? {}).groupId,
      deduplicationId: REDRIVE_PREFIX + randomUUID(),
    };
  } catch {
    return undefined;
  }
}
