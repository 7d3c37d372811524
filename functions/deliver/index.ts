import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { SQSClient } from '@aws-sdk/client-sqs';
import { CLIENT_CONFIG, SQS_CLIENT_CONFIG } from '../contract/aws-call.js';
import { readStackConfig } from '../contract/environment.js';
import type { Publish } from '../messaging/topic.js';
import { powertoolsTelemetry } from '../telemetry/powertools.js';
import { createHandler, type DeliverHandler } from './handler.js';

const config = readStackConfig(process.env);

// SNS and Secrets Manager are loaded on first use, which keeps them out of the cold start.
let publisher: Promise<Publish> | undefined;

export const handler: DeliverHandler = createHandler({
  ...config,
  sqs: new SQSClient(SQS_CLIENT_CONFIG),
  dynamodb: new DynamoDBClient({ ...CLIENT_CONFIG, cacheMiddleware: true }),
  telemetry: powertoolsTelemetry(config.queueUrl),
  async publish(event) {
    publisher ??= import('../messaging/topic.js').then(({ topicPublisher }) =>
      topicPublisher(config.topicArn),
    );
    await (await publisher)(event);
  },
  readSecret: async (secretId) => (await import('../store/secrets-manager.js')).readSecret(secretId),
});
