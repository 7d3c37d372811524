import { CustomResource, Lazy, Stack } from 'aws-cdk-lib';
import type { IGrantable } from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import { Construct } from 'constructs';
import {
  type DestinationRecord,
  destinationRecordSchema,
  type SecretReference,
} from '../../functions/contract/destination.js';
import { AlertpostError } from '../../functions/contract/errors.js';
import { parse } from '../../functions/contract/parse.js';
import { rulesSchema } from '../../functions/contract/route.js';
import { type DeclaredSource, givenSourceSchema } from '../../functions/contract/source.js';
import { receiverOf } from '../../functions/receivers/destination.js';
import type { DestinationProps } from './destination-props.js';
import { EXPECTED_SECRET, referTo, type SecretField } from './secret-field.js';

const PLAIN_HEADER = /^(content-type|accept|user-agent)$/i;

/** One custom resource for all of a stack's destinations and sources, so that they can name each other in any order. */
export class Declarations extends Construct {
  readonly #records: DestinationRecord[] = [];
  readonly #sources: DeclaredSource[] = [];
  readonly #reader: IGrantable;

  constructor(scope: Construct, id: string, provision: IFunction, reader: IGrantable) {
    super(scope, id);
    this.#reader = reader;
    const json = Lazy.uncachedString({ produce: () => Stack.of(this).toJsonString(this.#records) });
    const sources = Lazy.uncachedString({
      produce: () => (this.#sources.length > 0 ? Stack.of(this).toJsonString(this.#sources) : undefined),
    });
    new CustomResource(this, 'Resource', {
      resourceType: 'Custom::AlertpostDestinations',
      serviceToken: provision.functionArn,
      properties: { Destinations: json, Sources: sources },
    });
  }

  addSource(source: { definition: Record<string, unknown>; token?: DeclaredSource['token'] }): void {
    const { id } = source.definition;
    if (this.#sources.some(({ definition }) => definition.id === id))
      throw new AlertpostError('invalid_input', `Invalid source "${id}": it is declared twice`);
    this.#sources.push({
      ...source,
      definition: parse(givenSourceSchema, source.definition, 'invalid_input', `source "${id}"`),
    });
  }

  addDestination(id: string, props: DestinationProps): void {
    const refuse = (problem: string): never => {
      throw new AlertpostError('invalid_destination', `Invalid destination "${id}": ${problem}`);
    };
    if (this.#records.some(({ definition }) => definition.id === id)) refuse('it is declared twice');
    if (props.fallbackId === id) refuse('fallbackId: a destination cannot be its own fallback');

    const { schema, secrets } = receiverOf(props, `destination "${id}"`);
    const references: SecretReference[] = [];
    const refer = (value: SecretField | string, field: string, key?: string): void => {
      const where =
        referTo(this, value, this.#reader) ??
        refuse(`${key ? `${field}.${key}` : field}: ${EXPECTED_SECRET}`);
      references.push({ field, key, ...where });
    };
    const definition: Record<string, unknown> = { id };
    for (const [field, value] of Object.entries(props)) {
      if (value === undefined) continue;
      if (!(field in schema.shape)) refuse(`${field}: is no field of a ${props.service} destination`);
      if (field === 'topicArn')
        definition[field] = this.#publishTo(value) ?? refuse('topicArn: expected an ITopic');
      else if (!secrets[field] || (secrets[field] === 'perhaps' && typeof value === 'string'))
        definition[field] = value;
      else if (field !== 'headers' && field !== 'queryParams') refer(value, field);
      else {
        const plain: Record<string, string> = {};
        definition[field] = plain;
        for (const [key, inner] of Object.entries<SecretField | string>(value)) {
          if (typeof inner === 'string' && field === 'headers' && PLAIN_HEADER.test(key)) plain[key] = inner;
          else refer(inner, field, key);
        }
      }
    }
    // `deliver` follows a route's rules as they are stored.
    if (props.rules)
      definition.rules = parse(rulesSchema, props.rules, 'invalid_destination', `destination "${id}": rules`);
    this.#records.push(
      parse(
        destinationRecordSchema,
        { definition, references },
        'invalid_destination',
        `destination "${id}"`,
      ),
    );
  }

  #publishTo(topic: Partial<ITopic>): string | undefined {
    topic.grantPublish?.(this.#reader);
    return topic.topicArn;
  }
}
