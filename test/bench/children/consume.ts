import { readStackConfig } from '../../../functions/contract/environment.js';
import { DEFAULT_MAX_CONCURRENCY, deliverTimeoutSeconds } from '../../../functions/contract/resources.js';
import type { DeliverHandler } from '../../../functions/deliver/handler.js';
import { localClients } from '../../../infra/local/clients.js';
import { poll } from '../../../infra/local/poller.js';
import { serve } from './serve.js';

/** Feeds a handler from the queue. The floor and alertpost share this, and so their concurrency. */
export function consume(handler: DeliverHandler): void {
  const { queueUrl, settings } = readStackConfig(process.env);
  void poll({
    sqs: localClients(process.env).sqs,
    queueUrl,
    handler,
    timeoutSeconds: deliverTimeoutSeconds(settings),
    concurrency: Number(process.env.BATCHES_AT_ONCE ?? DEFAULT_MAX_CONCURRENCY),
    signal: new AbortController().signal,
    onError: console.error,
  });
  serve();
}
