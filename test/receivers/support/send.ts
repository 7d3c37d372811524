import dns from 'node:dns';
import { isIP } from 'node:net';
import { onTestFinished, vi } from 'vitest';
import { parseJob } from '../../../functions/contract/api/job.js';
import { parseSettings } from '../../../functions/contract/api/settings.js';
import { notificationIdOf } from '../../../functions/contract/messages/ids.js';
import { pagePublisher } from '../../../functions/messaging/topic.js';
import { toTell } from '../../../functions/policy/event/request.js';
import { attempt, digestOf } from '../../../functions/receivers/attempt.js';
import { checkDestination } from '../../../functions/receivers/destination.js';
import { createTransport } from '../../../functions/receivers/http/transport.js';
import { createMailer } from '../../../functions/receivers/smtp/mailer.js';
import { noticeOf } from '../../../functions/receivers/text/notice.js';
import { LOCAL_ACCOUNT } from '../../../infra/local/clients.js';
import { job } from '../../support/jobs.js';

/** Nobody hands over a group's job, so `parseJob` would drop its members. */
const jobOf = (input) => (input.alertGroup ? input : parseJob(input));

/**
 * A function that makes one attempt at a destination. Its calls share their connections, and what the receiver has
 * been told. `endpoint` is that of SNS.
 */
export function sender({ endpoint, ...definition }, settings = {}) {
  if (!definition.url && !definition.host && !endpoint)
    throw new Error("a test must give a url, or a service's default would be used");
  const all = parseSettings({ allowedHosts: ['127.0.0.1', '::1'], attemptTimeoutSeconds: 60, ...settings });
  const warnings = [];
  const warn = (message, fields) => warnings.push({ message, ...fields });
  const network = {
    request: createTransport(all),
    mail: createMailer(all),
    publish: endpoint && pagePublisher(60, { ...LOCAL_ACCOUNT, endpoint }),
  };
  const pasts = new Map();
  const target = async (changes) => ({
    destination: await checkDestination({ id: 'ops', service: 'generic', ...definition, ...changes }),
  });
  const send = async (input = job(), changes = {}, { change, ...form } = {}) => {
    const parsed = jobOf(input);
    const { state, severity } = parsed.message;
    const past = (state !== 'INSUFFICIENT_DATA' && pasts.get(parsed.eventId)) || {};
    const told = toTell({ job: parsed, envelope: { shown: past } }, past.heard);
    if (change) told.story.change = change;
    const given = { key: notificationIdOf(parsed), network, warn, ...form, reference: past.reference };
    const { outcome, reference } = await attempt(await target(changes), { ...given, ...told });
    if (outcome.kind === 'delivered' && state !== 'INSUFFICIENT_DATA')
      pasts.set(
        parsed.eventId,
        state === 'OK' ? {} : { heard: severity, since: told.story.since, reference },
      );
    return outcome;
  };
  /** Nothing, if they do not fit one message. */
  send.digest = async (inputs) => {
    const notices = inputs.map(jobOf).map((one) => noticeOf(toTell({ job: one, envelope: {} })));
    return digestOf(await target(), notices)?.('digest', network);
  };
  send.warnings = warnings;
  return send;
}

export function firing(message, rest = {}) {
  return job('e1', 'ALERT', { message, ...rest });
}

/** Answers DNS from `names` alone, for one test. */
export function mockDns(names) {
  const lookup = vi.spyOn(dns.promises, 'lookup').mockImplementation(async (name) => {
    const addresses = isIP(name) ? [name] : await names[name];
    if (!addresses) throw Object.assign(new Error(`getaddrinfo ENOTFOUND ${name}`), { code: 'ENOTFOUND' });
    return addresses.map((address) => ({ address, family: isIP(address) }));
  });
  onTestFinished(() => lookup.mockRestore());
  return lookup;
}

export function withHost(url, host) {
  return url.replace('127.0.0.1', host);
}
