import type { DestinationRecord } from '../contract/api/destination.js';
import { AlertpostError } from '../contract/api/errors.js';
import { type Reference, referencesOf, rulesOf } from '../contract/api/route.js';
import type { SourceDefinition } from '../contract/api/source.js';
import { misaddressed } from '../policy/destination/cause.js';

type Definition = DestinationRecord['definition'];

export function problemWith(
  user: Definition,
  { field, id }: Reference,
  named: Definition | undefined,
): string | undefined {
  const isFallback = field === 'fallbackId';
  if (id === user.id)
    return isFallback ? 'a destination cannot be its own fallback' : 'a route cannot name itself';
  if (!named) return `there is no destination "${id}"; save that one first`;
  if (rulesOf(named))
    return `"${id}" is a route, which ${isFallback ? 'cannot be a fallback' : 'a route cannot name'}`;
  // A route of no team may sort jobs by theirs.
  const mayBeAny = named.teamId === undefined || (!isFallback && user.teamId === undefined);
  return mayBeAny || named.teamId === user.teamId ? undefined : `"${id}" belongs to another team`;
}

function refuse(problem: string): never {
  throw new AlertpostError('invalid_destination', `Invalid destination: ${problem}`);
}

/** Throws unless each destination that this one names is among `others`, and fit for that. */
export function checkReferences(definition: Definition, others: readonly Definition[]): void {
  for (const reference of referencesOf(definition)) {
    const problem = problemWith(
      definition,
      reference,
      others.find(({ id }) => id === reference.id),
    );
    if (problem) refuse(`${reference.field}: ${problem}`);
  }
}

/** Throws if an edit would make a destination unfit for one of `others` or `sources` that names it. */
export function checkUsers(
  definition: Definition,
  others: readonly Definition[],
  sources: readonly SourceDefinition[],
): void {
  for (const source of sources) {
    // Only in this format can a sender name the team itself.
    const mayBeAny = source.format === 'jobs' && source.teamId === undefined;
    if (source.to === definition.id && !mayBeAny && misaddressed(source, definition))
      refuse(`teamId: it is the destination of the source "${source.id}". Give that source the team first`);
  }
  for (const user of others.filter(({ id }) => id !== definition.id))
    for (const reference of referencesOf(user))
      if (reference.id === definition.id && problemWith(user, reference, definition))
        refuse(
          rulesOf(definition)
            ? `service: it is ${roleOf(user, reference)}, and so cannot be a route`
            : `teamId: it is ${roleOf(user, reference)}, of another team`,
        );
}

function roleOf({ id }: Definition, { field }: Reference): string {
  return field === 'fallbackId' ? `the fallback of "${id}"` : `a target of the route "${id}"`;
}

/** Throws, and names them, if any of these still sends to a destination that is to be deleted. */
export function checkUnused(
  id: string,
  destinations: readonly Definition[],
  sources: readonly SourceDefinition[],
): void {
  const roles = [
    ...destinations.flatMap((user) =>
      referencesOf(user).flatMap((reference) => (reference.id === id ? roleOf(user, reference) : [])),
    ),
    ...sources.flatMap((source) => (source.to === id ? `the destination of the source "${source.id}"` : [])),
  ];
  if (roles.length > 0)
    throw new AlertpostError(
      'conflict',
      `Destination "${id}" is ${roles.join(' and ')}. Change ${roles.length > 1 ? 'those' : 'that one'} first`,
    );
}
