import { once } from 'node:events';
import { buffer } from 'node:stream/consumers';
import { SMTPServer } from 'smtp-server';
import { onTestFinished } from 'vitest';
import { createAuthority } from './certificates.js';

const unquoted = (text) =>
  Buffer.from(
    text.replace(/=\r\n/g, '').replace(/=([\dA-F]{2})/g, (_, hex) => String.fromCharCode(`0x${hex}`)),
    'latin1',
  ).toString();
const decoded = (encoding, text) =>
  /^b/i.test(encoding)
    ? Buffer.from(text, 'base64').toString()
    : /^q/i.test(encoding)
      ? unquoted(text)
      : text;

/** By RFC 5322 and RFC 2047, for a message of one part. */
function parse(raw) {
  const end = raw.indexOf('\r\n\r\n');
  const fields = raw
    .slice(0, end)
    .replace(/\r\n(?=[ \t])/g, '')
    .split(/\r\n|[\r\n]/)
    .map((field) => /^([^:]+): *(.*)/s.exec(field));
  const words = (value) =>
    value
      .replace(/\?= =\?/g, '?==?')
      .replace(/=\?UTF-8\?([QB])\?(.*?)\?=/gi, (_, kind, text) => decoded(kind, text.replaceAll('_', ' ')));
  const headers = Object.fromEntries(fields.map(([, name, value]) => [name.toLowerCase(), words(value)]));
  const text = decoded(headers['content-transfer-encoding'], raw.slice(end + 4));
  return { headers, text: text.replaceAll('\r\n', '\n').trimEnd() };
}

/**
 * An SMTP server on loopback, with STARTTLS under a private CA. `refuse(command, value)` may give a reply such as
 * `550 No such user`.
 */
export async function startMailServer({ name = '127.0.0.1', ...options } = {}) {
  const { ca, issue } = createAuthority();
  const { cert, key } = issue(name);
  const state = { mails: [], logins: [], connections: 0, refuse: () => undefined };
  const errorFor = (command, value) => {
    const reply = state.refuse(command, value);
    return reply && Object.assign(new Error(reply.slice(4)), { responseCode: Number(reply.slice(0, 3)) });
  };
  const server = new SMTPServer({
    cert,
    key,
    authOptional: true,
    allowInsecureAuth: true,
    disableReverseLookup: true,
    closeTimeout: 1,
    onConnect: (_, done) => done(errorFor('greeting')),
    onAuth({ username, password }, { secure }, done) {
      state.logins.push({ username, password, secure });
      done(errorFor('AUTH', password), { user: username });
    },
    onMailFrom: ({ address }, _, done) => done(errorFor('MAIL', address)),
    onRcptTo: ({ address }, _, done) => done(errorFor('RCPT', address)),
    async onData(stream, { envelope, secure }, done) {
      const mail = parse((await buffer(stream)).toString());
      const error = errorFor('DATA', mail);
      const to = envelope.rcptTo.map(({ address }) => address);
      if (!error) state.mails.push({ ...mail, from: envelope.mailFrom.address, to, secure });
      done(error);
    },
    ...options,
  });
  server.on('error', () => {});
  server.server.on('connection', () => state.connections++);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => new Promise((resolve) => server.close(resolve)));
  const { port } = server.server.address();
  const from = 'Alerts <alerts@example.com>';
  return Object.assign(state, {
    destination: { service: 'email', host: name, port, ca, from, to: ['ana@example.com'] },
  });
}
