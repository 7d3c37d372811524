import { X509Certificate } from 'node:crypto';
import * as z from 'zod';
import { commonFields } from '../contract/destination.js';

/** Headers that frame the request, or that alertpost sets itself. */
const RESERVED_HEADER =
  /^(content-length|transfer-encoding|connection|upgrade|expect|idempotency-key|webhook-(id|timestamp|signature))$/i;

/** Takes a URL as it is pasted: with space, quotes or angle brackets around it. */
export const urlField = z
  .string()
  .max(4096)
  .transform((text) => text.trim().replace(/^[<"'](.*)[>"']$/, '$1'))
  .refine(
    (text) => /^https?:\/\/\S+$/i.test(text) && URL.canParse(text),
    'expected an http:// or https:// URL without spaces',
  );

export const headerValue = z
  .string()
  .trim()
  .max(8192)
  .regex(/^[\t -~]*$/, 'expected printable ASCII on one line');

const headerName = z
  .string()
  .regex(
    /^[\w!#$%&'*+.^`|~-]{1,128}$/,
    'a name holds a character that HTTP forbids, such as a space or a colon',
  )
  .refine(
    (name) => !RESERVED_HEADER.test(name),
    'a name is one that alertpost sets itself, such as Content-Length',
  );

const atMost50 = [
  (record: object): boolean => Object.keys(record).length <= 50,
  'expected at most 50',
] as const;

function isCertificate(pem: string): boolean {
  try {
    return Boolean(new X509Certificate(pem));
  } catch {
    return false;
  }
}

/** The fields of a destination that every service takes. */
export const baseFields = {
  ...commonFields,
  url: urlField,
  headers: z
    .record(headerName, headerValue)
    .refine(...atMost50)
    .optional(),
  queryParams: z
    .record(z.string().min(1).max(256), z.string().max(4096))
    .refine(...atMost50)
    .optional(),
  /** PEM certificates to trust in place of the usual ones. */
  ca: z.string().trim().max(65_536).refine(isCertificate, 'expected a certificate in PEM form').optional(),
};

/** The fields of a destination that people read. */
export const chatFields = {
  ...baseFields,
  /** False keeps each notification in a message of its own, however long the backlog. */
  digest: z.boolean().optional(),
};
