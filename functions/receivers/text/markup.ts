// A zero-width space breaks a piece of markup, and needs no escape to be shown.

/** Breaks Markdown's links, tags and mentions. */
export function defuseMarkdown(text: string): string {
  return text.replace(/\](?=[([:])|<(?=[@#/:!a-z])|@(?=everyone|here)/gi, '$&\u200b');
}

const CODE = /(```[\s\S]*?```|`[^`\n]+`)/;
/** Bold, italic or struck text, a spoiler, an escape or an emoji's name. An underscore inside a word is none. */
const FORMATTING = /[*~]|(?<![\p{L}\d])_|_(?![\p{L}\d])|\|\||\\[^\p{L}\d]|:([a-z][\w+-]*|100|1234):/u;

/**
 * For a chat that reads `*`, `_` and `~`. Slack and Google Chat have no escape for them, but every chat shows code
 * as it is typed, so words that would be formatted become code. What is code already stays so.
 */
export function asTyped(text: string): string {
  const inCode = (word: string): string =>
    FORMATTING.test(word) && !/https?:\/\//i.test(word) ? `\`${word}\`` : word;
  const encode = (piece: string, index: number, { length }: string[]): string => {
    if (index % 2 === 1) return piece;
    const marked = piece
      // One without a partner would pair with ours.
      .replaceAll('`', 'ˋ')
      .replace(/\S+/g, inCode)
      .replaceAll('` `', ' ')
      // A heading or a quotation, also in a list.
      .replace(/^ *(- )?(?=-?#+ |>)/gm, '$&\u200b');
    const before = index > 0 && marked.startsWith('`') ? '\u200b' : '';
    return before + marked + (index < length - 1 && marked.endsWith('`') ? '\u200b' : '');
  };
  return text.split(CODE).map(encode).join('');
}

export function inMarkdown(text: string): string {
  return defuseMarkdown(asTyped(text));
}

/** For a chat in which a bare @name is a mention. An e-mail address is left as it is. */
export function defuseNames(text: string): string {
  return text.replace(/(?<![a-z\d])@(?=\w)/gi, '@\u200b');
}

export function escapeHtml(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}
