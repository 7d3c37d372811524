export interface FitOptions {
  /** Applied after the cut, so that an escape sequence is never split. */
  encode?: (text: string) => string;
  /** The size of encoded text. By default UTF-16 units, which are never fewer than characters. */
  measure?: (text: string) => number;
  /** What follows the part that is kept. */
  marker?: (kept: string) => string;
}

let segmenter: Intl.Segmenter | undefined;

/** Encodes `text`, cut between whole characters and entities and visibly marked if it exceeds `limit`. */
export function fit(text: string, limit: number, options: FitOptions = {}): string {
  const { encode = (plain) => plain, measure = (encoded) => encoded.length, marker = () => '…' } = options;
  if (text.length <= limit) {
    const whole = encode(text);
    if (measure(whole) <= limit) return whole;
  }
  const cutAt = (end: number): string => {
    const kept = text.slice(0, boundaryBefore(text, end));
    return encode(kept + marker(kept));
  };
  let low = 0;
  let high = Math.min(text.length, limit);
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (measure(cutAt(middle)) <= limit) low = middle;
    else high = middle - 1;
  }
  return cutAt(low);
}

function boundaryBefore(text: string, end: number): number {
  const ampersand = text.lastIndexOf('&', end);
  const entity = ampersand < 0 ? null : /^&#?\w{1,8};/.exec(text.slice(ampersand, ampersand + 11));
  if (entity && ampersand + entity[0].length > end) return ampersand;
  segmenter ??= new Intl.Segmenter();
  return segmenter.segment(text.slice(0, end + 2)).containing(end)?.index ?? end;
}

/** The bytes that a value takes as JSON. */
export function jsonBytes(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}

/** Those that fit into this many bytes of JSON, in order. One that does not leaves the room to the next. */
export function fitting<T>(values: readonly T[], maxBytes: number): T[] {
  let room = maxBytes;
  return values.filter((value) => {
    const bytes = jsonBytes(value);
    if (bytes > room) return false;
    room -= bytes;
    return true;
  });
}

/**
 * JSON in ASCII alone. SQS refuses some characters that `JSON.stringify` leaves as they are.
 * It at most triples the bytes, so that the largest job still fits a message.
 */
export function asciiJson(value: unknown): string {
  return JSON.stringify(value).replace(/[\u0080-\uffff]/g, unicodeEscape);
}

export function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Such as `4,930`. */
export function numeral(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ',');
}

export function oneLine(text: string): string {
  return text.replace(/[\s\p{Cc}]+/gu, ' ').trim();
}

/** Records and operator events are small, while an id may be of any length. */
export function shownId(id: string): string {
  return fit(id, 512);
}

/** A title or a group, as `history` keeps it. */
export function shortened(text: string): string {
  return fit(text, 100);
}
