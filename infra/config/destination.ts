import * as z from 'zod';
import {
  type DestinationRecord,
  destinationRecordSchema,
  type SecretReference,
} from '../../functions/contract/api/destination.js';
import { FieldsError, type Path, parse } from '../../functions/contract/api/parse.js';
import { rulesSchema } from '../../functions/contract/api/route.js';
import { checkGiven, parseDeclared, receiverOf } from '../../functions/receivers/destination.js';
import { checkTemplates } from '../../functions/receivers/template/render.js';

const PLAIN_HEADER = /^(content-type|accept|user-agent)$/i;

/** What differs between a file and the construct's props. */
interface Reader {
  /** Throws for a value that names no secret. */
  secretAt(path: Path, value: unknown): Pick<SecretReference, 'secretId' | 'jsonField'>;
  /** Whether a value is known only at deployment. */
  isLate?(value: unknown): boolean;
}

/** Checks a declared destination, and gives what `provision` is to store: references in the place of its secrets. */
export function declaredDestination(
  id: string,
  fields: object,
  { secretAt, isLate }: Reader,
): DestinationRecord {
  const what = `destination "${id}"`;
  const check = <T>(schema: z.ZodType<T>, input: unknown): T =>
    parse(schema, input, 'invalid_destination', what);
  const refuse = (field: string, text: string): never => {
    throw new FieldsError('invalid_destination', what, [{ path: [field], text }]);
  };
  const { schema, secrets } = receiverOf(fields, what);
  const references: SecretReference[] = [];
  const given: Record<string, unknown> = { id };
  for (const [field, value] of Object.entries(fields)) {
    if (value === undefined) continue;
    if (!Object.hasOwn(schema.shape, field))
      refuse(field, `is no field of a ${(fields as { service: string }).service} destination`);
    if (field === 'fallbackId' && value === id) refuse(field, 'a destination cannot be its own fallback');
    // `deliver` follows a route's rules as they are stored.
    if (field === 'rules') Object.assign(given, check(z.object({ rules: rulesSchema }), fields));
    else if (!secrets[field] || (secrets[field] === 'perhaps' && typeof value === 'string'))
      given[field] = value;
    else if (field !== 'headers' && field !== 'queryParams')
      references.push({ field, ...secretAt([field], value) });
    else {
      if (!z.util.isPlainObject(value)) refuse(field, 'expected names, each with its secret');
      const plain: Record<string, string> = {};
      given[field] = plain;
      for (const [key, inner] of Object.entries(value)) {
        if (typeof inner === 'string' && field === 'headers' && PLAIN_HEADER.test(key)) plain[key] = inner;
        else references.push({ field, key, ...secretAt([field, key], inner) });
      }
    }
  }
  const record = { definition: check(destinationRecordSchema.shape.definition, given), references };
  // `provision` checks again, when these have their values.
  const late = Object.keys(given).filter((field) => isLate && [given[field]].flat().some(isLate));
  const templates = checkGiven(parseDeclared(record, late, what), what);
  checkTemplates(
    templates.filter(({ field }) => !late.includes(field)),
    what,
  );
  return record;
}
