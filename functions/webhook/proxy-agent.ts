import type { AgentOptions } from 'node:http';
import type { Socket } from 'node:net';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { retryable } from '../contract/failure.js';
import { KnownFailure } from './exchange.js';

/** Gives up on a silent proxy, and keeps the proxy's failures apart from the receiver's. */
export class ProxyAgent extends HttpsProxyAgent<string> {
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
