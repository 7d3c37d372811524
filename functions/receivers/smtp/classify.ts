import type { FailedOutcome } from '../../contract/api/failure.js';
import { classify, classifyError } from '../http/classify.js';
import { KnownFailure } from '../http/exchange.js';
import type { Mail } from './mail.js';

/** What nodemailer adds to an error. It puts a code of its own in the place of Node's. */
interface MailError {
  code?: string;
  originalCode?: string;
  command?: string;
  response?: string;
  responseCode?: number;
}

/** A server's reply: its code, its whole text, and the command that it answers. */
interface Reply {
  code: number;
  reply: string;
  command: string;
}

/** Amazon SES and Microsoft 365 refuse a sender or an account only once they have the whole message. */
const REFUSES_SENDER = /not verified|access denied|sending (is )?paused|SendAsDenied/i;

export function classifyMailError(error: unknown, { login }: Mail): FailedOutcome {
  if (error instanceof KnownFailure) return error.outcome;
  const { code, originalCode = code, command = '', response = '', responseCode } = error as MailError;
  if (!responseCode) return classifyError(error instanceof AggregateError ? error : { code: originalCode });
  // A server may quote the line that it did not understand.
  const sent = login ? [`\0${login.user}\0${login.pass}`, login.pass] : [];
  const reply = sent.reduce(
    (text, one) => text.replaceAll(Buffer.from(one).toString('base64'), ''),
    response,
  );
  return classifyReply({ code: responseCode, reply, command });
}

/** The failure has the HTTP status that means the same. */
export function classifyReply(given: Reply): FailedOutcome {
  const { code, reply, command } = given;
  const { kind, failure } = classify({ status: statusOf(given) }, Date.now()) as FailedOutcome;
  const answered = `the mail server answered ${code}${command === 'CONN' ? '' : ` to ${command}`}`;
  const message =
    command === 'STARTTLS' && kind === 'rejected'
      ? `${answered}; a password is sent without TLS only to a host that allowedHosts names`
      : answered;
  return { kind, failure: { ...failure, message, detail: reply } };
}

function statusOf({ code, reply, command }: Reply): number {
  if (code < 500) return /throttl|rate (limit|exceeded)/i.test(reply) ? 429 : 503;
  if (code === 530 || code === 535 || command.startsWith('AUTH')) return 401;
  // All that comes before the message itself is the same for every message.
  return command === 'DATA' && !REFUSES_SENDER.test(reply) ? 422 : 403;
}
