import {
  type Inhibition,
  inhibitionSchema,
  MAX_INHIBITIONS,
  MAX_WAIT_SECONDS,
} from '../../../functions/contract/api/inhibition.js';
import type { Matcher } from '../../../functions/contract/api/matchers.js';
import type { Match } from '../../../functions/contract/api/mute.js';
import { fitNoSeverity, matchersOf, matchOf, missNoSeverity } from './matchers.js';
import { Names, plainName } from './names.js';
import type { Part } from './part.js';
import { checkFits, type Report, Unsupported } from './report.js';

/** An inhibition needs a condition for its cause, and Alertmanager's rule needs none. */
const ANY_ALERT: Match = { matchers: ['alertname=~".*"'] };
const HAS_SEVERITY: Matcher = { name: 'severity', operator: '!=', value: '' };

/** In Alertmanager, `group_wait` is how long a symptom waits for its cause. */
export function inhibitionsOf(rules: Part, groupWait: number | undefined, report: Report): Inhibition[] {
  const waitSeconds = groupWait && Math.min(groupWait, MAX_WAIT_SECONDS);
  const ids = new Names();
  const inhibitions: Inhibition[] = [];
  for (const [index, rule] of rules.items().entries()) {
    report.attempt('This inhibit rule is left out, and holds nothing back', () => {
      if (inhibitions.length === MAX_INHIBITIONS)
        throw new Unsupported(rule, `there can be ${MAX_INHIBITIONS} inhibitions`);
      const id = ids.take(plainName(rule.get('name').text(), `inhibit-${index + 1}`));
      const inhibition = { id, ...conditionsOf(rule, report), waitSeconds };
      checkFits(rule, inhibitionSchema, inhibition);
      inhibitions.push(inhibition);
    });
    rule.skip();
  }
  return inhibitions;
}

function conditionsOf(rule: Part, report: Report): Pick<Inhibition, 'when' | 'hold' | 'equal'> {
  const [when, hold] = [matchersOf(rule, 'source_'), matchersOf(rule, 'target_')];
  const equal = rule
    .get('equal')
    .items()
    .map((label) => label.text());
  const [unknown] = rule.unread();
  if (unknown) throw new Unsupported(unknown, 'alertpost does not know it');
  // Otherwise an alert without that label would agree with a critical one, and be held.
  const narrowed = equal.includes('severity') ? [when, hold].filter(fitNoSeverity) : [];
  if (narrowed.length > 0 || [when, hold].some(missNoSeverity))
    report.add(
      rule,
      'an alert without the label severity counts as critical here, so it may hold fewer back',
    );
  const matchOfSide = (side: Matcher[]): Match | undefined =>
    matchOf(narrowed.includes(side) ? [...side, HAS_SEVERITY] : side);
  return {
    when: matchOfSide(when) ?? ANY_ALERT,
    hold: matchOfSide(hold) ?? {},
    equal: equal.length > 0 ? equal : undefined,
  };
}
