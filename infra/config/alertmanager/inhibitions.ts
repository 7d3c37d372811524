import {
  type Inhibition,
  inhibitionSchema,
  MAX_INHIBITIONS,
} from '../../../functions/contract/api/inhibition.js';
import { matchersOf, matchOf, missNoSeverity } from './matchers.js';
import { Names, plainName } from './names.js';
import type { Part } from './part.js';
import { checkFits, type Report, Unsupported } from './report.js';

const MAX_WAIT_SECONDS = 3600;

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
  if ([when, hold].some(missNoSeverity))
    report.add(
      rule,
      'an alert without the label severity counts as critical here, so it may hold fewer back',
    );
  return {
    when: matchOf(when) ?? {},
    hold: matchOf(hold) ?? {},
    equal: equal.length > 0 ? equal : undefined,
  };
}
