import * as z from 'zod';
import { destinationIdSchema } from '../../functions/contract/api/destination.js';
import { inhibitionSchema } from '../../functions/contract/api/inhibition.js';
import { settingsSchema } from '../../functions/contract/api/settings.js';
import { givenSourceSchema } from '../../functions/contract/api/source.js';
import { findReceiver, SERVICES } from '../../functions/receivers/destination.js';
import type { Receiver } from '../../functions/receivers/receiver.js';

export type JsonSchema = z.core.JSONSchema.JSONSchema;

/** A top-level key that is passed over, as a place for anchors. */
export const EXTENSION = /^x-/;

const EXPECTED_NAME = 'expected the name or the whole ARN of a secret in Secrets Manager, not its value';
/** Slack's, PagerDuty's and ours would pass for names. */
const CREDENTIAL = /^((xox[a-z]-|apt_|whsec_).{20,}|[a-f\d]{32}|R0[A-Z\d]{30})$/;

export const secretSchema = z.strictObject({
  secret: z
    .string()
    .regex(
      /^(arn:aws[a-z-]*:secretsmanager:[a-z\d-]+:\d{12}:secret:[\w/+=.@-]+-[A-Za-z\d]{6}|[\w/+=.@-]{1,512})$/,
      EXPECTED_NAME,
    )
    .refine((name) => !CREDENTIAL.test(name), EXPECTED_NAME),
  jsonField: z.string().min(1).optional(),
});

export const testSchema = z.strictObject({
  source: destinationIdSchema.optional(),
  /** For an evaluator's job, which comes by no source. */
  to: destinationIdSchema.optional(),
  labels: z.record(z.string(), z.string()).default({}),
  teamId: z.string().optional(),
  group: z.string().optional(),
  expect: z.array(destinationIdSchema, "expected a list of destinations' ids"),
});

export type RouteTest = z.output<typeof testSchema>;

/** The file as JSON Schema: the admin API's schemas, with ids as keys, and with names in the place of secrets. */
export function configJsonSchema(): JsonSchema {
  const receivers = SERVICES.map((service) => findReceiver({ service }) as Receiver);
  const byId = (schema: z.ZodType): z.ZodType => z.record(destinationIdSchema, schema).nullable();
  const file = z.strictObject({
    settings: settingsSchema.nullable(),
    destinations: byId(z.union(receivers.map(({ schema }) => schema))),
    sources: byId(givenSourceSchema.out),
    inhibitions: byId(inhibitionSchema),
    tests: z.array(testSchema).nullable(),
  });
  const secret: JsonSchema = { $ref: '#/definitions/secret' };
  const { definitions, ...schema } = z.toJSONSchema(file.partial(), {
    target: 'draft-7',
    io: 'input',
    reused: 'ref',
    override({ zodSchema, jsonSchema }) {
      // Without the flag u, which a pattern cannot carry, an editor would refuse what is right.
      if (jsonSchema.pattern?.includes('\\p{')) delete jsonSchema.pattern;
      const { id, ...properties } = jsonSchema.properties ?? {};
      if (!id) return;
      const { secrets = {} } = receivers.find(({ schema }) => schema === zodSchema) ?? {};
      for (const [field, secrecy] of Object.entries(secrets)) {
        const given =
          secrecy === 'perhaps' || field === 'headers'
            ? { anyOf: [secret, { type: 'string' } as const] }
            : secret;
        properties[field] =
          field === 'headers' || field === 'queryParams'
            ? { type: 'object', additionalProperties: given }
            : given;
      }
      jsonSchema.properties =
        'to' in properties && !('service' in properties) ? { ...properties, token: secret } : properties;
      jsonSchema.required = jsonSchema.required?.filter((name) => name !== 'id');
    },
  });
  const { $schema: _, ...secretDefinition } = z.toJSONSchema(secretSchema);
  return {
    title: 'alertpost configuration',
    ...schema,
    patternProperties: { [EXTENSION.source]: true },
    definitions: { ...(definitions as object), secret: secretDefinition },
  };
}
