import {
  Composer,
  type CST,
  type ErrorCode,
  isAlias,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  type ParsedNode,
  Parser,
  type Scalar,
  type YAMLMap,
} from 'yaml';
import { AlertpostError } from '../../functions/contract/api/errors.js';
import type { Path } from '../../functions/contract/api/parse.js';

const MAX_BYTES = 1_000_000;
const MAX_DEPTH = 64;
/** With each alias counted as all that it stands for. */
const MAX_VALUES = 20_000;
const MAX_CHARACTERS = 2 * MAX_BYTES;
/** More than so many values need, with their marks and indentation. */
const MAX_TOKENS = 12 * MAX_VALUES;

const TOO_DEEP = `it is nested more than ${MAX_DEPTH} deep`;
const TOO_MANY = `it has more than ${MAX_VALUES} values, with each alias counted as all that it stands for`;

// The parser's own messages quote the text, which may hold a secret.
const NOT_YAML = 'not valid YAML; look at the indentation, and for a missing quote, bracket, comma or colon';
const SYNTAX: Partial<Record<ErrorCode, string>> = {
  TAB_AS_INDENT: 'YAML is indented with spaces, not tabs',
  BAD_DQ_ESCAPE: 'a backslash in double quotes starts an escape; use single quotes',
  BAD_SCALAR_START: 'a value that starts with this character needs quotes',
  TAG_RESOLVE_FAILED: 'tags are not read; a value that starts with ! needs quotes',
};

/** Only a field's schema knows whether `0123` or `no` is text, so every scalar is. An empty one, `~` and `null` are null. */
export type YamlValue = string | null | YamlValue[] | { [key: string]: YamlValue };

export interface YamlFile {
  value: YamlValue;
  /** The line of the key or item, or of the nearest one above it that is there. */
  lineOf(path: Path): number;
}

interface Item {
  value: YamlValue;
  offset: number;
  children: Map<string, Item>;
  values: number;
  characters: number;
  depth: number;
}

type Refuse = (offset: number, problem: string) => never;

/** Reads one document, with its anchors and merge keys. An error names the file by `name`, and quotes none of it. */
export function readYaml(text: string, name: string): YamlFile {
  if (Buffer.byteLength(text) > MAX_BYTES)
    throw new AlertpostError('invalid_input', `${name} is larger than ${MAX_BYTES / 1e6} MB`);
  const lines = new LineCounter();
  lines.addNewLine(0);
  const refuse: Refuse = (offset, problem) => {
    throw new AlertpostError('invalid_input', `${name}, line ${lines.linePos(offset).line}: ${problem}`);
  };
  // The library's own check for duplicates takes quadratic time.
  const composer = new Composer({ schema: 'failsafe', uniqueKeys: false });
  const [document, second] = composer.compose(tokensOf(text.replace(/\r\n?/g, '\n'), lines, refuse), true);
  const [error] = [...(document?.errors ?? []), ...(document?.warnings ?? [])];
  if (error) refuse(error.pos[0], SYNTAX[error.code] ?? NOT_YAML);
  if (second && second.contents?.range[0] !== second.contents?.range[1])
    refuse(second.range[0], 'a second document starts here, and a file holds one');
  const root = treeOf(document?.contents ?? null, refuse);
  return {
    value: root.value,
    lineOf(path) {
      let item = root;
      for (const key of path) {
        const child = item.children.get(String(key));
        if (!child) break;
        item = child;
      }
      return lines.linePos(item.offset).line;
    },
  };
}

/** It stops at a limit, where the library would first read to the end. */
function* tokensOf(text: string, lines: LineCounter, refuse: Refuse): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  let count = 0;
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme))
      yield token.type === 'error' ? refuse(token.offset, NOT_YAML) : token;
    // The document and a scalar are on the stack too.
    if (parser.stack.length > MAX_DEPTH + 2) refuse(parser.offset, TOO_DEEP);
    if (++count > MAX_TOKENS) refuse(parser.offset, TOO_MANY);
  }
  yield* parser.end();
}

function treeOf(root: ParsedNode | null, refuse: Refuse): Item {
  const anchors = new Map<string, Item>();
  let values = 0;
  const itemOf = (node: ParsedNode | null): Item => {
    const offset = node?.range[0] ?? 0;
    const named = isAlias(node) ? anchors.get(node.source) : undefined;
    values += named?.values ?? 1;
    if (values > MAX_VALUES) refuse(offset, TOO_MANY);
    if (isAlias(node))
      return named
        ? { ...named, offset }
        : refuse(offset, 'this alias has no anchor before it; a value that starts with * needs quotes');
    let item: Item;
    if (!node || isScalar(node)) {
      const value = node && textOf(node, refuse);
      item = { value, offset, children: new Map(), values: 1, characters: value?.length ?? 0, depth: 0 };
    } else if (isSeq(node)) {
      const items = node.items.map(itemOf);
      item = collectionOf(
        items.map(({ value }) => value),
        new Map(Object.entries(items)),
        offset,
      );
    } else {
      const children = entriesOf(node, itemOf, refuse);
      const entries = [...children].map(([key, { value }]) => [key, value]);
      item = collectionOf(Object.fromEntries(entries), children, offset);
    }
    if (item.depth > MAX_DEPTH) refuse(offset, TOO_DEEP);
    if (item.characters > MAX_CHARACTERS)
      refuse(offset, `its aliases make it larger than ${MAX_CHARACTERS / 1e6} MB`);
    if (node?.anchor) anchors.set(node.anchor, item);
    return item;
  };
  return itemOf(root);
}

function textOf({ type, tag, source, range }: Scalar.Parsed, refuse: Refuse): string | null {
  if (type !== 'PLAIN') return source;
  const problem = problemWithPlain(source);
  if (problem) refuse(range[0], problem);
  return !tag && /^(|~|null)$/.test(source) ? null : source;
}

/** Text that is copied from a web page has these, and to YAML they are letters. In quotes they are meant. */
export function problemWithPlain(text: string): string | undefined {
  if (/(^|:)\u00a0|\u00a0$/.test(text)) return 'there is a no-break space here; type a plain one';
  return /(^|[=~] *)[\u2018-\u201e]/.test(text)
    ? 'there is a curly quote here; type a straight one'
    : undefined;
}

function collectionOf(value: YamlValue, children: Map<string, Item>, offset: number): Item {
  const item = { value, offset, children, values: 1, characters: 0, depth: 1 };
  for (const [key, { values, characters, depth }] of children) {
    item.values += values;
    item.characters += key.length + characters;
    item.depth = Math.max(item.depth, depth + 1);
  }
  return item;
}

/** A mapping's own keys win over merged ones, and of those the first. */
function entriesOf(
  map: YAMLMap.Parsed,
  inner: (node: ParsedNode | null) => Item,
  refuse: Refuse,
): Map<string, Item> {
  const own = new Map<string, Item>();
  const merged = new Map<string, Item>();
  for (const { key, value } of map.items) {
    const [offset] = key.range;
    if (!isScalar(key)) return refuse(offset, 'a key must be text; a value that starts with { needs quotes');
    // It may be the end of a secret.
    if (!value) refuse(offset, 'a key has no colon and space after it; a value with a comma needs quotes');
    const name = textOf(key, refuse) ?? key.source;
    const item = inner(value);
    if (name === '<<' && key.type === 'PLAIN')
      for (const source of Array.isArray(item.value) ? item.children.values() : [item]) {
        if (!isMapping(source.value)) refuse(offset, '<< takes a mapping, or a list of them');
        for (const [other, child] of source.children) if (!merged.has(other)) merged.set(other, child);
      }
    else if (own.has(name)) refuse(offset, `the key ${shownKey(name)} is given twice`);
    else own.set(name, { ...item, offset });
  }
  return new Map([...merged, ...own]);
}

export function isMapping(value: unknown): value is Record<string, YamlValue> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Without a space after its colon, a key runs on into its value, which may be a secret. */
export function shownKey(key: PropertyKey): string {
  return String(key).replace(/^([\w.@-]{0,40}).+$/s, (whole, start: string) =>
    /^[\w.@-]{1,40}$/.test(whole) ? whole : `${start}…`,
  );
}
