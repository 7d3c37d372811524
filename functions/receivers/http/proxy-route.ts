import type { AgentOptions } from 'node:http';
import type { RequestOptions } from 'node:https';
import { isIP, type Socket } from 'node:net';
import { checkServerIdentity } from 'node:tls';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { retryable } from '../../contract/api/failure.js';
import { type Answer, type Cutoff, exchange, KnownFailure } from './exchange.js';
import type { AddressGuard } from './guard.js';
import { hostsForProxy, type Route, requestOptions } from './route.js';

export function proxyRoute(
  proxyUrl: string,
  guard: AddressGuard,
  sockets: AgentOptions,
  timeoutMs: number,
): Route {
  const agents = {
    'http:': new ProxyAgent(proxyUrl, sockets, timeoutMs),
    'https:': new ProxyAgent(proxyUrl, sockets, timeoutMs),
  };
  return async (request, cutoff) => {
    const headers = { host: request.url.host, ...request.headers };
    const options = requestOptions({ ...request, headers }, agents);
    let failure: unknown;
    for (const host of await hostsForProxy(guard, options.hostname ?? '')) {
      try {
        return await tunnel(options, host, request.body, cutoff);
      } catch (error) {
        if (!(error instanceof KnownFailure)) throw error;
        failure = error;
      }
    }
    throw failure;
  };
}

/** Sends through the proxy to `host`, while TLS still checks the URL's own name. */
async function tunnel(options: RequestOptions, host: string, body: string, cutoff: Cutoff): Promise<Answer> {
  const name = options.hostname ?? '';
  let status: number | undefined;
  const pinned: RequestOptions = {
    ...options,
    hostname: host,
    servername: isIP(name) ? undefined : name,
    checkServerIdentity: isIP(name)
      ? (_, certificate) => checkServerIdentity(name, certificate)
      : checkServerIdentity,
  };
  const answer = await exchange(pinned, body, cutoff, (request) =>
    request.on('proxyConnect', (reply: { statusCode: number }) => {
      status = reply.statusCode;
    }),
  );
  if (status === undefined || status === 200) return answer;
  throw new KnownFailure(retryable('proxy', `the proxy refused the connection (HTTP ${status})`));
}

/** Gives up on a silent proxy, and keeps the proxy's failures apart from the receiver's. */
class ProxyAgent extends HttpsProxyAgent<string> {
  readonly #timeoutMs: number;

  constructor(proxyUrl: string, options: AgentOptions, timeoutMs: number) {
    super(proxyUrl, options);
    this.#timeoutMs = timeoutMs;
  }

  override async connect(...args: Parameters<HttpsProxyAgent<string>['connect']>): Promise<Socket> {
    // The request has no socket until the proxy answers, so ending the request would leave this one open.
    const silence = new AbortController();
    const timer = setTimeout(() => silence.abort(), this.#timeoutMs);
    this.connectOpts = { ...this.connectOpts, signal: silence.signal };
    try {
      return await super.connect(...args);
    } catch (error) {
      const cause = (error as NodeJS.ErrnoException).code ?? 'no answer';
      throw new KnownFailure(retryable('proxy', `the connection to the proxy failed (${cause})`));
    } finally {
      clearTimeout(timer);
    }
  }
}
