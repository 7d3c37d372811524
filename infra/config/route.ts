import { describeError } from '../../functions/contract/api/errors.js';
import { type NestedRule, type RouteRule, rulesOf } from '../../functions/contract/api/route.js';
import { misaddressed } from '../../functions/policy/destination/cause.js';
import { rulesFor, type TakingRule, targetsOf } from '../../functions/policy/route/targets.js';
import { jobOf, type Question } from './job.js';
import type { Config } from './model.js';

export interface Routing {
  targets: string[];
  /** The targets that would park it, or the route itself, since they belong to another team. */
  wrongTeam: string[];
  /** The rules that take it, each with its path in the file. */
  rules: (TakingRule & { path: string[] })[];
}

/** Where a new firing would go. */
export function routeOf(config: Config, question: Question): Routing {
  const job = jobOf(config, question);
  const definitions = new Map(config.destinations.map(({ definition }) => [definition.id, definition]));
  const takes = (id: string): boolean => !misaddressed(job, definitions.get(id));
  const start = job.channel.webhookId;
  const rules = rulesOf(definitions.get(start));
  if (rules && !takes(start)) return { targets: [], wrongTeam: [start], rules: [] };
  const targets = rules ? targetsOf(rules, job) : [start];
  const paths = rulesFor(withPaths(rules ?? []), job).flatMap(({ to }) => to);
  return {
    targets,
    wrongTeam: targets.filter((id) => !takes(id)),
    rules: rulesFor(rules ?? [], job).map((rule, index) => ({
      ...rule,
      path: ['destinations', start, ...(paths[index] ?? '').split('.')],
    })),
  };
}

/** Each rule sends to its own path, so the routing itself tells which took a job. */
function withPaths(rules: readonly NestedRule[], above = ''): RouteRule[] {
  return rules.map((rule, index) => {
    const to = `${above}rules.${index}`;
    return { ...rule, to, rules: withPaths(rule.rules ?? [], `${to}.`) };
  });
}

/** Runs the file's tests, and says of each that fails where it is and why. */
export function failuresOf(config: Config): string[] {
  const listed = (ids: readonly string[]): string => [...new Set(ids)].sort().join(', ') || 'no destination';
  return config.tests.flatMap(({ expect, ...question }, index) => {
    const failure = (why: string): string => `${config.where(['tests', index])}: the test failed. ${why}`;
    try {
      const { targets, wrongTeam } = routeOf(config, question);
      if (wrongTeam.length > 0) return failure(`It is parked at ${listed(wrongTeam)}, of another team`);
      const isRight =
        targets.every((id) => expect.includes(id)) && expect.every((id) => targets.includes(id));
      return isRight ? [] : failure(`Expected ${listed(expect)}, but it goes to ${listed(targets)}`);
    } catch (error) {
      return failure(describeError(error));
    }
  });
}
