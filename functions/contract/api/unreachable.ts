import { fits } from '../../util/pattern.js';
import { fitsMatcher, type Matcher, parseMatchers, writeMatcher } from './matchers.js';
import type { Match } from './mute.js';
import type { NestedRule } from './route.js';
import { SEVERITIES } from './severity.js';

/** One thing that a `match` asks of a field or a label. */
interface Condition {
  subject: string;
  /** The same for two that are written alike. */
  text: string;
  /** All the values that fit, where they can be listed. */
  values?: string[];
  fits(value: string): boolean;
}

/** A warning for each rule that no job can reach. It may miss one, but names none that a job can reach. */
export function unreachableRules(rules: readonly NestedRule[] = []): string[] {
  return warningsIn(rules, 'rules', [ofPatterns('severity', [...SEVERITIES])]);
}

function warningsIn(rules: readonly NestedRule[], path: string, above: readonly Condition[]): string[] {
  const asked = rules.map(({ match = {} }) => conditionsOf(match));
  return rules.flatMap((rule, index) => {
    const known = [...above, ...(asked[index] ?? [])];
    const warning = (why: string): string => `${path}.${index} can never be reached: ${why}`;
    if (known.some((one) => known.some((other) => excludes(one, other))))
      return warning('its match contradicts itself, or that of a rule that it is in');
    const taker = asked
      .slice(0, index)
      .findIndex((earlier, at) => !rules[at]?.continue && earlier.every((one) => follows(one, known)));
    return taker < 0
      ? warningsIn(rule.rules ?? [], `${path}.${index}.rules`, known)
      : warning(
          `${path}.${taker} takes all that it matches. Move it before that rule, or give that one "continue"`,
        );
  });
}

function follows(condition: Condition, known: readonly Condition[]): boolean {
  return known.some(
    ({ subject, text, values }) =>
      subject === condition.subject && (text === condition.text || values?.every(condition.fits)),
  );
}

function excludes(one: Condition, { subject, values }: Condition): boolean {
  return subject === one.subject && values?.some(one.fits) === false;
}

function conditionsOf({ labels = {}, matchers = [], ...fields }: Match): Condition[] {
  return [
    ...Object.entries(fields).flatMap(([field, given]) =>
      given === undefined ? [] : ofPatterns(field, [given].flat()),
    ),
    ...Object.entries(labels).map(([name, given]) => ofPatterns(`labels.${name}`, [given].flat())),
    ...matchers.flatMap(parseMatchers).map(ofMatcher),
  ];
}

function ofPatterns(subject: string, patterns: string[]): Condition {
  return {
    subject,
    text: JSON.stringify(patterns),
    values: patterns.some((pattern) => pattern.includes('*')) ? undefined : patterns,
    fits: (value) => patterns.some((pattern) => fits(pattern, value)),
  };
}

function ofMatcher(matcher: Matcher): Condition {
  const { name, operator, value } = matcher;
  return {
    // A job's own fields stand in for these two labels, but only in a matcher.
    subject: name === 'alertname' || name === 'severity' ? `matchers.${name}` : `labels.${name}`,
    text: writeMatcher(matcher),
    // The empty text also stands for a missing label, which fits no pattern.
    values: operator === '=' && value !== '' ? [value] : undefined,
    fits: (text) => fitsMatcher(matcher, text),
  };
}
