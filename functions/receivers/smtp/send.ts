import type { Socket } from 'node:net';
import MailComposer from 'nodemailer/lib/mail-composer';
import { encodeWord } from 'nodemailer/lib/mime-funcs';
import SMTPConnection from 'nodemailer/lib/smtp-connection';
import type { FailedOutcome } from '../../contract/api/failure.js';
import { classifyMailError } from './classify.js';
import { type Connecting, connect } from './connect.js';
import type { Mail, Taken } from './mail.js';

/** TLS from the first byte. Any other port begins in the clear. */
const TLS_PORT = 465;
/** Of an encoded word, as nodemailer has it. */
const WORD_CHARACTERS = 52;

/** One connection for one message. It never rejects. */
export async function sendMail(mail: Mail, connecting: Connecting): Promise<Taken | FailedOutcome> {
  try {
    const message = await compose(mail);
    return await submit(mail, message, await connect(mail.host, mail.port, connecting), connecting);
  } catch (error) {
    return classifyMailError(error, mail);
  }
}

function compose({ from, to, subject: given, text, messageId, inReplyTo }: Mail): Promise<Buffer> {
  // RFC 2047: a reader would decode what looks like an encoded word, and that may hold a line break.
  const subject = given.includes('=?') ? encodeWord(given, 'B', WORD_CHARACTERS) : given;
  // RFC 3834: this header keeps out-of-office replies away.
  const headers = { 'Auto-Submitted': 'auto-generated' };
  return new MailComposer({ from, to, subject, text, messageId, inReplyTo, references: inReplyTo, headers })
    .compile()
    .build();
}

function submit(
  mail: Mail,
  message: Buffer,
  socket: Socket,
  { guard, timeoutMs }: Connecting,
): Promise<Taken> {
  const { host, port, login, ca } = mail;
  const smtp = new SMTPConnection({
    connection: socket,
    host,
    port,
    secure: port === TLS_PORT,
    requireTLS: login !== undefined && !guard.allowsName(host),
    tls: { ca },
    greetingTimeout: timeoutMs,
  });
  return new Promise<Taken>((resolve, reject) => {
    const send = (): void =>
      smtp.send({ from: mail.from, to: mail.to }, message, (error, info) => {
        if (error) return reject(error);
        smtp.quit();
        const refused = (info?.rejectedErrors ?? []).map(
          ({ recipient = '', responseCode = 0, response = '' }) => ({
            address: recipient,
            code: responseCode,
            reply: response,
          }),
        );
        resolve({ refused });
      });
    smtp.on('error', reject);
    smtp.connect((error) => {
      if (error) reject(error);
      else if (login) smtp.login({ ...login }, (refusal) => (refusal ? reject(refusal) : send()));
      else send();
    });
  }).finally(() => smtp.close());
}
