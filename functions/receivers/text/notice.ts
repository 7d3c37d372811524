import type { Job, State } from '../../contract/api/job.js';
import type { Severity } from '../../contract/api/severity.js';
import { hashOf, plainId } from '../../contract/messages/ids.js';
import type { Story } from '../../policy/event/incident.js';
import { fit, numeral } from '../../util/text.js';
import { clean, line } from './clean.js';
import { toLink } from './links.js';
import { fitMembers } from './member-list.js';
import { type Members, membersOf } from './members.js';
import { fitPieces, type Piece, type PieceOptions } from './pieces.js';
import { bySpecificity, type Identity, isIncidental, pairsOf, partsOf, tagOf } from './siblings.js';

export const STATE_WORDS: Record<State, string> = {
  ALERT: 'FIRING',
  OK: 'RESOLVED',
  INSUFFICIENT_DATA: 'TEST',
};
/** A later time has no four-digit year, and receivers refuse it. */
const YEAR_10000 = Date.UTC(10_000, 0);
const FENCE = '```';
/** What a whole link must leave to the text before it. */
export const LEAST_TEXT = 200;

export type Fact = [name: string, value: string];

/** A notification's text, ready for people. It is well formed, without control codes, and not yet escaped or cut. */
export interface Notice extends Identity {
  state: State;
  severity: Severity;
  change: Story['change'];
  /** How many new members of its alert group it announces. */
  joined: number;
  /** One line, never empty. */
  title: string;
  /** The state, what a reminder has to say, and the title. */
  headline: string;
  body: string;
  /** The same body, if a template gave it: the template's own markup, and the alert's text within that. */
  pieces?: Piece[];
  /** Of an alert group of several. They are shown in the place of its body. */
  members?: Members;
  group: string;
  /** A valid URI. */
  link?: string;
  /** A link that can only be shown as text. */
  linkText?: string;
  /** The severity, the group and the labels, each once and on one line. */
  facts: Fact[];
  began?: Date;
  /** Such as `lasted 5 min`. */
  duration?: string;
}

export function noticeOf({ job, story }: { job: Job; story: Story }, showLabels?: readonly string[]): Notice {
  const { group = '', message, alertGroup } = job;
  const { change } = story;
  const { state, severity, endTime } = message;
  const title = line(message.title) || 'Alert';
  const given = line(message.link ?? '');
  const link = toLink(given);
  const inGroup = new Set(partsOf(group));
  const labels = Object.entries(message.labels ?? {})
    .filter(([name, value]) => name.toLowerCase() !== 'severity' && !inGroup.has(`${name}=${value}`))
    .map(([name, value]): Fact => [line(name), line(value)])
    .filter((label) => label.every(Boolean))
    .sort(([a], [b]) => bySpecificity(a, b));
  const length = state !== 'INSUFFICIENT_DATA' && endTime < YEAR_10000 && lengthOf(endTime - story.since);
  const joined = change === 'reminder' || change === 'escalation' ? (alertGroup?.joined ?? 0) : 0;
  const members = membersOf(job, showLabels);
  const { eventId } = (!members && alertGroup?.members[0]) || job;
  return {
    state,
    severity,
    change,
    joined,
    title,
    headline: headlineOf({ state, change, joined, title }),
    body: clean(message.body),
    members,
    group: line(group),
    link,
    linkText: link ? undefined : given || undefined,
    facts: [['severity', severity], ...(line(group) ? [['group', line(group)] as Fact] : []), ...labels],
    pairs: pairsOf(line(group), members ? labels.filter(([name]) => !isIncidental(name)) : labels),
    tag: tagOf(eventId),
    began: story.since < YEAR_10000 ? new Date(story.since) : undefined,
    duration: !length ? undefined : state === 'OK' ? `lasted ${length}` : `${length} so far`,
  };
}

type Titled = Pick<Notice, 'state' | 'change' | 'joined' | 'title'>;

export function headlineOf(notice: Titled): string {
  return `[${STATE_WORDS[notice.state]}] ${titleOf(notice)}`;
}

/** The title, after what a reminder has to say. */
export function titleOf({ change, joined, title }: Titled): string {
  if (change !== 'reminder') return title;
  return joined > 0 ? `${numeral(joined)} new, ${title}` : `Still firing: ${title}`;
}

/** For the incident's own message, when it is edited and another tells the news. */
export function withoutNews(notice: Notice): Notice {
  const { change } = notice;
  const edited: Notice = { ...notice, joined: 0, change: change === 'reminder' ? 'repeat' : change };
  return { ...edited, headline: headlineOf(edited) };
}

/** In its two largest units. */
function lengthOf(ms: number): string | undefined {
  const seconds = Math.floor(ms / 1000);
  const parts: [number, string][] = [
    [Math.floor(seconds / 86_400), 'd'],
    [Math.floor(seconds / 3600) % 24, 'h'],
    [Math.floor(seconds / 60) % 60, 'min'],
    [seconds % 60, 's'],
  ];
  const first = parts.findIndex(([count]) => count > 0);
  const shown = parts.slice(first, first + 2).filter(([count]) => count > 0);
  return seconds > 0 ? shown.map((part) => part.join(' ')).join(' ') : undefined;
}

/** For a service that refuses or drops a link to a host without a dot, such as `http://grafana/`. */
export function withPublicLink(notice: Notice): Notice {
  const { link } = notice;
  return link && !/\.[^.]/.test(new URL(link).hostname)
    ? { ...notice, link: undefined, linkText: link }
    : notice;
}

export interface BodyOptions extends PieceOptions {
  /** The body is the service's own markup, and is not encoded. */
  isTrusted?: boolean;
}

/** The body, followed by a link that can only be text. A cut spares that link, and closes an open code fence. */
export function fitBody(
  { body, pieces, members, joined, linkText }: Notice,
  limit: number,
  options: BodyOptions = {},
): string {
  const { encode, measure = (text) => text.length, isTrusted } = options;
  const isWhole = linkText && measure(encode?.(linkText) ?? linkText) <= limit - LEAST_TEXT;
  const tail = linkText
    ? `${body && '\n'}${fit(linkText, isWhole ? limit : Math.floor(limit / 2), options)}`
    : '';
  const marker = (kept: string): string => (kept.split(FENCE).length % 2 === 0 ? `…\n${FENCE}` : '…');
  const room = limit - (tail ? measure(tail) : 0);
  const list = members && ((most: number): string => fitMembers(members, most, { ...options, joined }));
  // Where a template's markup is too long it goes as text, since a cut could leave some of it open.
  const shown =
    (pieces && fitPieces(pieces, room, options, list)) ??
    list?.(room) ??
    fit(body, room, { encode: isTrusted && !pieces ? undefined : encode, measure, marker });
  return shown + tail;
}

/** For a form that shows no severity, in which an escalation would look like a repeat. */
export function newsOf({ change, severity, headline, title }: Notice): string {
  return change === 'escalation' ? `[${STATE_WORDS.ALERT}] Now ${severity}: ${title}` : headline;
}

/** At most `count` facts, each short. The last says how many more there are. */
export function shortFacts({ facts }: Notice, count: number): Fact[] {
  const shown = facts.length > count ? facts.slice(0, count - 1) : facts;
  const more: Fact[] = shown === facts ? [] : [['…', `${facts.length - shown.length} more labels`]];
  return [...shown.map(([name, value]): Fact => [fit(name, 50), fit(value, 150)]), ...more];
}

export function dotted(parts: readonly (string | false | undefined)[]): string {
  return parts.filter(Boolean).join('  ·  ');
}

export function lines(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join('\n');
}

export function factsLine(notice: Notice): string {
  return dotted(shortFacts(notice, 25).map((fact) => fact.join(': ')));
}

/** When it began, and how long it has lasted. `show` writes the time in a service's own way. */
export function timeLine(
  { began, duration }: Notice,
  show: (began: Date, utc: string) => string = (_, utc) => utc,
): string {
  return dotted([
    began && `Began ${show(began, `${began.toISOString().slice(0, 16).replace('T', ' ')} UTC`)}`,
    duration,
  ]);
}

/** What a receiver groups an incident by. A test message resolves, so it has a key that no real incident has. */
export function incidentKey({ eventId, message }: Job, maxLength: number): string {
  return message.state === 'INSUFFICIENT_DATA' ? `test-${hashOf(eventId)}` : plainId(eventId, maxLength);
}

/** For structured fields, which programs route on: the labels as they were given, after the severity and group. */
export function exactLabels({ group, message }: Job): Fact[] {
  return Object.entries({ severity: message.severity, ...(group && { group }), ...message.labels }).map(
    ([name, value]) => [name.toWellFormed(), value.toWellFormed()],
  );
}
