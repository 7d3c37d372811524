import { SendMessageBatchCommand } from '@aws-sdk/client-sqs';
import fastq from 'fastq';
import { type Environment, readStackConfig } from '../../functions/contract/stack/environment.js';
import { BATCH_SIZE } from '../../functions/contract/stack/resources.js';
import { localClients } from '../../infra/local/clients.js';
import { chunks, type Note, toJob } from './workload.js';

/** As many as the dispatcher makes at once. */
const SEND_REQUESTS = 16;

/** Puts notifications on the queue with the SDK alone. */
export function bareSender(env: Environment): (notes: Note[]) => Promise<unknown> {
  const { sqs } = localClients(env);
  const { queueUrl } = readStackConfig(env);
  const sendBatch = (batch: Note[]) => {
    const Entries = batch.map((note, index) => ({
      Id: String(index),
      MessageBody: JSON.stringify(toJob(note)),
      MessageGroupId: note.event,
      MessageDeduplicationId: `${note.event}${note.time}`,
    }));
    return sqs.send(new SendMessageBatchCommand({ QueueUrl: queueUrl, Entries }));
  };
  const requests = fastq.promise(sendBatch, SEND_REQUESTS);
  return (notes) => Promise.all(chunks(notes, BATCH_SIZE).map((batch) => requests.push(batch)));
}
