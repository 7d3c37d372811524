import { LRUCache } from 'lru-cache';
import { checkExpression, fitsExpression } from '../../util/expression.js';
import { fit, oneLine } from '../../util/text.js';
import { AlertpostError, describeError } from './errors.js';

const MAX_CHARACTERS = 1024;

export const OPERATORS = ['=', '!=', '=~', '!~'] as const;

/** One condition on a label, such as `team=~"db|infra"`. */
export interface Matcher {
  name: string;
  operator: (typeof OPERATORS)[number];
  value: string;
}

const PLAIN_NAME = /^[^\s{}!=~,\\"'`]+$/;
/** Up to a comma outside quotes. */
const ITEM = /((?:"(?:\\.|[^"\\])*"?|\\[^,]?|[^",\\])*)(?:,|$)/gs;
const SIDES = /^("(?:\\.|[^"\\])+"|[^"!=]+?)\s*(=~|=|!=|!~)(.*)$/s;
const QUOTED = /^"((?:\\.|[^"\\])*)"$/s;
const UNQUOTED = /^((?:\\.|[^"\\])*\\?)$/s;

const parsed = new LRUCache<string, Matcher[]>({ max: 5000, memoMethod: read });

/** Reads what Alertmanager does: one matcher or several, with commas between them, and optional braces and quotes. */
export function parseMatchers(text: string): Matcher[] {
  return [...parsed.memo(text)];
}

/** As `parseMatchers` reads it. */
export function writeMatcher({ name, operator, value }: Matcher): string {
  return `${PLAIN_NAME.test(name) ? name : quoted(name)}${operator}${quoted(value)}`;
}

function read(text: string): Matcher[] {
  if (text.length > MAX_CHARACTERS)
    throw refusal(text, `is too long: it has ${text.length} characters, and the limit is ${MAX_CHARACTERS}`);
  const items = [...withoutBraces(text.trim()).matchAll(ITEM)].map(([, item = '']) => item.trim());
  return items.filter(Boolean).map(readOne);
}

/** The brace that ends `code=~5\d{2}` is the value's own. */
function withoutBraces(text: string): string {
  return text.lastIndexOf('{') > 0 && !text.startsWith('{') ? text : text.replace(/^\{|\}$/g, '');
}

function readOne(item: string): Matcher {
  const [, left = '', operator, right = ''] = SIDES.exec(item) ?? [];
  const name = PLAIN_NAME.test(left) ? left : QUOTED.exec(left)?.[1];
  if (name === undefined)
    throw refusal(item, `needs a label's name, then =, !=, =~ or !~, then a value, as in env!="dev"`);
  const value = (QUOTED.exec(right.trim()) ?? UNQUOTED.exec(right.trim()))?.[1];
  if (value === undefined)
    throw refusal(
      item,
      'has a quote out of place. Put commas between matchers, and \\" for a quote in a value',
    );
  const matcher = {
    name: unescaped(name),
    operator: operator as Matcher['operator'],
    value: unescaped(value),
  };
  try {
    if (matcher.operator.endsWith('~')) checkExpression(matcher.value);
  } catch (error) {
    const reason = describeError(error).replace(/^.*?error parsing regexp: /, '');
    throw refusal(item, `needs a regular expression that RE2 can run: ${fit(reason, 100)}`);
  }
  return matcher;
}

/** Any other backslash stands for itself, so that `\d` needs no second one. */
function unescaped(text: string): string {
  return text.replace(/\\([\\"n])/g, (_, character: string) => (character === 'n' ? '\n' : character));
}

function quoted(text: string): string {
  return `"${text.replace(/[\\"]/g, '\\$&').replaceAll('\n', '\\n')}"`;
}

function refusal(text: string, problem: string): AlertpostError {
  return new AlertpostError('invalid_input', `The matcher ${oneLine(fit(text, 80))} ${problem}`);
}

/** A missing label is the empty text. One that is too long for an expression fits neither way, so no mute holds it. */
export function fitsMatcher({ operator, value }: Matcher, text = ''): boolean {
  const isAlike = operator.endsWith('~') ? fitsExpression(value, text) : value === text;
  return isAlike === operator.startsWith('=');
}
