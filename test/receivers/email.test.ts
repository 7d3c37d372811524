import { createServer } from 'node:net';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { InProcessNotificationDispatcher } from '../../functions/in-process.js';
import { causeOf } from '../../functions/policy/destination/cause.js';
import { parseDestination, placeOf } from '../../functions/receivers/destination.js';
import { redactDestination } from '../../functions/receivers/redact.js';
import { job } from '../support/jobs.js';
import { eventually } from '../support/local.js';
import { anyJob, LINK } from './support/any-job.js';
import { startMailServer } from './support/mail-server.js';
import { firing, mockDns, sender } from './support/send.js';
import { listen, startProxy } from './support/servers.js';

const LOGIN = { user: 'ana', password: 'hush-word' };
/** It allows the server's address, and names no host. */
const BY_RANGE = { allowedHosts: ['127.0.0.0/8'] };
const NO_TLS = { disabledCommands: ['STARTTLS'] };
const HEADERS =
  'auto-submitted content-transfer-encoding content-type date from message-id mime-version subject to';

async function start(fields = {}, settings = {}, options = {}) {
  const server = await startMailServer(options);
  return { server, send: sender({ ...server.destination, ...fields }, settings) };
}

describe('an e-mail', () => {
  it('has the state, title, body, link and labels, as plain text', async () => {
    const { server, send } = await start({ to: ['ana@example.com', '"Lee, Bo" <bo@example.com>'] });
    const message = { title: 'Größe <b>', link: LINK, labels: { pod: 'api-1' }, startTime: 0, endTime: 0 };
    expect(await send(firing(message))).toEqual({ kind: 'delivered', status: 250 });
    expect(server.mails).toMatchObject([
      {
        from: 'alerts@example.com',
        to: ['ana@example.com', 'bo@example.com'],
        headers: {
          from: 'Alerts <alerts@example.com>',
          to: 'ana@example.com, "Lee, Bo" <bo@example.com>',
          subject: '[FIRING] Größe <b> (pod=api-1)',
          'content-type': 'text/plain; charset=utf-8',
        },
        text: `[FIRING] Größe <b>\n\n97% for 5 min\n\n${LINK}\n\nseverity: critical\npod: api-1\nBegan 1970-01-01 00:00 UTC`,
      },
    ]);
  });

  it.each([undefined, '{{title}}{{body}}'])(
    'gets no header or command from an alert (%s)',
    async (titleTemplate) => {
      const { server, send } = await start({ titleTemplate });
      const text = 'a\r\nBcc: x@example.com\r\n\r\n.\r\nRCPT TO:<x@example.com>\n.\nend';
      await send(firing({ title: text, body: text, labels: { [text]: text } }));
      const [{ headers, to, text: shown }, ...others] = server.mails;
      expect([Object.keys(headers).sort().join(' '), to, others]).toEqual([HEADERS, ['ana@example.com'], []]);
      expect(headers.subject).toMatch(/^\[FIRING\] a Bcc: x@example.com/);
      expect(shown).toContain(text.replaceAll('\r', ''));
    },
  );

  it('shows a title that looks like an encoded word as it is, so that no reader makes a line break of it', async () => {
    const { server, send } = await start();
    const title = '=?UTF-8?Q?=0D=0ABcc:_x?= and some more words, which make it longer than one line';
    await send(firing({ title }));
    expect(server.mails[0].headers.subject).toBe(`[FIRING] ${title}`);
  });

  it('is valid for any job', async () => {
    const { server, send } = await start();
    const property = fc.asyncProperty(anyJob, fc.uuid(), async (input, eventId) => {
      expect((await send({ ...input, eventId })).kind).toBe('delivered');
      const { headers } = server.mails.at(-1);
      expect(Object.keys(headers).sort().join(' ')).toBe(HEADERS);
      expect(headers.subject).toMatch(/^\[(FIRING|RESOLVED|TEST)\] \P{Cc}{1,200}$/u);
    });
    await fc.assert(property, { seed: 5, numRuns: 25, endOnFailure: true });
  });

  it("takes the destination's wording", async () => {
    const wording = { titleTemplate: 'On {{labels.a}}', bodyTemplate: 'Impact: {{body}}', showLabels: ['b'] };
    const { server, send } = await start(wording);
    await send(firing({ labels: { a: 'one', b: 'two', c: 'three' } }));
    expect(server.mails[0].headers.subject).toBe('[FIRING] On one (b=two)');
    expect(server.mails[0].text).toMatch(/\n\nImpact: 97% for 5 min\n\nseverity: critical\nb: two\nBegan/);
  });

  it('keeps its Message-ID over a retry, and makes one thread of each incident', async () => {
    const { server, send } = await start();
    const first = job();
    let refusedId: string | undefined;
    server.refuse = (command, mail) => {
      if (command !== 'DATA' || refusedId) return undefined;
      refusedId = mail.headers['message-id'];
      return '451 Later';
    };
    for (const input of [first, first, job(), job('e1', 'OK'), job()]) await send(input);
    const headers = (name) => server.mails.map((mail) => mail.headers[name]);
    expect(refusedId).toMatch(/^<[\da-f]{24}@example.com>$/);
    expect([headers('message-id')[0], new Set(headers('message-id')).size]).toEqual([refusedId, 4]);
    for (const name of ['in-reply-to', 'references'])
      expect(headers(name)).toEqual([undefined, refusedId, refusedId, undefined]);
  });

  it('goes from a process too, in one thread, and logs a refused recipient there', async () => {
    const server = await startMailServer();
    server.refuse = (_, value) => value === 'gone@example.com' && '550 No such user';
    const logged = [];
    const dispatcher = new InProcessNotificationDispatcher({
      destinations: [{ id: 'ops', ...server.destination, to: ['ana@example.com', 'gone@example.com'] }],
      allowedHosts: ['127.0.0.1'],
      logger: {
        error: (message, { destinationId, recipient }) => logged.push([message, destinationId, recipient]),
      },
    });
    for (const state of ['ALERT', 'OK']) await dispatcher.dispatch(job('e1', state));
    await dispatcher.shutdown(20_000);
    expect(server.mails.map(({ headers }) => headers['in-reply-to'])).toEqual([
      undefined,
      server.mails[0].headers['message-id'],
    ]);
    expect(logged[0]).toEqual(['recipient refused', 'ops', 'gone@example.com']);
  });
});

describe("a server's reply", () => {
  it.each([
    ['greeting', '421 Busy', 'down'],
    ['greeting', '554 Not you', 'refused'],
    ['AUTH', '454 Temporary authentication failure', 'down'],
    ['AUTH', '535 Authentication Credentials Invalid', 'refused'],
    ['MAIL', '530 Authentication required', 'refused'],
    ['MAIL', '553 Not your sender', 'refused'],
    ['RCPT', '450 Greylisted', 'down'],
    ['RCPT', '550 No such user', 'refused'],
    ['DATA', '451 Later', 'down'],
    ['DATA', '454 Throttling failure: Maximum sending rate exceeded', 'throttled'],
    ['DATA', '552 Too large', 'unfit'],
    ['DATA', '554 Message rejected: Email address is not verified', 'refused'],
  ])('to %s, %s, counts as %s', async (step, reply, cause) => {
    const { server, send } = await start(LOGIN);
    server.refuse = (command) => command === step && reply;
    const { kind, failure } = await send();
    expect([causeOf(failure), kind === 'rejected']).toEqual([cause, reply.startsWith('5')]);
    expect(failure.message).toContain(`the mail server answered ${reply.slice(0, 3)}`);
    expect(failure.detail).toContain(reply.slice(4));
    // After a 401, the secret is read afresh.
    expect(failure.status === 401).toBe(/^53/.test(reply));
  });

  it('lets out no password, in any spelling, and a list shows none', async () => {
    const { server, send } = await start(LOGIN);
    const base64 = (text) => Buffer.from(text).toString('base64');
    server.refuse = (command, pass) =>
      command === 'AUTH' && `535 Bad ${pass} ${base64(pass)} ${base64(`\0ana\0${pass}`)}`;
    expect((await send()).failure.detail).toMatch(/^535 Bad( \[redacted\])+$/);
    expect(JSON.stringify(redactDestination({ ...server.destination, ...LOGIN }))).not.toContain('hush');
  });

  describe('that refuses one recipient of two', () => {
    async function refusing(reply) {
      const { server, send } = await start({ to: ['ana@example.com', 'bo@example.com'] });
      server.refuse = (_, value) => value === 'bo@example.com' && reply;
      return { server, send };
    }

    it('for good is a delivery, and is logged', async () => {
      const { server, send } = await refusing('550 No such user');
      expect((await send()).kind).toBe('delivered');
      expect(server.mails[0].to).toEqual(['ana@example.com']);
      expect(send.warnings).toEqual([
        { message: 'recipient refused', recipient: 'bo@example.com', code: 550 },
      ]);
    });

    it('fails a test, which names the address', async () => {
      const { send } = await refusing('550 No such user');
      expect((await send(job('e1', 'INSUFFICIENT_DATA'))).failure.detail).toBe(
        'bo@example.com: 550 No such user',
      );
    });

    it('for now is tried again, until that is overdue', async () => {
      const { send } = await refusing('452 Mailbox full');
      expect([(await send()).kind, send.warnings.length]).toEqual(['retryable', 0]);
      expect([(await send(job(), {}, { isOverdue: true })).kind, send.warnings.length]).toEqual([
        'delivered',
        1,
      ]);
    });
  });
});

describe('TLS', () => {
  it('comes before the password', async () => {
    const { server, send } = await start(LOGIN, BY_RANGE);
    expect((await send()).kind).toBe('delivered');
    expect(server.logins).toEqual([{ username: 'ana', password: 'hush-word', secure: true }]);
  });

  it('is required for a password, unless allowedHosts names the host', async () => {
    const { server, send } = await start(LOGIN, BY_RANGE, NO_TLS);
    const { failure } = await send();
    expect([causeOf(failure), server.logins]).toEqual(['refused', []]);
    expect(failure.message).toContain(
      'a password is sent without TLS only to a host that allowedHosts names',
    );
    await sender({ ...server.destination, ...LOGIN }, { allowedHosts: ['127.0.0.1'] })();
    expect(server.logins).toMatchObject([{ secure: false }]);
  });

  it.each([
    [{}, true],
    [NO_TLS, false],
  ])('is used without a password where the server has it (%#)', async (options, secure) => {
    const { server, send } = await start({}, BY_RANGE, options);
    await send();
    expect(server.mails).toMatchObject([{ secure }]);
  });

  it.each([
    ['an unknown CA', { ca: undefined }, 'a private CA goes in'],
    ['another name', { host: 'other.test' }, 'for another host name'],
  ])('gives no password to a certificate of %s', async (_, fields, words) => {
    mockDns({ 'other.test': ['127.0.0.1'] });
    const { server, send } = await start({ ...LOGIN, ...fields });
    expect((await send()).failure).toMatchObject({
      code: 'certificate',
      message: expect.stringContaining(words),
    });
    expect(server.logins).toEqual([]);
  });

  it('is there from the start on port 465', async () => {
    const server = await startMailServer({ secure: true });
    const proxy = await startProxy(undefined, server.destination.port);
    await sender({ ...server.destination, ...LOGIN, port: 465 }, { ...BY_RANGE, proxyUrl: proxy.url })();
    expect(server.mails).toMatchObject([{ secure: true }]);
  });
});

describe('the network', () => {
  it.each(['127.0.0.1', 'mail.test'])('refuses the private address of %s', async (name) => {
    mockDns({ 'mail.test': ['127.0.0.1'] });
    const proxy = await startProxy();
    for (const proxyUrl of [undefined, proxy.url]) {
      const { server, send } = await start({}, { allowedHosts: [], proxyUrl }, { name });
      expect([(await send()).failure.code, server.connections]).toEqual(['blocked_address', 0]);
    }
    expect(proxy.tunnels).toEqual([]);
  });

  it('connects to the address that it has judged, and checks the certificate by the name', async () => {
    const lookup = mockDns({ 'mail.test': ['127.0.0.1'] });
    const { server, send } = await start(LOGIN, BY_RANGE, { name: 'mail.test' });
    await send();
    expect([server.mails.length, lookup.mock.calls.length]).toEqual([1, 1]);
  });

  it.each([
    [['127.0.0.0/8'], '127.0.0.1'],
    [['mail.test'], 'mail.test'],
  ])('goes through the proxy, which with allowedHosts %j is given %s', async (allowedHosts, host) => {
    mockDns({ 'mail.test': ['127.0.0.1'] });
    const proxy = await startProxy();
    const proxyUrl = proxy.url.replace('//', '//a:b%23@');
    const { server, send } = await start(LOGIN, { allowedHosts, proxyUrl }, { name: 'mail.test' });
    await send();
    expect(server.mails).toMatchObject([{ secure: true }]);
    expect(proxy.tunnels).toMatchObject([
      {
        target: `${host}:${server.destination.port}`,
        headers: { 'proxy-authorization': `Basic ${btoa('a:b#')}` },
      },
    ]);
  });

  it("reads a greeting that comes with the proxy's answer", async () => {
    const { port } = await listen(
      createServer((socket) =>
        socket.once('data', () => socket.write('HTTP/1.1 200 OK\r\n\r\n554 Not you\r\n')),
      ),
    );
    const { send } = await start({}, { proxyUrl: `http://127.0.0.1:${port}`, attemptTimeoutSeconds: 5 });
    expect((await send()).failure.detail).toBe('554 Not you');
  });

  it("keeps the proxy's refusal apart from the server's", async () => {
    const { send } = await start({}, { proxyUrl: (await startProxy(() => 403)).url });
    expect(await send()).toMatchObject({ kind: 'retryable', failure: { code: 'proxy' } });
  });

  it.each([
    ['a server that stalls', false, '220 Hello\r\n'],
    ['a silent proxy', true, ''],
    ['a server that stalls behind a proxy', true, 'HTTP/1.1 200 OK\r\n\r\n220 Hello\r\n'],
  ])('gives up on %s, and closes the connection', async (_, isProxy, said) => {
    const { port, sockets } = await listen(createServer((socket) => socket.resume().write(said)));
    const proxyUrl = isProxy ? `http://127.0.0.1:${port}` : undefined;
    const { send } = await start({ port }, { attemptTimeoutSeconds: 1, proxyUrl });
    expect(await send()).toMatchObject({ kind: 'retryable', failure: { code: 'timeout' } });
    await eventually(() => expect(sockets.map(({ destroyed }) => destroyed)).toEqual([true]));
  });

  it('gives up on a server that stalls inside TLS', async () => {
    const { server, send } = await start(LOGIN, { attemptTimeoutSeconds: 3 }, { onMailFrom() {} });
    expect([(await send()).failure.code, server.logins]).toMatchObject(['timeout', [{ secure: true }]]);
  });

  it('tries again after a server hangs up, or a name is unknown', async () => {
    mockDns({});
    const { port } = await listen(createServer((socket) => socket.end('220 Hello\r\n')));
    for (const fields of [{ port }, { host: 'none.test' }])
      expect(await (await start(fields)).send()).toMatchObject({
        kind: 'retryable',
        failure: { code: 'network' },
      });
  });
});

it('has the same address while its recipients are the same', () => {
  const base = {
    id: 'ops',
    service: 'email',
    host: 'a.test',
    from: 'a@example.com',
    to: ['b@x.test', 'c@x.test'],
  };
  const addressOf = (changes) => placeOf(parseDestination({ ...base, ...changes })).address;
  expect(addressOf({ host: 'b.test', to: ['C <C@x.test>', 'b@x.test'] })).toBe(addressOf({}));
  expect(addressOf({ to: ['b@x.test'] })).not.toBe(addressOf({}));
});
