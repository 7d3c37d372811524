import { digest, plainId } from '../contract/ids.js';
import type { Job, State } from '../contract/job.js';
import { fit, oneLine } from '../contract/text.js';

const STATE_WORDS: Record<State, string> = { ALERT: 'FIRING', OK: 'RESOLVED', INSUFFICIENT_DATA: 'TEST' };
const MAX_LINK_CHARACTERS = 2000;

/** The state and the title, on one line. */
export function headline({ message }: Job): string {
  return oneLine(`[${STATE_WORDS[message.state]}] ${message.title}`);
}

/** What a receiver groups an incident by. A test message resolves, so it has a key that no real incident has. */
export function incidentKey({ eventId, message }: Job, maxLength: number): string {
  return message.state === 'INSUFFICIENT_DATA' ? `test-${digest(eventId)}` : plainId(eventId, maxLength);
}

/** The link, if it is safe to put behind a button: one bad URL makes a receiver refuse the whole page. */
export function safeLink({ message: { link } }: Job): string | undefined {
  if (!link || !/^https?:\/\//i.test(link) || !URL.canParse(link)) return undefined;
  const { href } = new URL(link);
  return href.length <= MAX_LINK_CHARACTERS ? href.replace(/[|<> ]/g, encodeURIComponent) : undefined;
}

/** The body, followed by a link that cannot be a button. */
export function bodyText(job: Job): string {
  const { body, link } = job.message;
  return link && !safeLink(job) ? `${body}\n${link}` : body;
}

/** All that a plain message says. */
export function plainText(job: Job): string {
  return [headline(job), job.group, job.message.body].filter(Boolean).join('\n');
}

export function digestHeadline(jobs: readonly Job[]): string {
  const firing = jobs.filter(({ message }) => message.state === 'ALERT').length;
  return `${jobs.length} ${jobs.length === 1 ? 'notification' : 'notifications'}, ${firing} firing`;
}

/** How a digest names one notification. */
export function digestLine(job: Job): string {
  const { state, severity } = job.message;
  return [headline(job), oneLine(job.group ?? ''), state === 'ALERT' && severity]
    .filter(Boolean)
    .join('  ·  ');
}

/** The severity, the group and the labels, as at most `count` short pairs. */
export function facts({ group, message }: Job, count: number): [name: string, value: string][] {
  const all = [
    ['severity', message.severity],
    ['group', group ?? ''],
    ...Object.entries(message.labels ?? {}),
  ];
  const pairs = all.flatMap(([name = '', value = '']): [string, string][] =>
    oneLine(name) && oneLine(value) ? [[name, value]] : [],
  );
  const shown = pairs.length > count ? pairs.slice(0, count - 1) : pairs;
  if (shown !== pairs) shown.push(['…', `${pairs.length - shown.length} more labels`]);
  return shown.map(([name, value]) => [fit(oneLine(name), 50), fit(oneLine(value), 150)]);
}

/** Breaks Markdown's links, tags and mentions with a zero-width space, which needs no escape to be shown. */
export function defuseMarkdown(text: string): string {
  return text.replace(/\](?=[([:])|<(?=[@#/:!a-z])|@(?=everyone|here)/gi, '$&\u200b');
}

/** JSON for a vendor, whose parser may refuse half a surrogate pair. */
export function wellFormedJson(payload: unknown): string {
  return JSON.stringify(payload, (_, value) => (typeof value === 'string' ? value.toWellFormed() : value));
}

/** The same facts as an object, for receivers that take structured details. */
export function details(job: Job, encode = (text: string): string => text): Record<string, string> {
  return Object.fromEntries(
    facts(job, 100).map(([name, value]) => [encode(name).toWellFormed(), encode(value)]),
  );
}
