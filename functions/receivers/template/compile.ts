import Handlebars from 'handlebars';
import { type Escape, escapeFor } from './escape.js';

/** Of output. Each tag and each pass through a block counts too, so that silent loops end as well. */
const MAX_CHARACTERS = 2_000_000;
const TAG_CHARACTERS = 8;
const MAX_TOKENS = 4000;
/** No variable can have these names. */
const [PRINT, SPEND] = ['alertpost print', 'alertpost spend'];

export class TooLarge extends Error {
  constructor() {
    super(`the template gives more than ${MAX_CHARACTERS.toLocaleString('en')} characters`);
  }
}

interface Lexer {
  setInput(source: string): void;
  lex(): unknown;
  done: boolean;
}

/** Handlebars' parser takes quadratic time over nested blocks, so its lexer counts first. */
export function checkSize(source: string): void {
  const { lexer } = (Handlebars as unknown as { Parser: { lexer: Lexer } }).Parser;
  let tokens = 0;
  try {
    for (lexer.setInput(source); !lexer.done && tokens <= MAX_TOKENS; tokens++) lexer.lex();
  } catch {
    // The parser stops at the same place, and says where.
  }
  if (tokens > MAX_TOKENS)
    throw new Error(
      `the template has more than ${MAX_TOKENS.toLocaleString('en')} tokens, of which {{title}} is three`,
    );
}

const engine = Handlebars.create();
engine.unregisterHelper('log');
// Both forms are in use: {{#if (eq a b)}} and {{#eq a b}}.
engine.registerHelper(
  'eq',
  function (this: unknown, a: unknown, b: unknown, options: Handlebars.HelperOptions) {
    if (!options.fn) return a === b;
    return a === b ? options.fn(this) : options.inverse(this);
  },
);

/** Where a template prints a value. */
interface Slot {
  /** The escape of the content type. */
  encode: Escape;
  isQuoted: boolean;
}

export type EscapeAt = (slot: Slot) => Escape;
export type Fill = (variables: object, escapeAt?: EscapeAt) => string;

/**
 * Handlebars can only escape for HTML, and has no limits. So each `{{value}}` becomes a call that escapes as it
 * prints, which leaves helpers the text itself to compare, and each block starts with a call that counts.
 */
export function compile(source: string, contentType: string): Fill {
  const escapes: Slot[] = [];
  let before = '';
  let isQuoted = false;
  const rewrite = (program: hbs.AST.Program): void => {
    let cost = TAG_CHARACTERS;
    program.body = program.body.map((statement) => {
      if (statement.type === 'ContentStatement') {
        const { value } = statement as hbs.AST.ContentStatement;
        before += value;
        if (value.replace(/\\.|[^"]/gs, '').length % 2 === 1) isQuoted = !isQuoted;
        cost += value.length;
        return statement;
      }
      cost += TAG_CHARACTERS;
      const tag = statement as hbs.AST.MustacheStatement;
      // As a block too, `lookup` prints its value.
      if (
        statement.type === 'MustacheStatement' ||
        (tag.path && 'parts' in tag.path && tag.path.original === 'lookup')
      ) {
        const index = escapes.push({ encode: escapeFor(contentType, before), isQuoted }) - 1;
        return callTo(PRINT, tag, index, expressionOf(tag));
      }
      const block = statement as Partial<hbs.AST.BlockStatement>;
      for (const inner of [block.program, block.inverse]) if (inner) rewrite(inner);
      return statement;
    });
    // Handlebars looks for the block of an {{else if}} in the first place, and that block counts for itself.
    if (!('chained' in program && program.chained)) program.body.unshift(callTo(SPEND, program, cost));
  };
  const tree = engine.parse(source);
  rewrite(tree);
  const template = engine.compile(tree, { noEscape: true, knownHelpers: { log: false } });

  return (variables, escapeAt = ({ encode }) => encode) => {
    let left = MAX_CHARACTERS;
    const spend = (characters: number): string => {
      left -= characters;
      if (left < 0) throw new TooLarge();
      return '';
    };
    const print = (index: number, value: unknown): string => {
      const text = escapeAt(escapes[index] as Slot)(String(value ?? ''));
      return spend(text.length) + text;
    };
    return template(variables, {
      helpers: { [PRINT]: print, [SPEND]: spend },
      // Saying so outright keeps Handlebars from warning on the console.
      allowProtoPropertiesByDefault: false,
      allowProtoMethodsByDefault: false,
    });
  };
}

function expressionOf(tag: hbs.AST.MustacheStatement): object {
  if (tag.params.length > 0 || tag.hash) return { ...tag, type: 'SubExpression' };
  // {{"title"}} is another way to write {{title}}.
  return 'parts' in tag.path ? tag.path : pathTo(String((tag.path as hbs.AST.StringLiteral).original), tag);
}

function pathTo(name: string, { loc }: hbs.AST.Node): object {
  return { type: 'PathExpression', data: false, depth: 0, parts: [name], original: name, loc };
}

function callTo(helper: string, at: hbs.AST.Node, number: number, ...rest: object[]): hbs.AST.Statement {
  const params = [{ type: 'NumberLiteral', value: number, original: number, loc: at.loc }, ...rest];
  const call = { type: 'MustacheStatement', path: pathTo(helper, at), params, strip: {}, loc: at.loc };
  return call;
}
