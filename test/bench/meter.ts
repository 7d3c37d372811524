import { createServer } from 'node:http';
import { listen, post, readBody } from './http.js';
import type { Scope } from './scope.js';

/** Stands between the SDK and the emulators, and counts what AWS would bill. */
export async function startMeter(scope: Scope, env: Record<string, string>) {
  const zero = { writeUnits: 0, readUnits: 0, sqsRequests: 0, invocations: 0 };
  const counts = { ...zero };

  function countDynamodb(action: string, { ConsumedCapacity = [] }) {
    const units = [ConsumedCapacity].flat().reduce((sum, { CapacityUnits }) => sum + CapacityUnits, 0);
    // A failed condition reports nothing, and is billed all the same.
    if (/Get|Query|Scan/.test(action)) counts.readUnits += units;
    else counts.writeUnits += Math.max(1, units);
  }

  function countSqs(action: string, { Messages = [] }) {
    // The benchmark asks for the depth. Empty receives belong to the idle cost.
    if (action === 'GetQueueAttributes' || (action === 'ReceiveMessage' && Messages.length === 0)) return;
    counts.sqsRequests++;
    if (action === 'ReceiveMessage') counts.invocations++;
  }

  const server = createServer(async (request, response) => {
    const [service, action] = String(request.headers['x-amz-target']).split('.');
    const isDynamodb = service.startsWith('DynamoDB');
    const { 'content-length': _, ...headers } = request.headers;
    try {
      const input = JSON.parse(await readBody(request));
      const answer = await post(
        isDynamodb ? env.AWS_ENDPOINT_URL_DYNAMODB : env.AWS_ENDPOINT_URL_SQS,
        JSON.stringify(isDynamodb ? { ...input, ReturnConsumedCapacity: 'TOTAL' } : input),
        headers,
      );
      (isDynamodb ? countDynamodb : countSqs)(action, JSON.parse(answer.body));
      response.writeHead(answer.status, answer.headers).end(answer.body);
    } catch {
      response.destroy();
    }
  });
  const url = await listen(server);
  scope.defer(() => server.close().closeAllConnections());
  return {
    env: { ...env, AWS_ENDPOINT_URL_SQS: url, AWS_ENDPOINT_URL_DYNAMODB: url },
    counts,
    reset: () => Object.assign(counts, zero),
  };
}
