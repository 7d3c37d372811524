import * as z from 'zod';
import { type DestinationRecord, destinationIdSchema } from '../../functions/contract/api/destination.js';
import { inhibitionSchema, MAX_INHIBITIONS } from '../../functions/contract/api/inhibition.js';
import { FieldsError, type Path, parse } from '../../functions/contract/api/parse.js';
import { rulesOf } from '../../functions/contract/api/route.js';
import { type DeliverySettings, parseSettings } from '../../functions/contract/api/settings.js';
import { type DeclaredSource, givenSourceSchema } from '../../functions/contract/api/source.js';
import { unreachableRules } from '../../functions/contract/api/unreachable.js';
import { declaredDestination } from './destination.js';
import { Mistakes } from './mistakes.js';
import type { Config } from './model.js';
import { checkNames } from './names.js';
import { configJsonSchema, EXTENSION, secretSchema, testSchema } from './schema.js';
import { typed } from './typed.js';
import { isMapping, readYaml, type YamlValue } from './yaml.js';

const EXPECTED_SECRET =
  'expected { secret: NAME }, with the name of a secret in Secrets Manager. This file holds no secret in plain text';

const byId = z.record(z.string(), z.unknown(), 'expected ids, each with its fields').nullish();
const sectionsSchema = z.strictObject(
  {
    settings: z.looseObject({}).nullish(),
    destinations: byId,
    sources: byId,
    inhibitions: byId,
    tests: z.array(z.unknown()).nullish(),
  },
  'expected settings, destinations, sources, inhibitions or tests',
);

const check = <T>(schema: z.ZodType<T>, input: unknown): T =>
  parse(schema, input, 'invalid_input', 'configuration');

function refuse(path: Path, text: string): never {
  throw new FieldsError('invalid_input', 'configuration', [{ path, text }]);
}

/** Reads and validates a configuration file's text. It throws an error that names each mistake by its line in `name`. */
export function parseConfig(text: string, name: string): Config {
  const file = readYaml(text, name);
  const mistakes = new Mistakes(file, name);
  const value = isMapping(file.value)
    ? Object.fromEntries(Object.entries(file.value).filter(([key]) => !EXTENSION.test(key)))
    : file.value;
  checkTexts(value, [], mistakes);
  const sections = mistakes.attempt([], () => check(sectionsSchema, typed(value, configJsonSchema()))) ?? {};
  mistakes.throwAny();

  const each = <T>(
    section: 'destinations' | 'sources' | 'inhibitions',
    read: (id: string, fields: Record<string, unknown>) => T,
  ): T[] =>
    Object.entries(sections[section] ?? {}).flatMap(
      ([id, given]) =>
        mistakes.attempt([section, id], () => {
          const fields = check(
            z.looseObject({ id: z.never('is not given, since the key is the id').optional() }),
            given,
          );
          return read(check(destinationIdSchema, id), fields);
        }) ?? [],
    );
  const settings: DeliverySettings = sections.settings ?? {};
  mistakes.attempt(['settings'], () => parseSettings(settings));
  const config = {
    settings,
    destinations: each('destinations', destinationOf),
    sources: each('sources', sourceOf),
    inhibitions: each('inhibitions', (id, fields) => check(inhibitionSchema, { ...fields, id })),
    tests: (sections.tests ?? []).flatMap(
      (test, index) => mistakes.attempt(['tests', index], () => check(testSchema, test)) ?? [],
    ),
    where: (path: Path) => mistakes.where(path),
  };
  if (config.inhibitions.length > MAX_INHIBITIONS)
    mistakes.add(['inhibitions'], `there can be ${MAX_INHIBITIONS} at most`);
  mistakes.throwAny();
  checkNames(config, mistakes);
  mistakes.throwAny();
  return config;
}

/** One for each rule that can never be reached. */
export function warningsOf({ destinations, where }: Config): string[] {
  return destinations.flatMap(({ definition }: DestinationRecord) =>
    unreachableRules(rulesOf(definition)).map((warning) => {
      const [rule = ''] = warning.split(' ');
      return `${where(['destinations', definition.id, ...rule.split('.')])}: in ${definition.id}, ${warning}`;
    }),
  );
}

/** An empty value is not taken for one that is left out, since a `match` without it would take more. */
function checkTexts(value: YamlValue, path: Path, mistakes: Mistakes): void {
  if (value === null) {
    if (path.length > 1)
      mistakes.add(path, 'has no value. Put quotes around null, or around one that starts with #');
  } else if (typeof value !== 'string')
    for (const [key, inner] of Object.entries(value)) checkTexts(inner, [...path, key], mistakes);
  else if (holdsSecret(value))
    mistakes.add(path, 'holds a password or a private key, and this file holds no secret in plain text');
}

/** For the fields that may be plain text: a key beside a certificate, or a password in a URL. */
function holdsSecret(text: string): boolean {
  return text.includes('PRIVATE KEY-----') || (URL.canParse(text) && new URL(text).password !== '');
}

function secretAt(path: Path, value: unknown): NonNullable<DeclaredSource['token']> {
  if (!isMapping(value) || !('secret' in value)) refuse(path, EXPECTED_SECRET);
  try {
    const { secret, jsonField } = check(secretSchema, value);
    return { secretId: secret, jsonField };
  } catch (error) {
    const problems = (error as FieldsError).problems.map((one) => ({ ...one, path: [...path, ...one.path] }));
    throw new FieldsError('invalid_input', 'configuration', problems);
  }
}

function destinationOf(id: string, fields: Record<string, unknown>): DestinationRecord {
  const { definition, references } = declaredDestination(id, fields, { secretAt });
  return { definition: { ...definition, service: definition.service.trim().toLowerCase() }, references };
}

function sourceOf(id: string, { token, ...fields }: Record<string, unknown>): DeclaredSource {
  const definition = check(givenSourceSchema, { ...fields, id });
  const { format } = definition;
  if (format === 'cloudwatch' && token !== undefined) refuse(['token'], 'does not apply to cloudwatch');
  const hasNone = token === undefined && (format === 'cloudwatch' || format === 'heartbeat');
  return { definition, token: hasNone ? undefined : secretAt(['token'], token) };
}
