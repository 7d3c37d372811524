import * as z from 'zod';
import { holdsMoreThan } from './limited.js';

const MAX_TEXTS = 40_000;

/** Only templates read these, so a wrong one is left out and costs no page. */
const ifValid = <T>(schema: z.ZodType<T>): z.ZodOptional<z.ZodType<T | undefined>> =>
  schema.optional().catch(undefined).optional();

/** The same for many texts. It looks first, since a schema is slow to find fault with each of them. */
function ifTexts<T>(schema: z.ZodType<T>): z.ZodOptional<z.ZodType<T | undefined>> {
  const areTexts = (all: unknown): boolean =>
    typeof all === 'object' &&
    !holdsMoreThan(all, MAX_TEXTS) &&
    Object.values(all ?? {}).every((one) => typeof one === 'string');
  return z.preprocess((all) => (areTexts(all) ? all : undefined), ifValid(schema)).optional();
}

const text = ifValid(z.string());
const number = ifValid(z.number());

export const textsIfValid = ifTexts(z.record(z.string(), z.string()));

/** The fields of HyperDX's message that its templates use, beyond those of ours. */
export const templateFields = {
  alertId: text,
  teamId: text,
  groupKey: text,
  sourceQuery: text,
  note: text,
  status: text,
  alertType: text,
  comparator: text,
  threshold: number,
  thresholdMax: number,
  value: number,
  groupValues: textsIfValid,
  tags: ifTexts(z.array(z.string())),
};

/** A MongoDB id: text, an `ObjectId`, or `{ $oid }` as `mongoexport` writes it. */
export const objectIdSchema = z.preprocess((value) => {
  const id = value as { $oid?: unknown; toHexString?: unknown } | null | undefined;
  return typeof id?.toHexString === 'function' ? id.toHexString() : (id?.$oid ?? id);
}, z.string().min(1, 'must not be empty').max(256));

/** Of the webhook that HyperDX's jobs carry whole, all but its ids is dropped. */
export const populatedChannelSchema = ifValid(
  z.object({
    type: z.literal('webhook'),
    channel: z.object({ _id: objectIdSchema, team: ifValid(objectIdSchema) }),
  }),
);
