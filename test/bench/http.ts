import { once } from 'node:events';
import {
  createServer,
  type IncomingMessage,
  type OutgoingHttpHeaders,
  request,
  type Server,
} from 'node:http';
import type { AddressInfo } from 'node:net';

export function readBody(message: IncomingMessage): Promise<string> {
  return new Promise((resolve, reject) => {
    let body = '';
    message.setEncoding('utf8').on('data', (chunk) => {
      body += chunk;
    });
    message.on('end', () => resolve(body)).on('error', reject);
  });
}

export async function post(
  url: string,
  body: string,
  headers: OutgoingHttpHeaders = { 'content-type': 'application/json' },
) {
  const [response] = await once(request(url, { method: 'POST', headers }).end(body), 'response');
  return { status: response.statusCode, headers: response.headers, body: await readBody(response) };
}

/** Listens on a free loopback port, and returns its URL. */
export async function listen(server: Server): Promise<string> {
  server.keepAliveTimeout = 0;
  // Alertmanager and the inline dispatcher open a connection for every notification that is due.
  await once(server.listen({ host: '127.0.0.1', port: 0, backlog: 16_384 }), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** A free loopback port, with its address, for a program to listen on. */
export async function freeHost(): Promise<string> {
  const placeholder = createServer();
  const { host } = new URL(await listen(placeholder));
  await once(placeholder.close(), 'close');
  return host;
}
