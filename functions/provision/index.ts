import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { CLIENT_CONFIG } from '../contract/aws-call.js';
import { readResources } from '../contract/environment.js';
import { createHandler, type ProvisionHandler } from './handler.js';

export const handler: ProvisionHandler = createHandler({
  ...readResources(['destinationsTable'], process.env),
  dynamodb: new DynamoDBClient(CLIENT_CONFIG),
});
