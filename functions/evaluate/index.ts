import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { SqsNotificationDispatcher } from 'alertpost';
import { createHandler, type EvaluateHandler } from './handler.js';

const dispatcher = new SqsNotificationDispatcher();

export const handler: EvaluateHandler = createHandler({
  dispatcher,
  heartbeat: () => dispatcher.heartbeat('evaluator'),
  dynamodb: new DynamoDBClient({ requestHandler: { requestTimeout: 3000, throwOnRequestTimeout: true } }),
  table: process.env.EVALUATOR_TABLE ?? '',
});
