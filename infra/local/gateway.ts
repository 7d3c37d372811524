import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { MAX_BODY_BYTES } from '../../functions/contract/api/source.js';
import { INTAKE_TIMEOUT_SECONDS } from '../../functions/contract/stack/resources.js';
import type { IntakeHandler } from '../../functions/intake/handler.js';
import type { HttpEvent } from '../../functions/intake/http.js';
import { lambdaContext } from './context.js';

const HOST = '127.0.0.1';

/** Of a body that is too large it keeps enough for the handler to say so, and no more. */
async function toEvent(request: IncomingMessage): Promise<HttpEvent> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of request) {
    if (bytes <= MAX_BODY_BYTES) chunks.push(chunk);
    bytes += chunk.length;
  }
  const [rawPath = '', ...query] = (request.url ?? '').split('?');
  return {
    rawPath,
    rawQueryString: query.join('?'),
    headers: { authorization: request.headers.authorization },
    requestContext: { http: { method: request.method ?? '' } },
    body: Buffer.concat(chunks).toString('base64'),
    isBase64Encoded: true,
  };
}

/** Serves `intake` on loopback, as API Gateway does on AWS. */
export async function startGateway(handler: IntakeHandler, port = 0): Promise<{ url: string; stop(): void }> {
  const server = createServer(async (request, response) => {
    const event = await toEvent(request).catch(() => undefined);
    const answer =
      event && (await handler(event, lambdaContext(INTAKE_TIMEOUT_SECONDS)).catch(() => undefined));
    if (answer) response.writeHead(answer.statusCode, answer.headers).end(answer.body);
    else response.destroy();
  });
  await once(server.listen(port, HOST), 'listening');
  return {
    url: `http://${HOST}:${(server.address() as AddressInfo).port}`,
    stop: () => server.close().closeAllConnections(),
  };
}
