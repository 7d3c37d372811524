import { unescape as percentDecode } from 'node:querystring';
import { clean } from '../text/clean.js';
import { escapeHtml } from '../text/markup.js';

export type Escape = (text: string) => string;

/** JSON that is sent under another type, or inside a form's field. A lone `{` may be a placeholder's, or prose. */
const STARTS_AS_JSON = /^\s*(\{\s*|\[[\s\d,[{]*)"/;

const json: Escape = (text) => JSON.stringify(text).slice(1, -1);
const form: Escape = (text) => encodeURIComponent(text.toWellFormed());
// XML has no way at all to write most control characters.
const xml: Escape = (text) => escapeHtml(clean(text)).replaceAll('"', '&quot;').replaceAll("'", '&#39;');

/** For where a template expects a number, a boolean or null. */
export const jsonValue: Escape = (text) =>
  /^(-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?|true|false|null)$/.test(text)
    ? text
    : JSON.stringify(text || null);

export function mediaType(contentType: string): string {
  return contentType.split(';')[0]?.trim().toLowerCase() ?? '';
}

/** How to escape a value that follows `before`, the template's own text since the start of its field or part. */
export function escapeFor(contentType: string, before: string): Escape {
  const type = mediaType(contentType);
  if (type.endsWith('x-www-form-urlencoded')) {
    const field = before.slice(before.lastIndexOf('&') + 1);
    const value = percentDecode(
      field.slice(field.indexOf('=') + 1, field.indexOf('=') + 100).replaceAll('+', ' '),
    );
    return field.includes('=') && STARTS_AS_JSON.test(value) ? (text) => form(json(text)) : form;
  }
  // YAML's double quotes, and the strings of JavaScript and GraphQL, take JSON's escapes.
  if (
    /json|ya?ml|toml|javascript|graphql/.test(type) ||
    (!type.endsWith('csv') && STARTS_AS_JSON.test(before))
  )
    return json;
  if (/xml|html/.test(type)) return xml;
  if (type.endsWith('csv')) return (text) => text.replaceAll('"', '""');
  if (type.startsWith('multipart/')) {
    const delimiter = `--${/boundary="?([^";]+)/i.exec(contentType)?.[1]?.trim()}`;
    const part = before.slice(Math.max(0, before.lastIndexOf(delimiter)));
    const inner = STARTS_AS_JSON.test(part.split(/\r?\n\r?\n/, 2)[1] ?? '') ? json : String;
    return (text) => inner(text).replaceAll(delimiter, () => delimiter.replace(/.$/, '\u200b$&'));
  }
  return String;
}
