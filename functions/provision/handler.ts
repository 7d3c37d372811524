import type { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import middy from '@middy/core';
import type { CloudFormationCustomResourceEvent, Context } from 'aws-lambda';
import { describeError } from '../contract/errors.js';
import { fit } from '../contract/text.js';
import { sleep } from '../contract/timers.js';
import { DestinationItems } from '../store/destinations.js';
import { Table } from '../store/table.js';
import { declare } from './declare.js';

const REPLY_TRIES = 3;

export type ProvisionHandler = (event: CloudFormationCustomResourceEvent, context: Context) => Promise<void>;

/** The custom resource behind `addDestination`. One resource holds all of a stack's destinations. */
export function createHandler(config: {
  dynamodb: DynamoDBClient;
  destinationsTable: string;
}): ProvisionHandler {
  const items = new DestinationItems(new Table(config.dynamodb, config.destinationsTable));
  return middy<CloudFormationCustomResourceEvent, void>({ timeoutEarlyInMillis: 20_000 })
    .onError(async (request) => {
      // Unanswered, CloudFormation would wait for an hour.
      await reply(request.event, { Status: 'FAILED', Reason: fit(describeError(request.error), 1000) });
      return null;
    })
    .handler(async (event) => {
      await declare(
        items,
        event.RequestType === 'Delete' ? [] : JSON.parse(event.ResourceProperties.Destinations),
      );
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
