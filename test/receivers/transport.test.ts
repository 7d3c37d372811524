import { once } from 'node:events';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { job } from '../support/jobs.js';
import { eventually } from '../support/local.js';
import { startReceiver } from '../support/receiver.js';
import { createAuthority } from './support/certificates.js';
import { mockDns, sender, withHost } from './support/send.js';
import { startProxy, startTlsReceiver } from './support/servers.js';

const DELIVERED = { kind: 'delivered', status: 200 };
const failed = (code, text = '') => ({
  kind: 'retryable',
  failure: { code, message: expect.stringContaining(text) },
});
const { ca, issue } = createAuthority();

/** Holds attempts' timers, and returns a function that lets them run out. */
function holdTime() {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => vi.useRealTimers());
  return () => vi.advanceTimersByTime(60_000).useRealTimers();
}

describe('connections', () => {
  it('are kept alive', async () => {
    const { url, server } = await startReceiver();
    let connections = 0;
    server.on('connection', () => connections++);
    const send = sender({ url });
    expect([await send(), await send(), await send()]).toEqual(Array(3).fill(DELIVERED));
    expect(connections).toBe(1);
  });

  it('get one immediate new try, with the same key, when a reused one is closed', async () => {
    const used = new Set();
    const { url, requests } = await startReceiver((_, { socket }) => {
      if (used.has(socket)) return void socket.destroy();
      used.add(socket);
      return 200;
    });
    const send = sender({ url });
    await Promise.all([send(), send()]);
    expect(await send()).toEqual(DELIVERED);
    expect(requests.map(({ status }) => status)).toEqual([200, 200, undefined, 200]);
    expect(requests[3].headers['idempotency-key']).toBe(requests[2].headers['idempotency-key']);
  });

  it('get no second try when a new one is closed', async () => {
    const { url, requests } = await startReceiver((_, { socket }) => void socket.destroy());
    expect(await sender({ url })()).toEqual(failed('network', 'ECONNRESET'));
    expect(requests).toHaveLength(1);
  });

  it("reach whichever of a name's two addresses answers, and name both causes if neither does", async () => {
    mockDns({ 'hooks.test': ['::1', '127.0.0.1'] });
    const receiver = await startReceiver();
    const url = withHost(receiver.url, 'hooks.test');
    expect(await sender({ url })()).toEqual(DELIVERED);
    receiver.server.close();
    expect((await sender({ url })()).failure.message).toMatch(/E\w+ at ::1, ECONNREFUSED at 127\.0\.0\.1/);
  });

  it('fail without naming a host that does not resolve', async () => {
    mockDns({});
    const { failure } = await sender({ url: 'https://hooks.test/' })();
    expect(failure).toEqual({ code: 'network', message: 'network error (ENOTFOUND)' });
  });
});

describe('answers', () => {
  const brief = { attemptTimeoutSeconds: 0.3 };

  it('time out when none comes', async () => {
    const { url } = await startReceiver(() => {});
    expect(await sender({ url }, brief)()).toEqual(failed('timeout', '0.3 s'));
  });

  it('time out when DNS is silent', async () => {
    mockDns({ 'hooks.test': new Promise(() => {}) });
    expect(await sender({ url: 'https://hooks.test/' }, brief)()).toEqual(failed('timeout'));
  });

  it('are cut off by time when they never end, and their status stands', async () => {
    const runOut = holdTime();
    let closed = false;
    const { url } = await startReceiver((_, response) => {
      let drops = 0;
      const drip = setInterval(() => (++drops === 10 ? runOut() : response.write('.')), 20);
      response.on('close', () => {
        clearInterval(drip);
        closed = true;
      });
    });
    expect(await sender({ url })()).toEqual(DELIVERED);
    await eventually(() => expect(closed).toBe(true));
  });

  it('are cut off by size when they are 1 GB long', async () => {
    const megabyte = Buffer.alloc(2 ** 20, 'no ');
    let written = 0;
    let finished: Promise<unknown> | undefined;
    function* gigabyte() {
      for (; written < 1024; written++) yield megabyte;
    }
    const { url } = await startReceiver((_, response) => {
      finished = pipeline(Readable.from(gigabyte()), response.writeHead(500)).catch(() => {});
    });
    const { failure } = await sender({ url })();
    await finished;
    expect(failure.status).toBe(500);
    expect(failure.detail.length).toBeLessThanOrEqual(160);
    expect(written).toBeLessThan(100);
  });

  it.each([
    ['7', 7],
    ['Thu, 01 Jan 1970 00:00:00 GMT', 0],
    ['Fri, 01 Jan 2100 00:00:00 GMT', 12 * 3600],
    ['-1', undefined],
    ['soon', undefined],
  ])('with Retry-After: %s ask for a wait of %s s', async (value, seconds) => {
    const { url } = await startReceiver(() => ({ status: 503, headers: { 'retry-after': value } }));
    expect((await sender({ url })()).retryAfterSeconds).toBe(seconds);
  });

  it('give no reason when they are a web page', async () => {
    const { url } = await startReceiver(() => ({ status: 502, body: '<html>Bad gateway</html>' }));
    expect((await sender({ url })()).failure.detail).toBeUndefined();
  });
});

describe.each(['directly', 'through a proxy'])('a receiver with a private CA, reached %s', (route) => {
  async function start(certificate, host = 'hooks.test') {
    mockDns({ 'hooks.test': ['127.0.0.1'] });
    const { url, requests } = await startTlsReceiver(certificate);
    const proxyUrl = route === 'directly' ? undefined : (await startProxy()).url;
    return { send: sender({ url: withHost(url, host), ca }, { proxyUrl }), requests };
  }

  it.each(['hooks.test', '127.0.0.1'])('is trusted as %s with its CA alone', async (host) => {
    const { send, requests } = await start(issue(host), host);
    expect(await send()).toEqual(DELIVERED);
    // The trusted connection is still open, and must not serve these.
    expect(await send(job(), { ca: undefined })).toEqual(failed('certificate', '"ca"'));
    expect(await send(job(), { ca: createAuthority('Other CA').ca })).toEqual(failed('certificate'));
    expect(requests).toHaveLength(1);
  });

  it.each([
    ['other.test', 'hooks.test'],
    ['127.0.0.1', 'hooks.test'],
    ['localhost', '127.0.0.1'],
  ])('is refused with a certificate for %s at %s', async (certified, host) => {
    const { send, requests } = await start(issue(certified), host);
    expect(await send()).toEqual(failed('certificate', 'another host name'));
    expect(requests).toEqual([]);
  });

  it('is refused with an expired certificate, and the CA is not blamed', async () => {
    const { send } = await start(issue('hooks.test', '20210101000000Z'));
    expect((await send()).failure).toEqual({
      code: 'certificate',
      message: 'the TLS certificate has expired',
    });
  });
});

describe('a proxy', () => {
  async function start(answer, settings = {}, addresses = ['127.0.0.1']) {
    const lookup = mockDns({ 'hooks.test': addresses });
    const [receiver, proxy] = [await startReceiver(), await startProxy(answer)];
    const url = withHost(receiver.url, 'hooks.test');
    const proxyUrl = proxy.url.replace('//', '//me:p%40ss@');
    const send = sender({ url }, { proxyUrl, ...settings });
    return { send, proxy, lookup, requests: receiver.requests, port: new URL(url).port };
  }

  it('is given the judged address and its own password, and keeps its tunnel', async () => {
    const { send, proxy, requests, port } = await start();
    expect([await send(), await send()]).toEqual([DELIVERED, DELIVERED]);
    expect(proxy.tunnels).toMatchObject([
      { target: `127.0.0.1:${port}`, headers: { 'proxy-authorization': `Basic ${btoa('me:p@ss')}` } },
    ]);
    expect(requests[0].headers.host).toBe(`hooks.test:${port}`);
    expect(requests[0].headers).not.toHaveProperty('proxy-authorization');
  });

  it('is left to resolve a name that allowedHosts has', async () => {
    const { send, proxy, lookup, port } = await start(undefined, { allowedHosts: ['hooks.test'] });
    expect(await send()).toEqual(DELIVERED);
    expect(proxy.tunnels[0].target).toBe(`hooks.test:${port}`);
    expect(lookup).not.toHaveBeenCalled();
  });

  it('is not asked for a blocked address', async () => {
    const { send, proxy } = await start(undefined, { allowedHosts: [] });
    expect((await send()).failure.code).toBe('blocked_address');
    expect(proxy.sockets).toEqual([]);
  });

  it('is asked for the second address when it cannot reach the first', async () => {
    const answer = (target) => (target.startsWith('[::1]') ? 502 : 200);
    const { send, proxy } = await start(answer, {}, ['::1', '127.0.0.1']);
    expect(await send()).toEqual(DELIVERED);
    expect(proxy.tunnels).toHaveLength(2);
  });

  it.each([204, 403, 407])("has its %i retried, and not taken for the receiver's", async (status) => {
    const { send } = await start(() => status);
    expect(await send()).toEqual(failed('proxy', `HTTP ${status}`));
  });

  it('is named as the cause when it is down', async () => {
    const [{ url }, gone] = [await startReceiver(), await startReceiver()];
    await once(gone.server.close(), 'close');
    expect(await sender({ url }, { proxyUrl: gone.url })()).toEqual(failed('proxy', 'ECONNREFUSED'));
  });

  it('that stays silent times out, and is left no open socket', async () => {
    const runOut = holdTime();
    const { send, proxy } = await start(() => void runOut());
    expect(await send()).toEqual(failed('timeout'));
    await eventually(() => expect(proxy.sockets.map(({ destroyed }) => destroyed)).toEqual([true]), 10_000);
  });
});

describe('a receiver that wants a client certificate', () => {
  const clients = createAuthority('Client CA');
  const identity = ({ cert, key }) => ({ clientCertificate: cert, clientKey: key });

  it.each([false, true])(
    "gets the destination's own, and never another's connection (proxy: %s)",
    async (isProxied) => {
      const { url, requests } = await startTlsReceiver(issue('127.0.0.1'), {
        ca: clients.ca,
        requestCert: true,
      });
      const send = sender({ url, ca }, isProxied ? { proxyUrl: (await startProxy()).url } : {});
      expect(await send(job(), identity(clients.issue('alertpost')))).toEqual(DELIVERED);
      expect(await send()).toMatchObject(failed('certificate', 'clientCertificate'));
      expect((await send(job(), identity(issue('stranger')))).kind).toBe('retryable');
      expect(requests).toHaveLength(1);
    },
  );

  it('is not saved with half of one, or with the key of another', async () => {
    const [one, other] = ['a', 'b'].map((name) => identity(clients.issue(name)));
    const send = sender({ url: 'https://127.0.0.1:1/' });
    await expect(send(job(), { ...one, clientKey: undefined })).rejects.toThrow('clientKey: is required');
    await expect(send(job(), { ...one, clientKey: other.clientKey })).rejects.toThrow(
      'clientKey: is not the key',
    );
    await expect(send(job(), { ...one, clientKey: 'hush' })).rejects.toThrow(
      'clientKey: expected a private key',
    );
  });
});

it('takes a 200 with 20 KB of headers', async () => {
  const { url } = await startReceiver(() => ({ status: 200, headers: { 'set-cookie': 'x'.repeat(20_000) } }));
  expect(await sender({ url })()).toEqual(DELIVERED);
});
