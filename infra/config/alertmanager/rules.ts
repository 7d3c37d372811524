import * as z from 'zod';
import { limited } from '../../../functions/contract/api/limited.js';
import {
  MAX_DEPTH,
  MAX_RULES,
  type NestedRule,
  storedRulesSchema,
} from '../../../functions/contract/api/route.js';
import { jsonBytes } from '../../../functions/util/text.js';
import { fitNoSeverity, isOnSeverity, matchOf, missNoSeverity } from './matchers.js';
import type { Part } from './part.js';
import { NOT_IMPORTED } from './receivers.js';
import type { Report } from './report.js';
import { type Route, tellsNobody } from './routes.js';

/** A route is one DynamoDB item, of 400 KB at most. */
const MAX_BYTES = 200_000;

const routeSchema = limited(z.object({ id: z.string(), service: z.string(), rules: storedRulesSchema }));

/**
 * One rule for the root, with the tree below it. No `match` can ask for a missing label `severity`, so where the tree
 * does, a second rule has the tree as alerts without that label find it.
 */
export function rulesOf(root: Route, notImported: string, report: Report): NestedRule[] {
  const trees = needsSecondTree(root) ? [root, withoutSeverity(root)] : [root];
  if (trees.length > 1)
    report.add(
      root.part,
      'a matcher fits alerts without the label severity, so those have a second tree of rules',
    );
  // Where routes are cut off, other rules stand for them, so the room is found by trying.
  for (let room = MAX_RULES; ; room -= 1) {
    const writer = new RuleWriter(room, notImported);
    const rules = trees.map((tree, index) => ({
      ...writer.ruleOf(tree, undefined, 1),
      ...(index < trees.length - 1 && { match: { labels: { severity: '*' } } }),
    }));
    const fits =
      jsonBytes(rules) <= MAX_BYTES && routeSchema.safeParse({ id: '', service: '', rules }).success;
    if (!fits && room > 0) continue;
    for (const [part, text] of writer.cuts)
      report.add(part, `${text}, and their alerts go to ${NOT_IMPORTED}`);
    return rules;
  }
}

function needsSecondTree({ matchers, routes }: Route): boolean {
  if (!matchers || !fitNoSeverity(matchers)) return false;
  return missNoSeverity(matchers) || routes.some(needsSecondTree);
}

function withoutSeverity(route: Route): Route {
  const routes = route.routes.filter(({ matchers = [] }) => fitNoSeverity(matchers)).map(withoutSeverity);
  const last = routes.findIndex((one) => one.matchers?.length === 0 && !one.continue);
  return {
    ...route,
    matchers: route.matchers?.filter((matcher) => !isOnSeverity(matcher)),
    routes: last < 0 ? routes : routes.slice(0, last + 1),
  };
}

class RuleWriter {
  readonly cuts: [Part, string][] = [];

  constructor(
    private room: number,
    private readonly notImported: string,
  ) {}

  ruleOf(route: Route, parent: Route | undefined, depth: number): NestedRule {
    this.room -= 1;
    const { matchers = [], targets, options, routes } = route;
    const rule = {
      match: matchOf(matchers),
      to: targets === parent?.targets ? undefined : listOrOne(targets.ids),
      continue: route.continue || undefined,
      ...options,
    };
    if (routes[0] && depth === MAX_DEPTH) {
      this.cuts.push([routes[0].part, `rules are ${MAX_DEPTH} deep at most, so these routes are left out`]);
      return { ...rule, to: this.#inDoubt(route), muteDuring: undefined, activeDuring: undefined };
    }
    const rules = this.#rulesBelow(route, depth + 1);
    return { ...rule, rules: rules.length > 0 ? rules : undefined };
  }

  #rulesBelow(parent: Route, depth: number): NestedRule[] {
    const rules: NestedRule[] = [];
    for (const route of parent.routes) {
      if (this.room <= 0) {
        const limit = `a route has ${MAX_RULES} rules at most, and fewer if they are long`;
        this.cuts.push([route.part, `${limit}, so this one and the rest of its list are left out`]);
        return [...rules, { to: this.#inDoubt(parent) }];
      }
      if (route.matchers) rules.push(this.ruleOf(route, parent, depth));
      else if (!tellsNobody(route)) {
        this.room -= 1;
        rules.push({ to: this.#inDoubt(parent), continue: true });
      }
    }
    return rules;
  }

  /** Who gets an alert that may be one of a route that is left out, or else its parent's own. */
  #inDoubt({ targets }: Route): string | string[] {
    return listOrOne([...new Set([this.notImported, ...(targets.tellsNobody ? [] : targets.ids)])]);
  }
}

function listOrOne(ids: string[]): string | string[] {
  return ids.length > 1 ? ids : ids.join();
}
