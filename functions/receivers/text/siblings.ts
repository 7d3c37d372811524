import { hashOf } from '../../contract/messages/ids.js';
import { type FitOptions, fit } from '../../util/text.js';

// The alerts of one rule share a title, and may share a group. A line that stands for one must show its labels.

const MAX_PAIRS = 50;
const TAG_CHARACTERS = 6;
/** Labels that most often differ within a rule, and those that seldom do. Any other comes between. */
const SPECIFIC = ['pod', 'host', 'node', 'instance'];
const GENERAL =
  /^(account|alertname|cluster|endpoint|env|environment|grafana_folder|job|metric|namespace|prometheus|region|service|team|uid)$/;
/** What is left to the title, at least, in a line that is too short for both. */
const TITLE_SHARE = 0.4;

export interface Identity {
  /** The group's parts and the labels, as `name=value`, the most specific first. */
  pairs: string[];
  /** A short hash of the event, for when the pairs are cut. */
  tag: string;
}

export function bySpecificity(a: string, b: string): number {
  const rankOf = (name: string): number =>
    SPECIFIC.includes(name) ? SPECIFIC.indexOf(name) : SPECIFIC.length + Number(GENERAL.test(name));
  return rankOf(a) - rankOf(b);
}

/** Such a label says how an alert was measured. An alert group shows it only where nothing else will do. */
export function isIncidental(name: string): boolean {
  return /^(job|endpoint|metrics_path|prometheus|uid|grafana_folder|__.*)$/.test(name);
}

export function tagOf(eventId: string): string {
  return hashOf(eventId).slice(0, TAG_CHARACTERS);
}

export function nameIn(pair: string): string {
  return pair.split('=', 1).join();
}

export function partsOf(group: string): string[] {
  return group.split(',').flatMap((part) => part.trim() || []);
}

export function pairsOf(group: string, labels: readonly (readonly [string, string])[]): string[] {
  return [...partsOf(group), ...labels.map((label) => label.join('='))]
    .filter((pair) => nameIn(pair) !== 'alertname')
    .sort((a, b) => bySpecificity(nameIn(a), nameIn(b)))
    .slice(0, MAX_PAIRS);
}

/** The pairs if they fit, or else as many of their values as do, and the tag. */
export function fitPairs({ pairs, tag }: Identity, limit: number, options: FitOptions = {}): string {
  const { encode = String, measure = (text) => text.length } = options;
  const whole = encode(pairs.join(', '));
  if (measure(whole) <= limit) return whole;
  const values = pairs.map((pair) => pair.slice(pair.indexOf('=') + 1));
  return `${fit(values.join(', '), limit - tag.length - 2, options)} #${tag}`;
}

/** A title or headline, and in brackets what tells its alert from the others of its rule. */
export function fitTitle(title: string, identity: Identity, limit: number, options: FitOptions = {}): string {
  const { measure = (text) => text.length } = options;
  const shown = fit(title, limit, options);
  if (identity.pairs.every((pair) => shown.includes(pair))) return shown;
  const room = limit - ' ()'.length;
  const pairs = fitPairs(identity, room - Math.min(measure(shown), Math.floor(limit * TITLE_SHARE)), options);
  return `${fit(title, room - measure(pairs), options)} (${pairs})`;
}
