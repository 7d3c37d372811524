import { problemWith } from '../../functions/admin/references.js';
import type { Match } from '../../functions/contract/api/mute.js';
import type { Path } from '../../functions/contract/api/parse.js';
import { type NestedRule, type Reference, rulesOf } from '../../functions/contract/api/route.js';
import { misaddressed } from '../../functions/policy/destination/cause.js';
import { fits } from '../../functions/util/pattern.js';
import type { Mistakes } from './mistakes.js';
import type { Config } from './model.js';

/** Notes each name that the file does not define, or that is unfit for its place. */
export function checkNames({ destinations, sources, inhibitions, tests }: Config, mistakes: Mistakes): void {
  const definitions = new Map(destinations.map(({ definition }) => [definition.id, definition]));
  const checkDestinations = (
    path: Path,
    ids: string | string[] | undefined,
    problemOf?: (id: string) => string | undefined,
  ): void =>
    forEach(path, ids, (at, id) => {
      const problem = definitions.has(id) ? problemOf?.(id) : `this file has no destination "${id}"`;
      if (problem) mistakes.add(at, problem);
    });
  const checkSources = (path: Path, patterns: Match['sourceId']): void =>
    forEach(path, patterns, (at, pattern) => {
      if (!sources.some(({ definition }) => fits(pattern, definition.id)))
        mistakes.add(at, `this file has no source "${pattern}"`);
    });

  for (const [id, user] of definitions) {
    const as = (field: Reference['field']) => (named: string) =>
      problemWith(user, { field, id: named }, definitions.get(named));
    const checkRules = (path: Path, rules: readonly NestedRule[] = []): void => {
      for (const [index, rule] of rules.entries()) {
        checkDestinations([...path, 'rules', index, 'to'], rule.to, as('rules'));
        checkSources([...path, 'rules', index, 'match', 'sourceId'], rule.match?.sourceId);
        checkRules([...path, 'rules', index], rule.rules);
      }
    };
    checkDestinations(['destinations', id, 'fallbackId'], user.fallbackId, as('fallbackId'));
    checkRules(['destinations', id], rulesOf(user));
  }
  for (const { definition: source } of sources)
    checkDestinations(['sources', source.id, 'to'], source.to, (id) =>
      source.teamId && misaddressed(source, definitions.get(id))
        ? `"${id}" belongs to another team`
        : undefined,
    );
  for (const inhibition of inhibitions)
    for (const side of ['when', 'hold'] as const)
      checkSources(['inhibitions', inhibition.id, side, 'sourceId'], inhibition[side].sourceId);
  for (const [index, test] of tests.entries()) {
    checkSources(['tests', index, 'source'], test.source);
    for (const field of ['to', 'expect'] as const) checkDestinations(['tests', index, field], test[field]);
  }
}

function forEach(
  path: Path,
  names: string | string[] | undefined,
  visit: (path: Path, name: string) => void,
): void {
  if (typeof names === 'string') visit(path, names);
  else for (const [index, name] of (names ?? []).entries()) visit([...path, index], name);
}
