import { type FitOptions, fit } from '../../util/text.js';
import { toLink } from './links.js';

/** Control codes, which neither a cleaned template nor a cleaned value holds. */
const [START, END] = ['\x02', '\x03'];
/** Stands for an alert group's members in what a template gives. */
export const MEMBERS = '\x04';
const FENCE = '```';
const LEAST_VALUE = 20;
/** In an alert group a shorter value may not tell one member from another. */
const LEAST_IN_GROUP = 100;
/** How far back the start of a link is looked for. */
const LINK_CHARACTERS = 2000;
const OPENS_LINK = /(<|\]\(|href=["'])$/;
/** After these, a value such as `channel` or `all` would complete a mention. */
const OPENS_MENTION = /(\B@|<[@!#&]*|<users\/|<!subteam\^)$/;
const BEFORE_HOST = /^\]\(\s*<?(https?:\/\/[^\s/)]*)?$/i;
const IN_LINK = /https?:\/\/[^\s|<>)"'`]*$/i;

/** A stretch of what a template gave: its own markup, or an alert's value by where that stands. */
export interface Piece {
  kind: 'markup' | 'text' | 'code' | 'link' | 'members';
  text: string;
}

export interface PieceOptions extends Omit<FitOptions, 'marker'> {
  /** For a URL, or a part of one, that is percent-encoded already. */
  encodeLink?: (link: string) => string;
}

/** Marks a cleaned value, so that `piecesOf` can tell it from the template's own text. */
export function markValue(text: string): string {
  return text && START + text + END;
}

export function piecesOf(marked: string): Piece[] {
  // Values that touch are escaped as one, or each could hold half of a mention.
  const texts = marked
    .replaceAll(END + START, '')
    .replaceAll(END, START)
    .split(START);
  let before = '';
  let isCode = false;
  const pieces = texts.map((text, index) => {
    const piece: Piece =
      index % 2 === 0 ? { kind: 'markup', text } : isCode ? { kind: 'code', text } : valueAfter(before, text);
    if (piece.kind === 'markup' && text.split('`').length % 2 === 0) isCode = !isCode;
    before =
      piece.kind === 'markup' || piece.kind === 'link' ? (before + piece.text).slice(-LINK_CHARACTERS) : '';
    return piece;
  });
  return withoutWordedLinks(pieces.flatMap(withMembers));
}

function withMembers(piece: Piece): Piece[] {
  const { kind } = piece;
  return piece.text.split(MEMBERS).flatMap((text, index): Piece[] =>
    index === 0
      ? [{ kind, text }]
      : [
          { kind: 'members', text: '' },
          { kind, text },
        ],
  );
}

/** Breaks a Markdown link that a value would complete, and one whose words and host are both the alert's. */
function withoutWordedLinks(pieces: readonly Piece[]): Piece[] {
  /** For each bracket that is open, whether a value stands in it. */
  const open: boolean[] = [];
  return pieces.map(({ kind, text }, index) => {
    const [before, after] = [pieces[index - 1]?.text ?? '', pieces[index + 1]];
    if (kind !== 'markup') {
      open.fill(true);
      const start = before.endsWith(']') && /^[([]/.test(text) ? '\u200b' : '';
      const end = text.endsWith(']') && /^[([]/.test(after?.text ?? '') ? '\u200b' : '';
      return { kind, text: start + text + end };
    }
    const mended = text.replace(/[[\]]/g, (bracket, at: number) => {
      if (bracket === '[') open.push(false);
      const isWorded = bracket === ']' && open.pop() !== false;
      return isWorded && after && BEFORE_HOST.test(text.slice(at)) ? ']\u200b' : bracket;
    });
    return { kind, text: mended };
  });
}

function valueAfter(before: string, text: string): Piece {
  if (IN_LINK.test(before))
    return { kind: 'link', text: inLink(encodeURIComponent(text).replace(/%2F|%3A/g, decodeURIComponent)) };
  const link = OPENS_LINK.test(before) && toLink(text);
  if (link) return { kind: 'link', text: inLink(link) };
  if (OPENS_MENTION.test(before)) return { kind: 'text', text: `\u200b${text}` };
  return OPENS_LINK.test(before)
    ? { kind: 'link', text: inLink(encodeURIComponent(text)) }
    : { kind: 'text', text };
}

/** Encodes what a URL may hold, but a chat would take for its end, for formatting or for a mention. */
function inLink(text: string): string {
  return text.replace(/[()'*~@]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
}

/** The markup whole, with the values escaped and the longest of them cut. Nothing, if that cannot fit. `list` names a group's members. */
export function fitPieces(
  pieces: readonly Piece[],
  limit: number,
  options: PieceOptions,
  list?: (limit: number) => string,
): string | undefined {
  const { encode = String, encodeLink = String, measure = (text) => text.length } = options;
  const show = ({ kind, text }: Piece, most: number): string => {
    if (kind === 'markup') return text;
    if (kind === 'members') return list?.(most) ?? '';
    if (kind === 'link') return encodeLink(text);
    if (kind === 'text') return encode(fit(text, most));
    // `encode` leaves code as it is typed, if it sees that it is code.
    return encode(FENCE + fit(text, most).replaceAll('`', 'ˋ') + FENCE).slice(FENCE.length, -FENCE.length);
  };
  const markup = pieces.flatMap(({ kind, text }) => (kind === 'markup' ? text : [])).join('');
  for (
    let most = limit - markup.length;
    most >= (list ? LEAST_IN_GROUP : LEAST_VALUE);
    most = Math.floor(most * 0.8)
  ) {
    const shown = pieces.map((piece) => show(piece, most)).join('');
    if (measure(shown) <= limit) return shown;
  }
  return undefined;
}
