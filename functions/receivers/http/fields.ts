import { createPrivateKey, X509Certificate } from 'node:crypto';
import * as z from 'zod';
import { commonFields } from '../../contract/api/destination.js';
import { BROKEN_PASSWORD, hasBrokenPassword } from '../../util/url.js';

/** Headers that frame the request, or that alertpost sets itself. */
const RESERVED_HEADER =
  /^(content-length|transfer-encoding|connection|upgrade|expect|idempotency-key|webhook-(id|timestamp|signature))$/i;

/** Takes a URL as it is pasted: with space, quotes or angle brackets around it. */
export const urlField = z
  .string()
  .max(4096)
  .transform((text) => text.trim().replace(/^[<"'](.*)[>"']$/, '$1'))
  .refine((text) => !hasBrokenPassword(text), { error: BROKEN_PASSWORD, abort: true })
  .refine(
    (text) => /^https?:\/\/\S+$/i.test(text) && URL.canParse(text),
    'expected an http:// or https:// URL without spaces',
  );

const headerValue = z
  .string()
  .trim()
  .max(8192)
  .regex(/^[\t -~]*$/, 'expected printable ASCII on one line');

/** A credential as it is pasted: with or without the word that goes before it in the header. */
export const credentialField = headerValue
  .min(1)
  .transform((text) => text.replace(/^(Bearer|GenieKey)\s+/i, ''));

export function isReservedHeader(name: string): boolean {
  return RESERVED_HEADER.test(name);
}

const headerName = z
  .string()
  .regex(
    /^[\w!#$%&'*+.^`|~-]{1,128}$/,
    'a name holds a character that HTTP forbids, such as a space or a colon',
  )
  .refine(
    (name) => !isReservedHeader(name),
    'a name is one that alertpost sets itself, such as Content-Length',
  );

const atMost50 = [
  (record: object): boolean => Object.keys(record).length <= 50,
  'expected at most 50',
] as const;

function pemField(read: (pem: string) => unknown, expected: string): z.ZodString {
  const isReadable = (pem: string): boolean => {
    try {
      return Boolean(read(pem));
    } catch {
      return false;
    }
  };
  return z.string().trim().max(65_536).refine(isReadable, expected);
}

export const certificateField = pemField(
  (pem) => new X509Certificate(pem),
  'expected a certificate in PEM form',
);

/** The fields of a destination that is reached by HTTP. */
export const httpFields = {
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
  ca: certificateField.optional(),
  /** For mutual TLS, in PEM form, followed by any intermediate certificates. */
  clientCertificate: certificateField.optional(),
  clientKey: pemField(
    createPrivateKey,
    'expected a private key in PEM form, without a passphrase',
  ).optional(),
};

export type HttpDestination = Omit<z.output<z.ZodObject<typeof httpFields>>, 'url'>;

export const HTTP_SECRETS = {
  url: 'always',
  headers: 'always',
  queryParams: 'always',
  clientKey: 'always',
  // A PEM file may have a key beside its certificates.
  ca: 'perhaps',
  clientCertificate: 'perhaps',
} as const;

/** The schema of a service that is reached by HTTP, from all its fields. */
export function httpSchema<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape).superRefine((destination, context) => {
    const { clientCertificate, clientKey } = destination as HttpDestination;
    const refuse = (field: string, message: string): void =>
      context.addIssue({ code: 'custom', path: [field], message });
    if (context.issues.length > 0) return;
    if (clientCertificate && !clientKey) refuse('clientKey', 'is required with clientCertificate');
    if (clientKey && !clientCertificate) refuse('clientCertificate', 'is required with clientKey');
    // One that is still a reference to a secret is no text.
    if (typeof clientCertificate !== 'string' || typeof clientKey !== 'string') return;
    if (!new X509Certificate(clientCertificate).checkPrivateKey(createPrivateKey(clientKey)))
      refuse('clientKey', 'is not the key of clientCertificate');
  });
}
