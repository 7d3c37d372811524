import middy from '@middy/core';
import type { CloudFormationCustomResourceEvent, Context } from 'aws-lambda';
import { describeError } from '../contract/api/errors.js';
import { declarationsIn } from '../contract/stack/property.js';
import { migrateDeclarations } from '../store/migrations/declarations.js';
import { fit } from '../util/text.js';
import { sleep } from '../util/timers.js';
import { declare, type ProvisionConfig, storesOf } from './declare.js';

const REPLY_TRIES = 3;

export type ProvisionHandler = (event: CloudFormationCustomResourceEvent, context: Context) => Promise<void>;

/** The custom resource behind `addDestination`, `addSource` and `addInhibition`. One resource holds all that a stack declares. */
export function createHandler(config: ProvisionConfig): ProvisionHandler {
  const stores = storesOf(config);
  return middy<CloudFormationCustomResourceEvent, void>({ timeoutEarlyInMillis: 20_000 })
    .onError(async (request) => {
      // Unanswered, CloudFormation would wait for an hour.
      await reply(request.event, { Status: 'FAILED', Reason: fit(describeError(request.error), 1000) });
      return null;
    })
    .handler(async (event) => {
      const { Destinations, Sources, Inhibitions, Expected, Teams }: Record<string, unknown> =
        event.RequestType === 'Delete' ? {} : event.ResourceProperties;
      const former = event.RequestType === 'Update' ? event.OldResourceProperties.Teams : undefined;
      await declare(stores, {
        destinations: read(Destinations),
        sources: read(Sources),
        inhibitions: read(Inhibitions),
        expected: read(Expected),
        teams: Teams && JSON.parse(String(Teams)),
        formerTeams: former && JSON.parse(former),
        isDeleted: event.RequestType === 'Delete',
        owner: event.ResourceProperties.Owner,
      });
      await reply(event, { Status: 'SUCCESS' });
    });
}

function read(property: unknown): unknown[] {
  return declarationsIn(migrateDeclarations(property));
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
