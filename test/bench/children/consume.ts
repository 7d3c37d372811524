import type { SQSRecord } from 'aws-lambda';
import { readStackConfig } from '../../../functions/contract/stack/environment.js';
import {
  DEFAULT_MAX_CONCURRENCY,
  deliverTimeoutSeconds,
} from '../../../functions/contract/stack/resources.js';
import type { DeliverHandler } from '../../../functions/deliver/handler.js';
import { localClients } from '../../../infra/local/clients.js';
import { lambdaContext } from '../../../infra/local/context.js';
import { poll } from '../../../infra/local/poller.js';
import { serve } from './serve.js';

/** Feeds the handlers from their queues. The floor and alertpost share this, and so their concurrency. */
export function consume(deliver: DeliverHandler, schedule?: DeliverHandler): void {
  const { queueUrl, timerQueueUrl, settings } = readStackConfig(process.env);
  const common = {
    sqs: localClients(process.env).sqs,
    timeoutSeconds: deliverTimeoutSeconds(settings),
    concurrency: Number(process.env.BATCHES_AT_ONCE ?? DEFAULT_MAX_CONCURRENCY),
    signal: new AbortController().signal,
    onError: console.error,
  };
  serve({
    poll() {
      void poll({ ...common, queueUrl, handler: deliver });
      if (schedule) void poll({ ...common, queueUrl: timerQueueUrl, handler: schedule });
    },
    /** One batch after another, as an instance of a Lambda gets them. */
    async invoke(batches: SQSRecord[][]) {
      for (const Records of batches) {
        for (const { attributes } of Records) attributes.SentTimestamp = String(Date.now());
        await deliver({ Records }, lambdaContext(common.timeoutSeconds));
      }
    },
  });
}
