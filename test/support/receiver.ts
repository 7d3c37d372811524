import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/**
 * A loopback receiver for one test. `answer(request, response)` returns a status,
 * `{ status, headers, body }`, or nothing to leave the response to itself.
 */
export async function startReceiver(answer = () => 200) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const body = await text(incoming).catch(() => undefined);
    if (body === undefined) return;
    const request = {
      method: incoming.method,
      url: incoming.url,
      headers: incoming.headers,
      body,
      at: Date.now(),
      get json() {
        return JSON.parse(body);
      },
    };
    requests.push(request);
    const given = await receiver.answer(request, response);
    if (given === undefined) return;
    const reply = typeof given === 'number' ? { status: given } : given;
    request.status = reply.status;
    response.writeHead(reply.status, reply.headers).end(reply.body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const receiver = {
    server,
    url: `http://127.0.0.1:${server.address().port}/hook`,
    answer,
    requests,
    accepted: () => requests.filter(({ status }) => status >= 200 && status < 300),
  };
  return receiver;
}
