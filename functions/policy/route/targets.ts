import type { Match } from '../../contract/api/mute.js';
import { type NotifyOptions, optionsOf } from '../../contract/api/notify.js';
import type { NestedRule, RouteRule } from '../../contract/api/route.js';
import { type Matched, matches } from './match.js';

/** A rule that takes a job, with what it inherits. An option that no rule sets has no key. */
export interface TakingRule {
  to: string[];
  options: NotifyOptions;
  /** Its own and those of the rules that it is in. They name it, however other rules move. */
  matches: Match[];
}

/** The rules that take a job, in order. One that matches takes it only if none of its own rules does. */
export function rulesFor(rules: readonly RouteRule[], job: Matched): TakingRule[] {
  return rulesBelow({ to: [], options: {}, matches: [] }, rules, job);
}

export function targetsOf(rules: readonly RouteRule[], job: Matched): string[] {
  return [...new Set(rulesFor(rules, job).flatMap(({ to }) => to))];
}

function rulesBelow(parent: TakingRule, rules: readonly NestedRule[], job: Matched): TakingRule[] {
  const { muteDuring: _muted, activeDuring: _active, ...inherited } = parent.options;
  const taking: TakingRule[] = [];
  for (const rule of rules) {
    if (!matches(rule.match ?? {}, job)) continue;
    const own = {
      to: [rule.to ?? parent.to].flat(),
      options: { ...inherited, ...optionsOf(rule) },
      matches: [...parent.matches, rule.match ?? {}],
    };
    const nested = rulesBelow(own, rule.rules ?? [], job);
    taking.push(...(nested.length > 0 ? nested : [own]));
    if (!rule.continue) break;
  }
  return taking;
}
