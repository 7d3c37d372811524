import type { JsonSchema } from './schema.js';
import { isMapping, type YamlValue } from './yaml.js';

const NUMBER = /^[-+]?(\d+(_\d+)*(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i;
const TRUE = /^(true|yes|on)$/i;
const FALSE = /^(false|no|off)$/i;

/** Makes a text a number or a boolean where the schema takes one and no text. So quotes change nothing. */
export function typed(value: YamlValue, root: JsonSchema): unknown {
  const choicesOf = (schema: unknown): JsonSchema[] => {
    if (!isMapping(schema)) return [];
    const { $ref, anyOf = [], oneOf = [], allOf = [] } = schema as JsonSchema;
    const named = $ref && (root.definitions as Record<string, unknown>)[$ref.replace('#/definitions/', '')];
    return [schema as JsonSchema, ...[named, ...anyOf, ...oneOf, ...allOf].flatMap(choicesOf)];
  };
  const convert = (given: YamlValue, schemas: unknown[]): unknown => {
    const choices = [...new Set(schemas.flatMap(choicesOf))];
    if (given === null) return given;
    if (Array.isArray(given))
      return given.map((item) =>
        convert(
          item,
          choices.map(({ items }) => items),
        ),
      );
    if (isMapping(given))
      return Object.fromEntries(
        Object.entries(given).map(([key, inner]) => [
          key,
          convert(
            inner,
            choices.map(({ properties, additionalProperties }) => properties?.[key] ?? additionalProperties),
          ),
        ]),
      );
    const takes = (...types: string[]): boolean =>
      choices.some(({ type = [] }) => [type].flat().some((one) => types.includes(one)));
    if (takes('string')) return given;
    if (takes('number', 'integer') && NUMBER.test(given)) return Number(given.replaceAll('_', ''));
    return takes('boolean') && (TRUE.test(given) || FALSE.test(given)) ? TRUE.test(given) : given;
  };
  return convert(value, [root]);
}
