import type { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import type { SQSClient } from '@aws-sdk/client-sqs';
import middy from '@middy/core';
import type { CloudFormationCustomResourceEvent, Context } from 'aws-lambda';
import type { PROVISION_RESOURCES, Resources } from '../contract/environment.js';
import { describeError } from '../contract/errors.js';
import { fit } from '../contract/text.js';
import { sleep } from '../contract/timers.js';
import { applyOperator } from '../health/operator.js';
import { Sender } from '../messaging/sender.js';
import { DestinationItems } from '../store/destinations.js';
import { SourceItems } from '../store/sources.js';
import { Table } from '../store/table.js';
import { declare } from './declare.js';

const REPLY_TRIES = 3;

interface ProvisionConfig extends Pick<Resources, (typeof PROVISION_RESOURCES)[number]> {
  sqs: SQSClient;
  dynamodb: DynamoDBClient;
}

export type ProvisionHandler = (event: CloudFormationCustomResourceEvent, context: Context) => Promise<void>;

/** The custom resource behind `addDestination` and `addSource`. One resource holds all that a stack declares. */
export function createHandler(config: ProvisionConfig): ProvisionHandler {
  const destinations = new DestinationItems(new Table(config.dynamodb, config.destinationsTable));
  const health = new Table(config.dynamodb, config.healthTable);
  const queue = new Sender(config.sqs, config.queueUrl);
  return middy<CloudFormationCustomResourceEvent, void>({ timeoutEarlyInMillis: 20_000 })
    .onError(async (request) => {
      // Unanswered, CloudFormation would wait for an hour.
      await reply(request.event, { Status: 'FAILED', Reason: fit(describeError(request.error), 1000) });
      return null;
    })
    .handler(async (event) => {
      const { Destinations = '[]', Sources = '[]' }: Record<string, string | undefined> =
        event.RequestType === 'Delete' ? {} : event.ResourceProperties;
      const changed = await declare(
        { destinations, sources: new SourceItems(health), queue },
        { destinations: JSON.parse(Destinations), sources: JSON.parse(Sources) },
      );
      // This is not worth a failed deployment: `recover` wakes them too.
      await Promise.allSettled(changed.map((id) => applyOperator(health, queue, id, 'saved')));
      await reply(event, { Status: 'SUCCESS' });
    });
}

async function reply(
  event: CloudFormationCustomResourceEvent,
  result: { Status: string; Reason?: string },
): Promise<void> {
  const { StackId, RequestId, LogicalResourceId } = event;
  // Bytes, since the URL is signed for a request without a content type.
  const body = Buffer.from(
    JSON.stringify({ ...result, StackId, RequestId, LogicalResourceId, PhysicalResourceId: 'destinations' }),
  );
  for (let tries = 1; tries <= REPLY_TRIES; tries++) {
    const response = await fetch(event.ResponseURL, {
      method: 'PUT',
      body,
      signal: AbortSignal.timeout(5000),
    }).catch(() => undefined);
    if (response?.ok) return;
    await sleep(tries * 250);
  }
  throw new Error('CloudFormation did not take the reply');
}
