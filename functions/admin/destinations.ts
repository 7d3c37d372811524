import { randomUUID } from 'node:crypto';
import { type DestinationRecord, withSecrets } from '../contract/api/destination.js';
import { AlertpostError } from '../contract/api/errors.js';
import type { NotifyOptions } from '../contract/api/notify.js';
import { type RouteRule, referencesOf, rulesOf } from '../contract/api/route.js';
import type { Severity } from '../contract/api/severity.js';
import { checkDestination } from '../receivers/destination.js';
import { formerOf } from '../receivers/former.js';
import { newSigningSecret, ROTATION_MS } from '../receivers/http/signing.js';
import { redactDestination } from '../receivers/redact.js';
import type { SourceItems } from '../store/alert/sources.js';
import type { DestinationItems } from '../store/destination/destinations.js';
import type { Read } from '../store/dynamo/table.js';
import { declaredError } from './declared.js';
import { checkReferences, checkUnused, checkUsers } from './references.js';

type Definition = DestinationRecord['definition'];

/** A destination without its secrets. */
export interface RedactedDestination extends NotifyOptions {
  id: string;
  service: string;
  name?: string;
  teamId?: string;
  fallbackId?: string;
  fallbackAfterSeconds?: number;
  fallbackFrom?: Severity;
  rateLimit?: { count: number; perSeconds: number };
  digest?: boolean;
  rules?: RouteRule[];
  /** Its origin alone. */
  url?: string;
  /** Declared in CDK, and so edited only there. */
  declared: boolean;
  [field: string]: unknown;
}

export interface SavedDestination {
  /** What is allowed but probably not meant, such as a route's rule that can never be reached. */
  warnings: string[];
}

export interface RotateOptions {
  /** @default - a new random secret */
  secret?: string;
  /** Stop signing with the old secret now, rather than in 24 hours. */
  revokeOld?: boolean;
}

export function notFound(id: string): AlertpostError {
  return new AlertpostError('not_found', `There is no destination ${JSON.stringify(id)}`);
}

/** An edit keeps the generation, and a new destination gets a new one. */
export function generationFor({ value }: Read<DestinationRecord>): string | undefined {
  return value ? value.generation : randomUUID().slice(-12);
}

export function redacted(record: DestinationRecord): RedactedDestination {
  const { definition, references } = record;
  const { id, service } = definition;
  const blanks = (references ?? []).map(() => '');
  return {
    ...redactDestination({ ...withSecrets(record, blanks), service }),
    id,
    service,
    declared: references !== undefined,
  };
}

export async function saveDestination(
  items: DestinationItems,
  sources: SourceItems,
  input: unknown,
): Promise<Definition> {
  const definition = await checkDestination(input);
  const stored = await checkEdit(items, sources, definition);
  await replace(items, stored, withSigningSecret(definition, stored.value?.definition));
  return definition;
}

/** Nobody can read a secret back, and a receiver that verifies refuses every page without it. So only `null` removes it. */
export function withSigningSecret(definition: Definition, old: Definition | undefined): Definition {
  const { signingSecret = old?.signingSecret, ...rest } = definition;
  return signingSecret && rest.service === 'generic' ? { ...rest, signingSecret } : rest;
}

/** Throws if this may not replace what is stored, and otherwise returns that. */
export async function checkEdit(
  items: DestinationItems,
  sources: SourceItems,
  definition: Definition,
): Promise<Read<DestinationRecord>> {
  const stored = await readEditable(items, definition.id);
  const named = await Promise.all(referencesOf(definition).map(({ id }) => items.get(id)));
  checkReferences(
    definition,
    named.flatMap(({ value }) => value?.definition ?? []),
  );
  const old = stored.value?.definition;
  if (old && (old.teamId !== definition.teamId || (rulesOf(definition) && !rulesOf(old))))
    checkUsers(definition, await definitionsIn(items), await definitionsIn(sources));
  return stored;
}

async function replace(
  items: DestinationItems,
  stored: Read<DestinationRecord>,
  definition: Definition,
  revokeOld = false,
): Promise<void> {
  const old = stored.value?.definition;
  const isRotated = typeof old?.signingSecret === 'string' && old.signingSecret !== definition.signingSecret;
  const retiring = isRotated
    ? { secret: String(old.signingSecret), until: Date.now() + ROTATION_MS }
    : stored.value?.retiring;
  await items.put(
    {
      definition,
      former: formerOf(stored.value, { definition }),
      generation: generationFor(stored),
      retiring: revokeOld || !definition.signingSecret ? undefined : retiring,
    },
    stored,
  );
}

export async function rotateSecret(
  items: DestinationItems,
  id: string,
  options: RotateOptions,
): Promise<string> {
  const stored = await readEditable(items, id);
  const { value } = stored;
  if (!value) throw notFound(id);
  if (value.definition.service !== 'generic') {
    throw new AlertpostError(
      'invalid_input',
      `Destination "${id}" is not generic, and only generic webhooks are signed`,
    );
  }
  const signingSecret = options.secret ?? newSigningSecret();
  await replace(
    items,
    stored,
    await checkDestination({ ...value.definition, signingSecret }),
    options.revokeOld,
  );
  return signingSecret;
}

export async function deleteDestination(
  items: DestinationItems,
  sources: SourceItems,
  id: string,
): Promise<void> {
  if (!(await readEditable(items, id)).value) throw notFound(id);
  checkUnused(id, await definitionsIn(items), await definitionsIn(sources));
  await items.delete(id);
}

async function definitionsIn<T>(items: { list(): Promise<{ definition: T }[]> }): Promise<T[]> {
  return (await items.list()).map(({ definition }) => definition);
}

async function readEditable(items: DestinationItems, id: string): Promise<Read<DestinationRecord>> {
  const stored = await items.get(id);
  if (stored.value?.references) throw declaredError('Destination', id);
  return stored;
}
