import { createReadStream } from 'node:fs';
import { type ParseError, parse } from 'jsonc-parser';
import { AlertpostError, describeError } from '../../functions/contract/api/errors.js';

const MAX_INPUT_BYTES = 100 * 1024 * 1024;

// The parser's own message quotes the text, which may hold a secret.
const NOT_JSON = 'not valid JSON; look for a comment, a trailing comma, or a missing quote or bracket';

const READ_ERRORS: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'permission denied',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'it is not UTF-8 text; save it as UTF-8',
};

export function invalidInput(message: string): AlertpostError {
  return new AlertpostError('invalid_input', message);
}

export function sourceName(path: string): string {
  return path === '-' ? 'standard input' : path;
}

/** Reads a file, or standard input for `-`. `shownAs` stands for a path that may be a secret typed by mistake. */
export async function readText(path: string, shownAs: string = sourceName(path)): Promise<string> {
  try {
    const chunks: Buffer[] = [];
    let bytes = 0;
    for await (const chunk of path === '-' ? process.stdin : createReadStream(path)) {
      bytes += chunk.length;
      if (bytes > MAX_INPUT_BYTES) throw new Error('it is larger than 100 MB; split it');
      chunks.push(chunk);
    }
    return new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks));
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw invalidInput(
      `Cannot read ${shownAs}: ${code ? (READ_ERRORS[code] ?? code) : describeError(error)}`,
    );
  }
}

/** The values in a JSON or JSON Lines file, each with the words that say where it is. */
export async function readValues(path: string): Promise<{ value: unknown; where: string }[]> {
  const source = sourceName(path);
  const text = await readText(path);
  const lines = text
    .split(/\r\n?|\n/)
    .flatMap((line, index) => (line.trim() ? [{ line: line.trim(), number: index + 1 }] : []));
  const [first, second] = lines;
  if (!first) throw invalidInput(`${source} is empty`);
  const isLines =
    !first.line.startsWith('[') && (!second || first.line.endsWith('}') || second.line.startsWith('{'));
  try {
    // One document may look like lines, so it has the first try.
    const value: unknown = JSON.parse(text);
    if (Array.isArray(value))
      return value.map((item, index) => ({ value: item, where: `${source}, item ${index + 1}` }));
    return [{ value, where: second ? source : `${source}, line ${first.number}` }];
  } catch {
    if (!isLines) throw invalidInput(`${source}, line ${firstBadLine(text)}: ${NOT_JSON}`);
  }
  return lines.map(({ line, number }) => {
    const where = `${source}, line ${number}`;
    try {
      return { value: JSON.parse(line), where };
    } catch {
      throw invalidInput(`${where}: ${NOT_JSON}`);
    }
  });
}

/** `JSON.parse` gives no position for some mistakes. */
function firstBadLine(text: string): number {
  const errors: ParseError[] = [];
  parse(text.trimEnd(), errors, { disallowComments: true });
  return text.slice(0, errors[0]?.offset).split(/\r\n?|\n/).length;
}

/** The one object in a JSON file. */
export async function readObject(path: string): Promise<Record<string, unknown>> {
  const [first, second] = await readValues(path);
  if (second || typeof first?.value !== 'object' || first.value === null)
    throw invalidInput(`${sourceName(path)} must hold one JSON object`);
  return first.value as Record<string, unknown>;
}

export function readVariable(name: string, shownAs: string): string {
  const value = process.env[name];
  if (value) return value;
  // What is not a variable's name may be the secret itself, and so may a long run of capitals.
  throw invalidInput(
    /^[A-Z_][A-Z\d_]*$/.test(name) && !/[A-Z\d]{20}/.test(name)
      ? `The variable ${name} is not set`
      : `${shownAs} takes the name of a variable that is set`,
  );
}

/** Splits NAME=VALUE. */
export function splitPair(pair: string, flag: string): [name: string, value: string] {
  const [, name, value] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
  if (name === undefined || value === undefined)
    throw invalidInput(`${flag} takes two parts with = between them`);
  return [name, value];
}

export function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw invalidInput('--port: expected 0 to 65535');
  return Number(text);
}

export function repeatable(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };
const DURATION_PART =
  /(\d+(?:\.\d+)?) ?(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?)(?![a-z]) ?/g;

/** The seconds in a text such as `90s`, `2h`, `1d12h` or `30 minutes`. */
export function parseDuration(text: string, flag: string): number {
  let seconds = 0;
  const rest = text
    .trim()
    .toLowerCase()
    .replace(DURATION_PART, (_, count: string, unit: string) => {
      seconds += Number(count) * (UNIT_SECONDS[unit.charAt(0)] ?? 0);
      return '';
    });
  if (rest !== '' || seconds === 0)
    throw invalidInput(`${flag} takes a length of time with its unit, such as 90s, 30m, 2h or 1d12h`);
  return seconds;
}
