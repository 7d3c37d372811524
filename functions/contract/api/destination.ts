import * as z from 'zod';
import { caseless } from './job.js';
import { storedNotifyFields } from './notify.js';
import { ownershipSchema } from './ownership.js';
import { SEVERITIES, type Severity } from './severity.js';

export const destinationIdSchema = z
  .string()
  .regex(/^\w[\w.:@-]{0,127}$/, 'expected 1 to 128 letters, digits or _ . : @ -, not starting with a mark');

const rateSchema = z.strictObject({
  count: z.int().min(1).max(100_000),
  perSeconds: z.number().min(0.1).max(86_400),
});

export type Rate = z.output<typeof rateSchema>;

export const severitySchema = caseless(z.enum(SEVERITIES)) as z.ZodType<Severity, Severity>;

/** The fields that every service shares, none of them secret. */
export const commonFields = {
  id: destinationIdSchema,
  name: z.string().max(200).optional(),
  /** Takes only this team's jobs. */
  teamId: z.string().min(1).max(256).optional(),
  /** Also gets a firing that is parked or late, and the rest of its event through the resolve. */
  fallbackId: destinationIdSchema.optional(),
  fallbackAfterSeconds: z.int().min(0).max(86_400).optional(),
  /** The lowest severity of a firing that goes to the fallback. By default, any. */
  fallbackFrom: severitySchema.optional(),
  /** The most requests that it takes in a period. By default a vendor's documented rate, on that vendor's hosts. */
  rateLimit: rateSchema.optional(),
  ...storedNotifyFields,
};

/** Where in Secrets Manager the value of a destination's field is. `key` names a header or query parameter. */
const secretReference = z.object({
  field: z.string(),
  key: z.string().optional(),
  secretId: z.string(),
  jsonField: z.string().optional(),
});

const versionSchema = z.object({
  definition: z.looseObject({ ...commonFields, service: z.string() }),
  /** Present on a destination that is declared in CDK. */
  references: z.array(secretReference).optional(),
});

/** A destination as it is stored, and as CDK declares it. Its service's own fields are checked where it is used. */
export const destinationRecordSchema = versionSchema.extend({
  /** What it was before the edits that moved it, the latest first. Incidents may still be open there. */
  former: z.array(versionSchema.extend({ replacedAt: z.number() })).optional(),
  ...ownershipSchema.shape,
  /** Set when it is created, so that it is not taken for an earlier destination with its id. */
  generation: z.string().optional(),
  /** When it was last saved, if by a release that says so. */
  savedAt: z.number().optional(),
  /** The signing secret before the latest rotation, and when it stops being used. */
  retiring: z.object({ secret: z.string(), until: z.number() }).optional(),
});

export type SecretReference = z.output<typeof secretReference>;
export type DestinationVersion = z.output<typeof versionSchema>;
export type DestinationRecord = z.output<typeof destinationRecordSchema>;

/** The definition with a value in the place of each reference. */
export function withSecrets(record: DestinationVersion, values: readonly unknown[]): Record<string, unknown> {
  const definition: Record<string, unknown> = { ...record.definition };
  record.references?.forEach(({ field, key }, index) => {
    definition[field] =
      key === undefined ? values[index] : { ...(definition[field] as object), [key]: values[index] };
  });
  return definition;
}
