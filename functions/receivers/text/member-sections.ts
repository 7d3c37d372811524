import { SEVERITIES } from '../../contract/api/severity.js';
import { groupedBy } from '../../util/lists.js';
import type { Members, Named } from './members.js';

/** The members under one heading, such as `3 new`. */
export interface Section {
  words: string;
  count: number;
  /** In the order in which they get room. */
  members: Named[];
}

export function sectionsOf(
  members: Members,
  joined: number,
  isOnlyNew = false,
): Record<'firing' | 'resolved', Section[]> {
  const { firing, resolved, counts } = members;
  const isNew = (one: Named): boolean => joined > 0 && one.isNew;
  const [fresh, gone] = [firing.filter(isNew), resolved.filter(isNew)];
  const older = firing.filter((one) => !isNew(one));
  // New ones that the job does not list may be firing or resolved. Where there is room for either, they fire.
  const unlisted = Math.max(0, joined - fresh.length - gone.length);
  const unlistedFiring = Math.min(unlisted, counts.firing - firing.length);
  const newFiring = fresh.length + unlistedFiring;
  const newResolved = gone.length + Math.min(unlisted - unlistedFiring, counts.resolved - resolved.length);
  const sections = (...both: Section[]): Section[] =>
    both
      .slice(0, isOnlyNew ? 1 : 2)
      .filter(({ count }) => count > 0)
      .map((section) => ({ ...section, members: eachKindFirst(section.members) }));
  return {
    firing: sections(
      { words: 'new', count: newFiring, members: fresh },
      { words: joined > 0 ? 'still firing' : 'firing', count: counts.firing - newFiring, members: older },
    ),
    resolved: sections(
      { words: 'new and already resolved', count: newResolved, members: gone },
      {
        words: 'resolved',
        count: counts.resolved - newResolved,
        members: resolved.filter((one) => !isNew(one)),
      },
    ),
  };
}

/** The most severe first. Within a severity, one of each kind goes first, so that forty symptoms cannot crowd out their cause. */
function eachKindFirst(members: readonly Named[]): Named[] {
  return SEVERITIES.flatMap((severity) => {
    const alike = members.filter((one) => one.severity === severity);
    const kinds = groupedBy(alike, ({ kind }) => kind).sort((a, b) => a.length - b.length);
    return [...new Set([...kinds.map(([first]) => first), ...alike])];
  });
}
