import { unescape as percentDecode } from 'node:querystring';
import { fit, oneLine } from '../contract/text.js';
import { parseJsonAnswer } from './classify.js';
import type { Answer } from './service.js';

const MASK = '[redacted]';
const REASON_CHARACTERS = 160;
/** A word that shares this many characters in a row with a secret is taken for a part of it. */
const SHARED_RUN = 8;
/** Every other field of a destination is secret, so a new service's are too. */
const PUBLIC_FIELDS = new Set([
  'id',
  'service',
  'name',
  'teamId',
  'fallbackId',
  'fallbackAfterSeconds',
  'fallbackFrom',
  'rateLimit',
  'digest',
]);

/** A destination without its secrets. Of its URL the origin is left, and of headers and parameters the names. */
export function redactDestination(definition: Record<string, unknown>): Record<string, unknown> {
  const redact = (field: string, value: unknown): unknown => {
    if (PUBLIC_FIELDS.has(field)) return value;
    if (field === 'url' && URL.canParse(String(value))) return `${new URL(String(value)).origin}/${MASK}`;
    return typeof value === 'object'
      ? Object.fromEntries(Object.keys(value ?? {}).map((name) => [name, MASK]))
      : MASK;
  };
  return Object.fromEntries(
    Object.entries(definition).map(([field, value]) => [field, redact(field, value)]),
  );
}

/** The receiver's own short reason for a failure, with anything that it echoed of the destination masked. */
export function reasonOf(answer: Answer, destination: Record<string, unknown>): string | undefined {
  const secrets = secretsOf(destination);
  // Cut loosely first, to bound the work. The last cut comes after masking.
  let text = oneLine(reasonText(answer)).slice(0, 8 * REASON_CHARACTERS);
  const haystack = secrets.join('\n').toLowerCase();
  text = text.replace(/[^\s"'`,;()[\]{}<>]+/g, (word) =>
    isSecretWord(percentDecode(word), haystack) ? MASK : word,
  );
  for (const secret of secrets.sort((a, b) => b.length - a.length)) {
    const literal = secret.replace(/[^\w\s]/g, '\\$&');
    // A short one is masked only as a whole word, or a path such as /in would eat "invalid_blocks".
    text = text.replace(
      new RegExp(secret.length < 6 ? `(?<![a-z\\d])${literal}(?![a-z\\d])` : literal, 'gi'),
      MASK,
    );
  }
  return fit(text, REASON_CHARACTERS) || undefined;
}

function reasonText(answer: Answer): string {
  const json = parseJsonAnswer(answer);
  if (json === undefined) return answer.body.trimStart().startsWith('<') ? '' : answer.body;
  const texts = (value: unknown, depth: number): string[] => {
    if (typeof value === 'string') return [value];
    if (typeof value !== 'object' || value === null || depth > 3) return [];
    const { error, message, errors, detail } = value as Record<string, unknown>;
    const parts = Array.isArray(value) ? value.slice(0, 3) : [error, message, errors, detail];
    return parts.flatMap((part) => texts(part, depth + 1));
  };
  return texts(json, 0).join(': ');
}

function isSecretWord(word: string, haystack: string): boolean {
  // A token in some other encoding.
  if (word.match(/[A-Za-z\d+/=]{20,}/g)?.some((run) => /\d|[a-z][A-Z].*[a-z][A-Z].*[a-z][A-Z]/.test(run)))
    return true;
  const lower = word.toLowerCase();
  for (let at = 0; at + SHARED_RUN <= lower.length; at++)
    if (haystack.includes(lower.slice(at, at + SHARED_RUN))) return true;
  return false;
}

function secretsOf(destination: Record<string, unknown>): string[] {
  const pieces = Object.entries(destination).flatMap(([field, value]): string[] => {
    if (PUBLIC_FIELDS.has(field) || field === 'ca' || value === undefined) return [];
    // Of a template, only what could be a key: its other words are the receiver's own vocabulary.
    if (field === 'body') return String(value).match(/[\w+/=-]{16,}|\b(?=[\w-]*\d)[\w-]{6,}/g) ?? [];
    if (field !== 'url') return typeof value === 'object' ? Object.values(value ?? {}) : [String(value)];
    const { hostname, pathname, search, username, password } = new URL(String(value));
    const values = search
      .slice(1)
      .split('&')
      .map((pair) => pair.slice(pair.indexOf('=') + 1));
    const basic = username && Buffer.from(percentDecode(`${username}:${password}`)).toString('base64');
    return [hostname, ...pathname.split('/'), ...values, username, password, basic];
  });
  const spellings = pieces.flatMap((piece) => [piece, percentDecode(piece), ...piece.split(' ')]);
  return [...new Set(spellings)].filter((piece) => piece.length >= 3);
}
