import { timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type IncomingMessage } from 'node:http';
import { createRequire } from 'node:module';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { json } from 'node:stream/consumers';
import {
  AlertpostError,
  type AlertpostErrorCode,
  describeError,
} from '../../functions/contract/api/errors.js';
import { awsErrorName } from '../../functions/contract/stack/aws-call.js';
import type { AlertpostAdmin } from '../../functions/index.js';
import { hashToken, newToken } from '../../functions/util/token.js';
import { CALLS } from './calls.js';
import { toWire } from './wire.js';

const MAX_REQUEST_BYTES = 16_384;

const HEADERS = {
  'Content-Security-Policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  // The token is in the address.
  'Referrer-Policy': 'no-referrer',
  'Cache-Control': 'no-store',
  'X-Content-Type-Options': 'nosniff',
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Resource-Policy': 'same-origin',
};

const FILES: Record<string, string> = {
  'index.html': 'text/html',
  'app.js': 'text/javascript',
  'app.css': 'text/css',
  'icon.svg': 'image/svg+xml',
};

const STATUSES: Partial<Record<AlertpostErrorCode, number>> = {
  invalid_input: 400,
  not_found: 404,
  conflict: 409,
};

const AWS_FAILURES: [names: RegExp, words: string][] = [
  [
    /Expired|Credentials|TokenProvider|UnrecognizedClient|InvalidClientToken/,
    'Your AWS credentials have expired, or are not valid',
  ],
  [/AccessDenied/, 'Your AWS credentials do not allow this'],
  [/Throttl|ThroughputExceeded|RequestLimit/, 'AWS is throttling requests'],
];

type Reply = [status: number, type: string, body: string | Buffer];

export interface Ui {
  /** Whoever has it can do what the admin can, so it is shown to the caller alone. */
  url: string;
  stop(): void;
}

/** Serves the page on loopback. Port 0 means any that is free. */
export async function serveUi(admin: AlertpostAdmin, port: number): Promise<Ui> {
  const token = newToken();
  const server = createServer(async (request, response) => {
    const [status, type, body] = await answer(request, token, admin).catch(failure);
    response.writeHead(status, { ...HEADERS, 'Content-Type': `${type}; charset=utf-8` }).end(body);
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/${token}/`,
    stop: () => server.close().closeAllConnections(),
  };
}

async function answer(request: IncomingMessage, token: string, admin: AlertpostAdmin): Promise<Reply> {
  const { method, headers, socket, url = '' } = request;
  // Another site can point its own name at 127.0.0.1, but cannot choose these headers.
  const isOurHost = ['127.0.0.1', 'localhost'].some((name) => headers.host === `${name}:${socket.localPort}`);
  const isOurOrigin = headers.origin === `http://${headers.host}` || (method === 'GET' && !headers.origin);
  if (!isOurHost || !isOurOrigin) return [403, 'text/plain', 'This page answers only its own address.'];
  const [, given = '', path] = /^\/([^/?]*)(?:\/([^?]*))?/.exec(url) ?? [];
  if (path === undefined || !timingSafeEqual(Buffer.from(hashToken(given)), Buffer.from(hashToken(token))))
    return [401, 'text/plain', 'Open the whole address that "alertpost ui" printed. It is new each time.'];

  const name = path || 'index.html';
  if (method === 'GET' && Object.hasOwn(FILES, name)) return [200, FILES[name] as string, readBuilt(name)];
  if (method !== 'POST' || !Object.hasOwn(CALLS, name)) return [404, 'text/plain', 'There is no such page.'];
  if (!(Number(headers['content-length']) <= MAX_REQUEST_BYTES))
    return [413, 'text/plain', `A request must state its length, of ${MAX_REQUEST_BYTES} bytes at most.`];
  const input = await json(request).catch(() => {
    throw new AlertpostError('invalid_input', 'Invalid request: expected JSON');
  });
  return [200, 'application/json', toWire(await CALLS[name as keyof typeof CALLS](admin, input as never))];
}

function failure(error: unknown): Reply {
  return [(error instanceof AlertpostError && STATUSES[error.code]) || 502, 'text/plain', explain(error)];
}

function explain(error: unknown): string {
  const name = error instanceof AlertpostError && error.code === 'unavailable' && awsErrorName(error);
  if (!name) return describeError(error);
  const [, words = 'The stack does not answer'] = AWS_FAILURES.find(([names]) => names.test(name)) ?? [];
  return `${words} (${describeError(error)}).`;
}

function readBuilt(name: string): Buffer {
  const root = dirname(createRequire(import.meta.filename).resolve('alertpost/package.json'));
  return readFileSync(join(root, 'dist', 'page', name));
}
