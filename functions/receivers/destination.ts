import * as z from 'zod';
import { type DestinationVersion, type Rate, withSecrets } from '../contract/api/destination.js';
import { caseless } from '../contract/api/job.js';
import { limited } from '../contract/api/limited.js';
import { notifyOptionsSchema } from '../contract/api/notify.js';
import { parse } from '../contract/api/parse.js';
import type { Place } from '../contract/items/incident.js';
import { hashOf } from '../contract/messages/ids.js';
import type { Receiver } from './receiver.js';
import * as services from './services/index.js';
import { load } from './template/body.js';
import type { FieldTemplate } from './template/template.js';

export type AnyReceiver = (typeof services)[keyof typeof services];

/**
 * Where notifications go. Its fields depend on its `service`.
 *
 * @example
 * const ops: Destination = { id: 'ops', service: 'slack', url: process.env.SLACK_URL };
 */
export type Destination = z.input<AnyReceiver['schema']>;
export type ParsedDestination = z.output<AnyReceiver['schema']>;

const RECEIVERS = new Map<string, Receiver>(Object.entries(services));

export const SERVICES = [...RECEIVERS.keys()];

const serviceName = z.looseObject({ service: caseless(z.enum(SERVICES)) });

/** Nothing, for a service of a later release. */
export function findReceiver({ service }: { service: string }): Receiver | undefined {
  return RECEIVERS.get(service.trim().toLowerCase());
}

export function receiverOf(input: unknown, what = 'destination'): Receiver {
  return findReceiver(parse(serviceName, input, 'invalid_destination', what)) as Receiver;
}

export function rateOf(destination: ParsedDestination): Rate | undefined {
  return destination.rateLimit ?? findReceiver(destination)?.rate?.(destination);
}

/** Whether its service has digests, whether or not they are turned on. */
export function isChat(destination: { service: string }): boolean {
  return findReceiver(destination)?.digest !== undefined;
}

/** Its address gives away none of its secrets. */
export function placeOf(destination: { service: string; url?: unknown }): Place {
  const receiver = findReceiver(destination);
  const parts = receiver?.address?.(destination) ?? [destination.url];
  return {
    address: hashOf(destination.service, JSON.stringify(parts)).slice(0, 8),
    keeps: receiver?.keeps?.(destination),
    tellsNobody: receiver?.tellsNobody,
  };
}

export function parseDestination(input: unknown): ParsedDestination {
  const named = parse(serviceName, input, 'invalid_destination', 'destination');
  return parse(receiverOf(named).schema, named, 'invalid_destination', 'destination') as ParsedDestination;
}

/** For one that a user gives. One that is stored is read whatever its size. */
export function parseGiven(input: unknown): ParsedDestination {
  return parseDestination(parse(limited(z.unknown()), input, 'invalid_destination', 'destination'));
}

/** A secret may be filled in after the deployment, so it is taken on trust, as are the `late` fields. */
export function parseDeclared(
  version: DestinationVersion,
  late: readonly string[] = [],
  what = 'destination',
): ParsedDestination {
  const { references = [] } = version;
  const standIns = references.map((reference) => (reference.key === undefined ? reference : 'secret'));
  const named = parse(serviceName, withSecrets(version, standIns), 'invalid_destination', what);
  const { schema } = receiverOf(named);
  const trusted = [...late, ...references.flatMap(({ field, key }) => (key === undefined ? field : []))]
    .filter((field) => field in schema.shape)
    .map((field) => [field, z.unknown()]);
  return parse(
    schema.safeExtend(Object.fromEntries(trusted)),
    named,
    'invalid_destination',
    what,
  ) as ParsedDestination;
}

/** Checks what a stored destination is not asked. It leaves the templates to its caller, who has or loads their engine. */
export function checkGiven(destination: ParsedDestination, what = 'destination'): FieldTemplate[] {
  const receiver = receiverOf(destination);
  parse(notifyOptionsSchema, destination, 'invalid_destination', what);
  if (receiver.givenSchema) parse(receiver.givenSchema, destination, 'invalid_destination', what);
  return receiver.templates?.(destination) ?? [];
}

async function checked(destination: ParsedDestination): Promise<ParsedDestination> {
  const templates = checkGiven(destination);
  if (templates.length > 0) (await load()).checkTemplates(templates);
  return destination;
}

/** Also tries what may fail in an incident, such as a template. */
export async function checkDestination(input: unknown): Promise<ParsedDestination> {
  return checked(parseGiven(input));
}

export async function checkDeclared(version: DestinationVersion): Promise<void> {
  await checked(parseDeclared(version));
}
