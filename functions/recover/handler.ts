import type { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import type { SQSClient } from '@aws-sdk/client-sqs';
import middy from '@middy/core';
import type { Context } from 'aws-lambda';
import type { StackConfig } from '../contract/environment.js';
import { AlertpostError, describeError } from '../contract/errors.js';
import { DestinationHealth, type HealthContext } from '../health/destination-health.js';
import { Sender } from '../messaging/sender.js';
import { DestinationItems } from '../store/destinations.js';
import { type Cursor, healthItems, recoverCursor, troubledDestinations } from '../store/health.js';
import { Table } from '../store/table.js';
import { type Recovery, recoverDestination } from './destination.js';

/** For the last page, its sends, and the cursor. */
const RESERVE_MS = 15_000;

export interface RecoverConfig extends StackConfig, HealthContext {
  sqs: SQSClient;
  dynamodb: DynamoDBClient;
}

export type RecoverHandler = (event: unknown, context: Context) => Promise<void>;

export function createHandler(config: RecoverConfig): RecoverHandler {
  const { dynamodb, logger } = config;
  const healthTable = new Table(dynamodb, config.healthTable);
  const resources = {
    settings: config.settings,
    logger,
    state: new Table(dynamodb, config.stateTable),
    destinations: new DestinationItems(new Table(dynamodb, config.destinationsTable)),
    sender: new Sender(config.sqs, config.queueUrl),
  };

  /** Goes on from the cursor, and returns where the next run starts. */
  async function walk(start: Cursor, recovery: Recovery, failed: string[]): Promise<Cursor> {
    let { after } = start;
    for await (const { key, destinationId, hasUnpublished, mayHaveParked } of troubledDestinations(
      healthTable,
      after,
    )) {
      const resumed = start.within?.destinationId === destinationId ? start.within.afterEventKey : undefined;
      try {
        const health = new DestinationHealth(healthItems(healthTable, destinationId), config);
        if (hasUnpublished) await health.publishAbandoned();
        const afterEventKey =
          mayHaveParked &&
          (await recoverDestination(recovery, destinationId, await health.standing(), resumed));
        if (afterEventKey) return { after, within: { destinationId, afterEventKey } };
      } catch (error) {
        // One destination's trouble must not keep the others from their turn.
        logger.error('destination not recovered', { destinationId, error: describeError(error) });
        failed.push(destinationId);
      }
      after = key;
      if (!recovery.hasTime()) return { after };
    }
    return {};
  }

  return middy<unknown, void>({ timeoutEarlyInMillis: 0 }).handler(async (_, context) => {
    const cursor = recoverCursor(healthTable);
    const hasTime = (): boolean => context.getRemainingTimeInMillis() > RESERVE_MS;
    const failed: string[] = [];
    const next = await walk(await cursor.current(), { ...resources, hasTime }, failed);
    await cursor.update((stored) => (JSON.stringify(stored) === JSON.stringify(next) ? stored : next));
    if (failed.length > 0)
      throw new AlertpostError('unavailable', `${failed.length} destinations were not recovered`);
  });
}
