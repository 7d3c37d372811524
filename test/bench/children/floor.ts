import { BatchGetItemCommand, PutItemCommand } from '@aws-sdk/client-dynamodb';
import { readStackConfig } from '../../../functions/contract/environment.js';
import { localClients } from '../../../infra/local/clients.js';
import { post } from '../http.js';
import { consume } from './consume.js';

const { stateTable } = readStackConfig(process.env);
const { dynamodb } = localClients(process.env);

// The least that a durable sender does: one read a batch, then one POST and one write a message.
consume(async ({ Records }) => {
  const jobs = Records.map(({ body }) => JSON.parse(body));
  const Keys = jobs.map(({ eventId }) => ({ pk: { S: eventId }, sk: { S: '-' } }));
  await dynamodb.send(
    new BatchGetItemCommand({ RequestItems: { [stateTable]: { Keys, ConsistentRead: true } } }),
  );
  await Promise.all(
    jobs.map(async ({ channel, message }, index) => {
      await post(`${process.env.RECEIVER_URL}/${channel.webhookId}`, Records[index].body);
      const Item = { ...Keys[index], state: { S: message.state } };
      await dynamodb.send(new PutItemCommand({ TableName: stateTable, Item }));
    }),
  );
  return { batchItemFailures: [] };
});
