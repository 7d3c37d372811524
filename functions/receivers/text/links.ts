const MAX_LINK_CHARACTERS = 2000;
const HOST = /^([\w-]+(\.[\w-]+)*\.?|\[[\da-f:]+\])$/;
/** What RFC 3986 does not allow after the host. A browser's parser leaves many of these as they are. */
const NOT_IN_URI = /[^\w\-.~!$&'()*+,;=:@/?%]|%(?![\da-f]{2})/gi;
const BARE_URL = /(\bhttps?:\/\/[^\s<>"`|]+)/i;

/** The text as a valid URI, or nothing: one bad URL makes a receiver refuse the whole page. */
export function toLink(text: string): string | undefined {
  if (text.length > MAX_LINK_CHARACTERS || !/^https?:\/\//i.test(text) || !URL.canParse(text))
    return undefined;
  const { origin, hostname, username, password, pathname, search, hash } = new URL(text);
  if (!HOST.test(hostname) || username || password) return undefined;
  const encode = (part: string): string => part.replace(NOT_IN_URI, encodeURIComponent);
  const link = origin + encode(pathname + search) + (hash && `#${encode(hash.slice(1))}`);
  return link.length <= MAX_LINK_CHARACTERS ? link : undefined;
}

/** Encodes a text's bare URLs in one way, and the rest in another. A URL that was cut short counts as text. */
export function mapLinks(
  text: string,
  onText: (text: string) => string,
  onLink: (link: string) => string,
): string {
  const encode = (piece: string, index: number): string => {
    const end = index % 2 === 1 && !piece.endsWith('…') ? urlEnd(piece) : 0;
    const link = toLink(piece.slice(0, end));
    return link ? onLink(link) + onText(piece.slice(end)) : onText(piece);
  };
  return text.split(BARE_URL).map(encode).join('');
}

/** Punctuation at the end belongs to the sentence, as does a bracket that the URL did not open. */
function urlEnd(url: string): number {
  let unopened = url.split(/[)\]]/).length - url.split(/[([]/).length;
  let end = url.length;
  while (/[.,;:!?'*]/.test(url.charAt(end - 1)) || (/[)\]]/.test(url.charAt(end - 1)) && unopened-- > 0))
    end--;
  return end;
}
