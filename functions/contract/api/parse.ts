import type * as z from 'zod';
import { fit } from '../../util/text.js';
import { AlertpostError, type AlertpostErrorCode } from './errors.js';

const MAX_ISSUES_SHOWN = 5;

export type Path = readonly PropertyKey[];

export interface Problem {
  path: Path;
  text: string;
  /** The keys at `path` that do not belong there, if that is the problem. */
  unknownKeys?: readonly string[];
}

/** It keeps each bad field's path, by which the reader of a file finds its line. */
export class FieldsError extends AlertpostError {
  readonly problems: readonly Problem[];

  constructor(code: AlertpostErrorCode, what: string, problems: readonly Problem[]) {
    const texts = problems.map(({ path, text }) =>
      fit(path.length > 0 ? `${path.map(String).join('.')}: ${text}` : text, 300),
    );
    super(code, `Invalid ${what}: ${texts.join('; ')}`);
    this.problems = problems;
  }
}

/** Parses, or throws an error that names each bad field. Values are never quoted: they may be secrets. */
export function parse<T>(schema: z.ZodType<T>, input: unknown, code: AlertpostErrorCode, what: string): T {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  throw new FieldsError(code, what, result.error.issues.slice(0, MAX_ISSUES_SHOWN).map(problemOf));
}

function problemOf(issue: z.core.$ZodIssue): Problem {
  const reason = issue.code === 'invalid_key' ? (issue.issues[0] ?? issue).message : issue.message;
  const text = reason
    .replace(/^Invalid input: expected \w+, received undefined$/, 'is required')
    .replace(/^Invalid (input|option): /, '');
  return {
    // A bad key may be a whole header line, secret and all.
    path: issue.code === 'invalid_key' ? issue.path.slice(0, -1) : issue.path,
    text: fit(text, 300),
    ...(issue.code === 'unrecognized_keys' && { unknownKeys: issue.keys.slice(0, MAX_ISSUES_SHOWN) }),
  };
}
