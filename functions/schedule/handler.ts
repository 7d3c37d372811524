import type { SQSBatchResponse, SQSEvent, SQSRecord } from 'aws-lambda';
import { parse } from '../contract/api/parse.js';
import { encodeHeartbeat, encodeSelfTest, encodeSweepRequest } from '../contract/messages/control.js';
import { timerSchema } from '../contract/messages/wake-up.js';
import { type LambdaConfig, openStack } from '../health/stack.js';
import { hideMessages } from '../messaging/receipts.js';
import { internalErrorWaitMs } from '../policy/destination/retry.js';
import { flushing, type Handler } from '../telemetry/flushing.js';
import { reportInternalError } from '../telemetry/telemetry.js';
import { run } from './run.js';

export type ScheduleHandler = Handler<SQSEvent, SQSBatchResponse>;

export function createHandler(config: LambdaConfig): ScheduleHandler {
  const stack = openStack(config);
  const { telemetry } = config;
  const report = (error: unknown): void => reportInternalError(telemetry, error);

  /** Returns the record if it must come again. */
  async function answer(record: SQSRecord): Promise<SQSRecord[]> {
    try {
      const message = parse(timerSchema, JSON.parse(record.body), 'unreadable', 'wake-up');
      // In the heartbeat's own message group, the check comes after each beat that was in time.
      if ('sourceId' in message)
        await stack.queue.send(
          encodeHeartbeat({ sourceId: message.sourceId, timer: message.timer, isBeat: false }),
        );
      else if ('sweep' in message) await stack.queue.send(encodeSweepRequest(message.sweep));
      else if ('exam' in message) await stack.queue.send(encodeSelfTest(message.exam));
      else await run(stack, message);
      return [];
    } catch (error) {
      report(error);
      return [record];
    }
  }

  return flushing(telemetry, async ({ Records }) => {
    const failed = (await Promise.all(Records.map(answer))).flat();
    const waits = failed.map(({ receiptHandle, attributes }) => ({
      receipt: receiptHandle,
      until: Date.now() + internalErrorWaitMs(Number(attributes.ApproximateReceiveCount)),
    }));
    await hideMessages(config.sqs, config.timerQueueUrl, waits).catch(report);
    return { batchItemFailures: failed.map(({ messageId }) => ({ itemIdentifier: messageId })) };
  });
}
