import { LRUCache } from 'lru-cache';
import { RE2JS } from 're2js';

/** With its repeats written out. Compiling takes time in step with this, and so does each character of a text. */
export const MAX_SIZE = 2000;
/** An expression's size times a text's length. The worst take some tenths of a second for it. */
const MAX_STEPS = 10_000_000;

/** Quoted text, an escape, a class, a repeat with its counts, or a character. */
const PARTS =
  /\\Q(.*?)(?:\\E|$)|\\[pPx]\{[^}]*\}|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]|\{(\d+)(?:,(\d*))?\}|./gs;

const compiled = new LRUCache<string, RE2JS>({
  maxSize: 200 * MAX_SIZE,
  sizeCalculation: (expression) => 100 + expression.programSize(),
  memoMethod: (source) => {
    if (sizeOf(source) > MAX_SIZE)
      throw new Error(`with its repeats written out, it is longer than ${MAX_SIZE} characters`);
    return RE2JS.compile(source);
  },
});

/** RE2 tells a size only after compiling, which takes a second for the largest. */
export function sizeOf(source: string): number {
  const starts: number[] = [];
  let size = 0;
  let last = 0;
  for (const [part, quoted, least, most] of source.matchAll(PARTS)) {
    // A repeat after an empty quote repeats what came before that.
    if (quoted === '') continue;
    if (part === '(') starts.push(size);
    const added = least ? last * Math.max(0, Number(most || least) - 1) : (quoted?.length ?? 1);
    size += added;
    if (size > MAX_SIZE) break;
    last = part === ')' ? size - (starts.pop() ?? 0) : Math.min(1, added);
  }
  return size;
}

/** Throws if it is not RE2's, or is too large. */
export function checkExpression(source: string): void {
  compiled.memo(source);
}

/** Whether a regular expression fits the whole text. Nothing, if it could take too long to find out. */
export function fitsExpression(source: string, text: string): boolean | undefined {
  const expression = compiled.memo(source);
  return expression.programSize() * text.length > MAX_STEPS ? undefined : expression.testExact(text);
}
