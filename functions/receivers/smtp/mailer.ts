import { retryable } from '../../contract/api/failure.js';
import { within } from '../../util/timers.js';
import { addressGuard } from '../http/guard.js';
import type { NetworkSettings } from '../http/transport.js';
import type { Mailer } from './mail.js';

export function createMailer({ allowedHosts, proxyUrl, attemptTimeoutSeconds }: NetworkSettings): Mailer {
  const guard = addressGuard(allowedHosts);
  const timeoutMs = attemptTimeoutSeconds * 1000;
  return async (mail) => {
    // Loaded on first use, since most stacks send no e-mail.
    const { sendMail } = await import('./send.js');
    const cutoff = new AbortController();
    const sending = sendMail(mail, { guard, proxyUrl, timeoutMs, signal: cutoff.signal });
    return within(timeoutMs, sending, () => {
      cutoff.abort();
      return retryable('timeout', `timed out after ${attemptTimeoutSeconds} s`);
    });
  };
}
