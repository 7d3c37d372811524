import type { Job } from '../../contract/api/job.js';
import { fitsMatcher, type Matcher, parseMatchers } from '../../contract/api/matchers.js';
import type { Match } from '../../contract/api/mute.js';
import { sourceIdOf } from '../../contract/messages/ids.js';
import { fits } from '../../util/pattern.js';

export type Matched = Pick<Job, 'eventId' | 'alertId' | 'teamId' | 'group'> & {
  message: Pick<Job['message'], 'severity' | 'labels'>;
};

/** A field that the job lacks matches no pattern. */
export function matches({ labels = {}, matchers = [], ...fields }: Match, job: Matched): boolean {
  const { severity, labels: own = {} } = job.message;
  return (
    fitsAny(fields.alertId, job.alertId) &&
    fitsAny(fields.teamId, job.teamId) &&
    fitsAny(fields.group, job.group) &&
    fitsAny(fields.severity, severity) &&
    fitsAny(fields.sourceId, sourceIdOf(job.eventId)) &&
    Object.entries(labels).every(([name, patterns]) => fitsAny(patterns, labelIn(own, name))) &&
    matchers.flatMap(parseMatchers).every((matcher) => fitsMatcher(matcher, labelOf(job, matcher.name)))
  );
}

export function fitsMatchers(matchers: readonly Matcher[], labels: Record<string, string>): boolean {
  return matchers.every((matcher) => fitsMatcher(matcher, labelIn(labels, matcher.name)));
}

/** `alertId` and the severity stand in for the labels `alertname` and `severity`. */
export function labelOf(
  { alertId, message: { severity, labels = {} } }: Matched,
  name: string,
): string | undefined {
  return labelIn(labels, name) || labelIn({ alertname: alertId, severity }, name);
}

function labelIn(labels: Record<string, string | undefined>, name: string): string | undefined {
  return Object.hasOwn(labels, name) ? labels[name] : undefined;
}

function fitsAny(patterns: string | string[] | undefined, text: string | undefined): boolean {
  return (
    patterns === undefined || (text !== undefined && [patterns].flat().some((pattern) => fits(pattern, text)))
  );
}
