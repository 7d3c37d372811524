import { describeError } from '../../../functions/contract/api/errors.js';
import {
  fitsMatcher,
  type Matcher,
  parseMatchers,
  writeMatcher,
} from '../../../functions/contract/api/matchers.js';
import { type Match, matchSchema } from '../../../functions/contract/api/mute.js';
import { SEVERITIES } from '../../../functions/contract/api/severity.js';
import type { Part } from './part.js';
import { checkFits, Unsupported } from './report.js';

/** Both spellings of a route's matchers or, with a `prefix`, of one side of an inhibit rule. */
export function matchersOf(holder: Part, prefix = ''): Matcher[] {
  const written = (key: string, operator: Matcher['operator']): [Part, string][] =>
    holder
      .get(prefix + key)
      .entries()
      .map(([name, part]) => [part, writeMatcher({ name, operator, value: part.text() })]);
  const listed = holder
    .get(`${prefix}matchers`)
    .items()
    .map((part): [Part, string] => [part, part.text()]);
  const matchers = [...written('match', '='), ...written('match_re', '=~'), ...listed].flatMap(
    ([part, text]) => {
      try {
        return parseMatchers(text);
      } catch (error) {
        throw new Unsupported(part, describeError(error));
      }
    },
  );
  checkFits(holder, matchSchema, { matchers: matchers.map(writeMatcher) });
  return matchers;
}

export function isOnSeverity({ name }: Matcher): boolean {
  return name === 'severity';
}

/** Whether Alertmanager lets an alert without the label `severity` pass these. */
export function fitNoSeverity(matchers: readonly Matcher[]): boolean {
  return matchers.filter(isOnSeverity).every((matcher) => fitsMatcher(matcher));
}

/** Whether these fit an alert without the label `severity` there, but may not here, where its severity stands in. */
export function missNoSeverity(matchers: readonly Matcher[]): boolean {
  const misses = (matcher: Matcher): boolean => SEVERITIES.some((one) => !fitsMatcher(matcher, one));
  return fitNoSeverity(matchers) && matchers.filter(isOnSeverity).some(misses);
}

/** Nothing stands in for a label in `labels`, so a match that needs the label `severity` asks for it there. */
export function matchOf(matchers: readonly Matcher[]): Match | undefined {
  if (matchers.length === 0) return undefined;
  if (fitNoSeverity(matchers)) return { matchers: matchers.map(writeMatcher) };
  const plain = matchers.find(
    (one) => isOnSeverity(one) && one.operator === '=' && /^[\w -]{1,64}$/.test(one.value),
  );
  const others = matchers.filter((one) => one !== plain).map(writeMatcher);
  return { labels: { severity: plain?.value ?? '*' }, matchers: others.length > 0 ? others : undefined };
}
