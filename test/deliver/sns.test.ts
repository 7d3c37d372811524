import { CreateTopicCommand, SNSClient, SubscribeCommand } from '@aws-sdk/client-sns';
import { CreateQueueCommand, GetQueueAttributesCommand, ReceiveMessageCommand } from '@aws-sdk/client-sqs';
import { expect, it } from 'vitest';
import { LOCAL_ACCOUNT, localClients } from '../../infra/local/clients.js';
import { job } from '../support/jobs.js';
import { eventually, queueEmptied, startStack } from '../support/local.js';

it("publishes a firing and its resolve to a topic's subscriber, and parks what is for a missing topic", async () => {
  const { admin, dispatcher, env } = await startStack();
  const { sqs } = localClients(env);
  const sns = new SNSClient({ ...LOCAL_ACCOUNT, endpoint: env.AWS_ENDPOINT_URL_SNS });
  const { TopicArn } = await sns.send(new CreateTopicCommand({ Name: 'on-call' }));
  const { QueueUrl } = await sqs.send(new CreateQueueCommand({ QueueName: 'inbox' }));
  const { Attributes } = await sqs.send(
    new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ['QueueArn'] }),
  );
  await sns.send(new SubscribeCommand({ TopicArn, Protocol: 'sqs', Endpoint: Attributes.QueueArn }));
  await admin.putDestination({ id: 'ops', service: 'sns', topicArn: TopicArn });
  await admin.putDestination({ id: 'gone', service: 'sns', topicArn: `${TopicArn}-gone` });

  await Promise.all([job(), job('e1', 'OK')].map((one) => dispatcher.dispatch(one)));
  await queueEmptied(admin);
  expect(await admin.testDestination('ops')).toMatchObject({ delivered: true });
  const { Messages } = await sqs.send(new ReceiveMessageCommand({ QueueUrl, MaxNumberOfMessages: 10 }));
  expect(Messages.map(({ Body }) => JSON.parse(Body))).toMatchObject([
    { Subject: '[FIRING] CPU high', Message: expect.stringContaining('97% for 5 min') },
    { Subject: '[RESOLVED] CPU high' },
    { Subject: '[TEST] Test message from alertpost' },
  ]);

  await dispatcher.dispatch(job('e2', 'ALERT', { to: 'gone' }));
  await eventually(async () =>
    expect(await admin.parked('gone')).toMatchObject([
      { lastError: { status: 404, message: expect.stringContaining('NotFound') } },
    ]),
  );
});
