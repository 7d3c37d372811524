import dns from 'node:dns';
import http from 'node:http';
import https from 'node:https';
import { isIP, type LookupFunction } from 'node:net';
import { unescape as percentDecode } from 'node:querystring';
import { rejected } from '../../contract/api/failure.js';
import { type Answer, type Cutoff, exchange, KnownFailure } from './exchange.js';
import type { AddressGuard } from './guard.js';

export interface WebhookRequest {
  method: string;
  url: URL;
  headers: Record<string, string>;
  body: string;
  tls: Pick<https.RequestOptions, 'ca' | 'cert' | 'key'>;
}

/** A way to the receivers, which reaches only the addresses that the guard allows. */
export type Route = (request: WebhookRequest, cutoff: Cutoff) => Promise<Answer>;

export function directRoute(guard: AddressGuard, sockets: http.AgentOptions, timeoutMs: number): Route {
  const lookup: LookupFunction = (hostname, _, done) => {
    usableAddresses(guard, hostname).then(
      (addresses) => done(null, addresses),
      (error) => done(error, []),
    );
  };
  const agentOptions = {
    ...sockets,
    lookup,
    autoSelectFamily: true,
    autoSelectFamilyAttemptTimeout: nextAddressMs(timeoutMs),
  };
  const agents: Record<string, http.Agent> = {
    'http:': new http.Agent(agentOptions),
    'https:': new https.Agent(agentOptions),
  };
  return (request, cutoff) => {
    const options = requestOptions(request, agents);
    const host = options.hostname ?? '';
    // Node looks up no host that is an address already.
    const refusal = guard.allowsName(host) || !isIP(host) ? undefined : guard.refusal(host);
    return refusal ? Promise.reject(blocked(refusal)) : exchange(options, request.body, cutoff);
  };
}

/** Node's default gives up on an address after 250 ms, which a distant receiver can need. */
export function nextAddressMs(timeoutMs: number): number {
  return Math.ceil(Math.min(1000, timeoutMs / 4));
}

/** The proxy is told addresses that we have judged, so that it cannot resolve the name to another. */
export async function hostsForProxy(guard: AddressGuard, name: string): Promise<string[]> {
  return guard.allowsName(name) ? [name] : (await usableAddresses(guard, name)).map(({ address }) => address);
}

/** The addresses of a host that may be used. The socket gets these, and resolves nothing itself. */
export async function usableAddresses(guard: AddressGuard, hostname: string): Promise<dns.LookupAddress[]> {
  const found = await dns.promises.lookup(hostname, { all: true });
  const usable = guard.allowsName(hostname) ? found : found.filter(({ address }) => !guard.refusal(address));
  if (usable.length > 0) return usable;
  throw blocked(guard.refusal(found[0]?.address ?? '::'));
}

// Not `urlToHttpOptions`, which throws on a password with a bare % in it.
export function requestOptions(
  { method, url, headers, tls }: WebhookRequest,
  agents: Record<string, http.Agent>,
): https.RequestOptions {
  const { protocol, hostname, port, pathname, search, username, password } = url;
  return {
    method,
    protocol,
    hostname: hostname.startsWith('[') ? hostname.slice(1, -1) : hostname,
    port: port ? Number(port) : undefined,
    path: pathname + search,
    auth: username || password ? percentDecode(`${username}:${password}`) : undefined,
    headers,
    ...tls,
    agent: agents[protocol],
  };
}

function blocked(range: string | undefined): KnownFailure {
  return new KnownFailure(
    rejected('blocked_address', `its address is blocked (${range}); allowedHosts can allow it`),
  );
}
