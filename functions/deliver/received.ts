import type { SQSRecord } from 'aws-lambda';
import { describeError } from '../contract/errors.js';
import { deduplicationIdOf, eventKeyOf, notificationIdOf } from '../contract/ids.js';
import { decodeMessage, type Notification, REDRIVE_PREFIX } from '../contract/message.js';

/** A message of the batch, with its notification or the reason that it has none. */
export interface Received {
  record: SQSRecord;
  notification?: Notification;
  problem?: string;
}

export function readRecord(record: SQSRecord): Received {
  try {
    const { job, envelope } = decodeMessage(record.body);
    const {
      SequenceNumber = '0',
      MessageDeduplicationId = '',
      ApproximateReceiveCount,
      SentTimestamp,
    } = record.attributes;
    const id = notificationIdOf(job);
    const notification = {
      id,
      job,
      // A bare job's best stamp is its own time. It never decides a first pass.
      envelope: envelope ?? {
        stamp: Math.floor(Math.min(job.message.endTime, Number(SentTimestamp))) * 1000,
      },
      eventKey: eventKeyOf(job, envelope?.copyOf),
      messageId: record.messageId,
      sequence: SequenceNumber,
      receiveCount: Number(ApproximateReceiveCount),
      sentAt: Number(SentTimestamp),
      redriven: envelope
        ? MessageDeduplicationId !== deduplicationIdOf(id, envelope.copyOf)
        : MessageDeduplicationId.startsWith(REDRIVE_PREFIX),
    };
    return { record, notification };
  } catch (error) {
    return { record, problem: describeError(error) };
  }
}
