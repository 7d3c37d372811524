import * as z from 'zod';
import type { DestinationRecord, Rate } from '../contract/destination.js';
import { AlertpostError, describeError } from '../contract/errors.js';
import { caseless, type Job, STATES } from '../contract/job.js';
import { parse } from '../contract/parse.js';
import type { Service } from './service.js';
import * as services from './services/index.js';

type Schema = (typeof services)[keyof typeof services]['schema'];

/**
 * Where notifications go. Its fields depend on its `service`.
 *
 * @example
 * const ops: Destination = { id: 'ops', service: 'slack', url: process.env.SLACK_URL };
 */
export type Destination = z.input<Schema>;
export type ParsedDestination = z.output<Schema>;

const serviceName = z.looseObject({
  service: caseless(z.enum(Object.keys(services) as (keyof typeof services)[])),
});

export function serviceOf({ service }: Pick<ParsedDestination, 'service'>): Service {
  // biome-ignore lint/performance/noDynamicNamespaceImportAccess: every service is wanted.
  return services[service];
}

export function rateOf(destination: ParsedDestination): Rate | undefined {
  const { rate } = serviceOf(destination);
  return destination.rateLimit ?? (rate?.hosts.test(new URL(destination.url).hostname) ? rate : undefined);
}

/** Whether its service has digests, whether or not they are turned on. */
export function hasDigests({ service }: DestinationRecord['definition']): boolean {
  return Object.entries(services).some(
    ([name, { renderDigest }]) => name === service.trim().toLowerCase() && renderDigest,
  );
}

export function parseDestination(input: unknown): ParsedDestination {
  const named = parse(serviceName, input, 'invalid_destination', 'destination');
  return parse(serviceOf(named).schema, named, 'invalid_destination', 'destination') as ParsedDestination;
}

/** Also renders awkward messages in each state, so that a bad template is refused now and not in an incident. */
export async function checkDestination(input: unknown): Promise<ParsedDestination> {
  const destination = parseDestination(input);
  const text = 'a "quoted" \\ text\non two lines';
  try {
    for (const state of STATES) {
      const message = {
        title: text,
        body: '',
        link: undefined,
        state,
        severity: 'critical',
        startTime: 0,
        endTime: 1,
      } as const;
      const bare: Job = {
        v: 1,
        eventId: text,
        channel: { type: 'webhook', webhookId: destination.id },
        message,
      };
      const full = { ...message, body: text, link: text, labels: { host: text, region: text } };
      await serviceOf(destination).render(bare, destination, 'sample');
      await serviceOf(destination).render(
        { ...bare, alertId: text, group: text, message: full },
        destination,
        'sample',
      );
    }
  } catch (error) {
    throw new AlertpostError('invalid_destination', `Invalid destination: body: ${describeError(error)}`);
  }
  return destination;
}
