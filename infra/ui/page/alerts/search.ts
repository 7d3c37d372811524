import type { Match } from '../../../../functions/index.js';
import { hrefOf } from '../address.js';

const QUOTED = String.raw`"(?:\\.|[^"\\])*"`;
/** A comma may stand in an expression, as in `{1,3}`, but not end one. */
const MATCHER = new RegExp(
  String.raw`(?<=^|[\s,])((?:${QUOTED}|[\w./-]+)\s*(?:=~|!=|!~|=)\s*(?:${QUOTED}|[^\s"]*[^\s",]))\s*,?`,
  'g',
);

/** A search has words and matchers in any order, such as `disk team=~"db|infra"`. */
export function parseSearch(search = '', severity?: string): { text?: string; match?: Match } {
  const bare = search.trim().replace(/^\{(.*)\}$/s, '$1');
  const matchers = [...bare.matchAll(MATCHER)].map(([, matcher = '']) => matcher);
  const text = bare.replace(MATCHER, ' ').trim() || undefined;
  return { text, match: matchers.length > 0 || severity ? { severity, matchers } : undefined };
}

export function writeMatcher(name: string, value: string): string {
  const quoted = (text: string): string => `"${text.replace(/[\\"]/g, '\\$&').replaceAll('\n', '\\n')}"`;
  return `${/^[\w./-]+$/.test(name) ? name : quoted(name)}=${quoted(value)}`;
}

export function searchHref(search: string): string {
  return hrefOf('alerts', { search });
}
