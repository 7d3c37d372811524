import dns from 'node:dns';
import http from 'node:http';
import https from 'node:https';
import { isIP, type LookupFunction } from 'node:net';
import { unescape as percentDecode } from 'node:querystring';
import { checkServerIdentity } from 'node:tls';
import { type FailedOutcome, rejected, retryable } from '../contract/failure.js';
import type { Settings } from '../contract/settings.js';
import { classifyError } from './classify.js';
import { type Cutoff, exchange, KnownFailure, StaleSocket } from './exchange.js';
import { addressGuard } from './guard.js';
import type { Answer } from './service.js';

/** Shorter than most receivers' own, and long enough to span a burst. */
const IDLE_SOCKET_MS = 30_000;

interface WebhookRequest {
  url: URL;
  headers: Record<string, string>;
  body: string;
  ca?: string;
}

/** Makes one POST, within the attempt's time. It never rejects. */
export type Transport = (request: WebhookRequest) => Promise<Answer | FailedOutcome>;

export type NetworkSettings = Pick<Settings, 'allowedHosts' | 'proxyUrl' | 'attemptTimeoutSeconds'>;

type Agents = Record<string, http.Agent>;

export function createTransport({
  allowedHosts,
  proxyUrl,
  attemptTimeoutSeconds,
}: NetworkSettings): Transport {
  const guard = addressGuard(allowedHosts);
  const timeoutMs = attemptTimeoutSeconds * 1000;

  /** The addresses of a host that may be used. The socket gets these, and resolves nothing itself. */
  async function usableAddresses(hostname: string): Promise<dns.LookupAddress[]> {
    const found = await dns.promises.lookup(hostname, { all: true });
    const usable = guard.allowsName(hostname)
      ? found
      : found.filter(({ address }) => !guard.refusal(address));
    if (usable.length > 0) return usable;
    throw blocked(guard.refusal(found[0]?.address ?? '::'));
  }

  const lookup: LookupFunction = (hostname, _, done) => {
    usableAddresses(hostname).then(
      (addresses) => done(null, addresses),
      (error) => done(error, []),
    );
  };
  const connecting = {
    lookup,
    autoSelectFamily: true,
    // Node's default gives up on an address after 250 ms, which a distant receiver can need.
    autoSelectFamilyAttemptTimeout: Math.ceil(Math.min(1000, timeoutMs / 4)),
  };

  async function createAgents(keepAlive: boolean): Promise<Agents> {
    const options = { keepAlive, timeout: keepAlive ? Math.max(IDLE_SOCKET_MS, timeoutMs) : undefined };
    if (proxyUrl === undefined) {
      return {
        'http:': new http.Agent({ ...options, ...connecting }),
        'https:': new https.Agent({ ...options, ...connecting }),
      };
    }
    const { ProxyAgent } = await import('./proxy-agent.js');
    return {
      'http:': new ProxyAgent(proxyUrl, options, timeoutMs),
      'https:': new ProxyAgent(proxyUrl, options, timeoutMs),
    };
  }
  let kept: Promise<Agents> | undefined;

  async function send(
    { url, headers, body, ca }: WebhookRequest,
    agents: Agents,
    cutoff: Cutoff,
  ): Promise<Answer> {
    const options: https.RequestOptions = {
      ...requestTarget(url),
      method: 'POST',
      headers,
      ca,
      agent: agents[url.protocol],
    };
    const hostname = options.hostname ?? '';
    const refusal = isIP(hostname) ? guard.refusal(hostname) : undefined;
    if (refusal) throw blocked(refusal);
    if (proxyUrl === undefined) return exchange(options, body, cutoff);

    // The proxy is told an address that we have judged, so that it cannot resolve the name to another.
    const hosts = guard.allowsName(hostname)
      ? [hostname]
      : (await usableAddresses(hostname)).map(({ address }) => address);
    let failure: unknown;
    for (const host of hosts) {
      try {
        return await tunnel({ ...options, headers: { host: url.host, ...headers } }, host, body, cutoff);
      } catch (error) {
        if (!(error instanceof KnownFailure)) throw error;
        failure = error;
      }
    }
    throw failure;
  }

  return async (request) => {
    const cutoff: Cutoff = { reached: false };
    let timer: NodeJS.Timeout | undefined;
    const timedOut = retryable('timeout', `timed out after ${attemptTimeoutSeconds} s`);
    const late = new Promise<FailedOutcome>((resolve) => {
      timer = setTimeout(() => {
        cutoff.reached = true;
        cutoff.cut?.();
        // A DNS query cannot be cut. Anything else has settled by then.
        setImmediate(resolve, timedOut);
      }, timeoutMs);
    });
    try {
      kept ??= createAgents(true);
      const answer = send(request, await kept, cutoff).catch(async (error: unknown) => {
        if (error instanceof StaleSocket) return send(request, await createAgents(false), cutoff);
        throw error;
      });
      return await Promise.race([answer, late]);
    } catch (error) {
      if (cutoff.reached) return timedOut;
      return error instanceof KnownFailure ? error.outcome : classifyError(error);
    } finally {
      clearTimeout(timer);
    }
  };
}

// Not `urlToHttpOptions`, which throws on a password with a bare % in it.
function requestTarget({
  protocol,
  hostname,
  port,
  pathname,
  search,
  username,
  password,
}: URL): https.RequestOptions {
  return {
    protocol,
    hostname: hostname.replace(/^\[|\]$/g, ''),
    port: port ? Number(port) : undefined,
    path: pathname + search,
    auth: username || password ? percentDecode(`${username}:${password}`) : undefined,
  };
}

/** Sends through the proxy to `host`, while TLS still checks the URL's own name. */
async function tunnel(
  options: https.RequestOptions,
  host: string,
  body: string,
  cutoff: Cutoff,
): Promise<Answer> {
  const name = options.hostname ?? '';
  let status: number | undefined;
  const pinned: https.RequestOptions = {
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

function blocked(range: string | undefined): KnownFailure {
  return new KnownFailure(
    rejected('blocked_address', `its address is blocked (${range}); allowedHosts can allow it`),
  );
}
