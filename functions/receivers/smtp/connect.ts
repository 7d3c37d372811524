import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import { unescape as percentDecode } from 'node:querystring';
import { retryable } from '../../contract/api/failure.js';
import { KnownFailure } from '../http/exchange.js';
import type { AddressGuard } from '../http/guard.js';
import { hostsForProxy, nextAddressMs, usableAddresses } from '../http/route.js';

export interface Connecting {
  guard: AddressGuard;
  proxyUrl?: string;
  timeoutMs: number;
  /** Ends the connection, at any step. */
  signal: AbortSignal;
}

/** A socket to an address that the guard allows, directly or through the proxy. */
export async function connect(host: string, port: number, connecting: Connecting): Promise<net.Socket> {
  const { guard, proxyUrl, timeoutMs, signal } = connecting;
  if (proxyUrl !== undefined) {
    let failure: unknown;
    for (const one of await hostsForProxy(guard, host)) {
      try {
        return await tunnel(new URL(proxyUrl), `${net.isIPv6(one) ? `[${one}]` : one}:${port}`, signal);
      } catch (error) {
        failure = error;
      }
    }
    throw failure;
  }
  const addresses = await usableAddresses(guard, host);
  signal.throwIfAborted();
  const socket = net.connect({
    host,
    port,
    signal,
    lookup: (_name, _options, done) => process.nextTick(done, null, addresses),
    autoSelectFamily: true,
    autoSelectFamilyAttemptTimeout: nextAddressMs(timeoutMs),
  });
  await once(socket, 'connect');
  return socket;
}

async function tunnel(proxy: URL, target: string, signal: AbortSignal): Promise<net.Socket> {
  signal.throwIfAborted();
  const { protocol, host, hostname, username, password } = proxy;
  const login = Buffer.from(percentDecode(`${username}:${password}`)).toString('base64');
  const request = (protocol === 'https:' ? https : http).request(`${protocol}//${host}`, {
    method: 'CONNECT',
    path: target,
    headers: { host: target, ...((username || password) && { 'proxy-authorization': `Basic ${login}` }) },
    // Node would take the name from the Host header, which is the mail server's.
    servername: net.isIP(hostname.replace(/^\[|\]$/g, '')) ? '' : hostname,
    agent: false,
    signal,
  });
  const answered = once(request.end(), 'connect').catch((error: NodeJS.ErrnoException) => {
    throw new KnownFailure(retryable('proxy', `the connection to the proxy failed (${error.code})`));
  });
  const [{ statusCode }, socket, greeting] = (await answered) as [http.IncomingMessage, net.Socket, Buffer];
  if (statusCode !== 200) {
    socket.destroy();
    throw new KnownFailure(retryable('proxy', `the proxy refused the connection (HTTP ${statusCode})`));
  }
  // A mail server speaks first, so its greeting may have come with the proxy's answer.
  socket.unshift(greeting);
  signal.addEventListener('abort', () => socket.destroy());
  return socket;
}
