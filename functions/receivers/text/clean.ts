import { oneLine } from '../../util/text.js';

// A colour or a move, a link or a title, or a character set. Node's own pattern can take quadratic time.
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for.
const TERMINAL_CODE = /(\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(\x07|\x1b\\)|\x1b[()][\dA-Z]/g;

/** Without a terminal's colour codes, and other characters that show as nothing or as rubbish. */
export function clean(text: string): string {
  return text
    .replace(TERMINAL_CODE, '')
    .replace(/[^\P{Cc}\t\n\r]|[\ufffe\uffff]/gu, '')
    .toWellFormed();
}

export function line(text: string): string {
  return oneLine(clean(text));
}
