import { type Stack, Token } from 'aws-cdk-lib';
import type { ISecret } from 'aws-cdk-lib/aws-secretsmanager';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import {
  type DestinationRecord,
  destinationRecordSchema,
  type SecretReference,
} from '../../functions/contract/api/destination.js';
import { AlertpostError, describeError } from '../../functions/contract/api/errors.js';
import { notifyOptionsSchema } from '../../functions/contract/api/notify.js';
import { parse } from '../../functions/contract/api/parse.js';
import { rulesSchema } from '../../functions/contract/api/route.js';
import { parseDeclared, receiverOf } from '../../functions/receivers/destination.js';
import { templateOf } from '../../functions/receivers/template/body.js';
import { checkTemplate, checkText } from '../../functions/receivers/template/render.js';
import { TEMPLATE_FIELDS } from '../../functions/receivers/template/wording.js';
import type { DestinationProps } from './destination-props.js';
import { EXPECTED_SECRET, secretIn } from './secret-field.js';

const PLAIN_HEADER = /^(content-type|accept|user-agent)$/i;

/** Checks a destination's props. It gives what `provision` is to store, and what `deliver` must then reach. */
export function toRecord(
  id: string,
  props: DestinationProps,
  stack: Stack,
): { record: DestinationRecord; secrets: ISecret[]; topic?: ITopic } {
  const what = `destination "${id}"`;
  const refuse = (problem: string): never => {
    throw new AlertpostError('invalid_destination', `Invalid ${what}: ${problem}`);
  };
  if (props.fallbackId === id) refuse('fallbackId: a destination cannot be its own fallback');
  const { schema, secrets: secrecy } = receiverOf(props, what);
  const references: SecretReference[] = [];
  const secrets: ISecret[] = [];
  const refer = (value: unknown, field: string, key?: string): void => {
    const { secret, reference } =
      secretIn(value, stack) ?? refuse(`${key ? `${field}.${key}` : field}: ${EXPECTED_SECRET}`);
    references.push({ field, key, ...reference });
    secrets.push(secret);
  };
  const definition: Record<string, unknown> = { id };
  for (const [field, value] of Object.entries(props)) {
    if (value === undefined) continue;
    if (!(field in schema.shape)) refuse(`${field}: is no field of a ${props.service} destination`);
    if (field === 'topicArn') {
      definition[field] = (value as Partial<ITopic>).topicArn ?? refuse('topicArn: expected an ITopic');
    } else if (field === 'rules') {
      // `deliver` follows a route's rules as they are stored.
      definition[field] = parse(rulesSchema, value, 'invalid_destination', `${what}: rules`);
    } else if (!secrecy[field] || (secrecy[field] === 'perhaps' && typeof value === 'string'))
      definition[field] = value;
    else if (field !== 'headers' && field !== 'queryParams') refer(value, field);
    else {
      const plain: Record<string, string> = {};
      definition[field] = plain;
      for (const [key, inner] of Object.entries(value)) {
        if (typeof inner === 'string' && field === 'headers' && PLAIN_HEADER.test(key)) plain[key] = inner;
        else refer(inner, field, key);
      }
    }
  }
  const record = parse(destinationRecordSchema, { definition, references }, 'invalid_destination', what);
  // `provision` checks again, when these have their values.
  const late = Object.keys(definition).filter((field) => [definition[field]].flat().some(Token.isUnresolved));
  const destination = parseDeclared(record, late, what);
  parse(notifyOptionsSchema, destination, 'invalid_destination', what);
  const tryTemplate = (field: string, check: (source: string) => void): void => {
    const source = definition[field];
    try {
      if (typeof source === 'string' && !late.includes(field)) check(source);
    } catch (error) {
      refuse(`${field}: ${describeError(error)}`);
    }
  };
  if ('body' in destination) tryTemplate('body', () => checkTemplate(templateOf(destination)));
  for (const field of TEMPLATE_FIELDS) tryTemplate(field, checkText);
  return { record, secrets, topic: props.topicArn };
}
