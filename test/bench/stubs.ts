import { hash } from 'node:crypto';
import { createServer } from 'node:http';
import { SETTINGS_VARIABLE, toVariables } from '../../functions/contract/stack/environment.js';
import { awsVariables } from '../../infra/local/clients.js';
import { listen, readBody } from './http.js';
import type { Scope } from './scope.js';
import { allowedHosts } from './systems/system.js';

/** Stands in for SQS and DynamoDB, and answers at once. It keeps items and messages, and checks no condition. */
export async function startStubs(scope: Scope) {
  const items = new Map<string, object>();
  const messages = [];
  const nameOf = (table: string, { pk, sk }) => `${table} ${pk.S} ${sk.S}`;
  const get = (table: string, key) => items.get(nameOf(table, key));
  const actions = {
    GetItem: ({ TableName, Key }) => ({ Item: get(TableName, Key) }),
    PutItem: ({ TableName, Item }) => void items.set(nameOf(TableName, Item), Item),
    DeleteItem: ({ TableName, Key }) => void items.delete(nameOf(TableName, Key)),
    BatchGetItem: ({ RequestItems }) => ({
      Responses: Object.fromEntries(
        Object.keys(RequestItems).map((table) => [
          table,
          RequestItems[table].Keys.flatMap((key) => get(table, key) ?? []),
        ]),
      ),
    }),
    BatchWriteItem({ RequestItems }) {
      for (const TableName of Object.keys(RequestItems))
        for (const { PutRequest, DeleteRequest } of RequestItems[TableName])
          actions[PutRequest ? 'PutItem' : 'DeleteItem']({ TableName, ...(PutRequest ?? DeleteRequest) });
    },
    SendMessageBatch({ Entries }) {
      messages.push(...Entries);
      return {
        Successful: Entries.map(({ Id, MessageBody }) => ({
          Id,
          MessageId: Id,
          MD5OfMessageBody: hash('md5', MessageBody),
        })),
      };
    },
  };
  const server = createServer(async (request, response) => {
    const action = String(request.headers['x-amz-target']).split('.')[1];
    const input = JSON.parse(await readBody(request));
    stubs.requests++;
    response.end(JSON.stringify(actions[action]?.(input) ?? {}));
  });
  const url = await listen(server);
  scope.defer(() => server.close().closeAllConnections());

  let sequence = 0;
  const stubs = {
    requests: 0,
    env: {
      ...awsVariables(url, url),
      ...toVariables({
        queueUrl: `${url}/0/alerts.fifo`,
        deadLetterQueueUrl: `${url}/0/dead.fifo`,
        timerQueueUrl: `${url}/0/timers`,
        stateTable: 'state',
        healthTable: 'health',
        destinationsTable: 'destinations',
        topicArn: 'arn:aws:sns:us-east-1:000000000000:operators',
      }),
      [SETTINGS_VARIABLE]: JSON.stringify({ allowedHosts }),
    },
    /** Empties the queue, and gives its messages as Lambda would. */
    receive: () =>
      messages.splice(0).map(({ MessageBody, MessageGroupId, MessageDeduplicationId }) => ({
        messageId: String(++sequence),
        body: MessageBody,
        attributes: {
          MessageGroupId,
          MessageDeduplicationId,
          SequenceNumber: String(sequence),
          ApproximateReceiveCount: '1',
        },
      })),
  };
  return stubs;
}
