import { createHmac, randomBytes } from 'node:crypto';
import * as z from 'zod';

// https://www.standardwebhooks.com
const PREFIX = 'whsec_';
export const ROTATION_MS = 24 * 3_600_000;

const keyOf = (secret: string): Buffer => Buffer.from(secret.slice(PREFIX.length), 'base64');

function isSecret(secret: string): boolean {
  return (
    /^whsec_[A-Za-z0-9+/]+={0,2}$/.test(secret) && keyOf(secret).length >= 24 && keyOf(secret).length <= 64
  );
}

/** One secret, or two with a space between them: that is how one kept in Secrets Manager is rotated. */
export const signingSecretField = z
  .string()
  .trim()
  .refine(
    (text) => text.split(' ').length <= 2 && text.split(' ').every(isSecret),
    'expected whsec_ and the base64 of 24 to 64 bytes',
  );

export function newSigningSecret(): string {
  return PREFIX + randomBytes(32).toString('base64');
}

export function signatureHeaders(
  secrets: readonly string[],
  id: string,
  body: string,
  now: number,
): Record<string, string> {
  const timestamp = String(Math.floor(now / 1000));
  const sign = (secret: string): string =>
    `v1,${createHmac('sha256', keyOf(secret)).update(`${id}.${timestamp}.${body}`).digest('base64')}`;
  return {
    'webhook-id': id,
    'webhook-timestamp': timestamp,
    'webhook-signature': secrets.map(sign).join(' '),
  };
}
