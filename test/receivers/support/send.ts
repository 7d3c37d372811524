import dns from 'node:dns';
import { isIP } from 'node:net';
import { onTestFinished, vi } from 'vitest';
import { notificationIdOf } from '../../../functions/contract/ids.js';
import { parseJob } from '../../../functions/contract/job.js';
import { parseSettings } from '../../../functions/contract/settings.js';
import { attempt } from '../../../functions/receivers/attempt.js';
import { checkDestination } from '../../../functions/receivers/destination.js';
import { createTransport } from '../../../functions/receivers/transport.js';
import { job } from '../../support/jobs.js';

/** A function that makes one attempt at a destination. Its calls share their connections. */
export function sender(definition, settings = {}) {
  if (!definition.url) throw new Error("a test must give a url, or a service's default would be used");
  const transport = createTransport(
    parseSettings({ allowedHosts: ['127.0.0.1', '::1'], attemptTimeoutSeconds: 60, ...settings }),
  );
  return async (input = job(), changes = {}) => {
    const destination = await checkDestination({ id: 'ops', service: 'generic', ...definition, ...changes });
    const parsed = parseJob(input);
    return attempt(transport, { destination }, parsed, notificationIdOf(parsed));
  };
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
