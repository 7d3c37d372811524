import { AlertpostError } from '../../contract/api/errors.js';
import { writeMatcher } from '../../contract/api/matchers.js';
import type { StoredMute } from '../../contract/api/mute.js';
import type { Silence, SourceSilences } from '../../contract/items/silence.js';

const DAY_MS = 86_400_000;
/** As in Alertmanager. */
export const EXPIRED_KEPT_MS = 5 * DAY_MS;
/** Of each source. */
const MAX_SILENCES = 100;
/** With the expired ones. At their largest, they fit one item. */
const MAX_KEPT = 120;

export function stateOf({ from, until }: Silence, now: number): 'active' | 'pending' | 'expired' {
  if (until <= now) return 'expired';
  return from > now ? 'pending' : 'active';
}

/** In Alertmanager's order: the active by their end, the pending by their start, and the last to expire. */
export function listed(silences: readonly Silence[], now: number): Silence[] {
  const inState = (state: string): Silence[] => silences.filter((one) => stateOf(one, now) === state);
  return [
    ...inState('active').sort((a, b) => a.until - b.until),
    ...inState('pending').sort((a, b) => a.from - b.from),
    ...inState('expired').sort((a, b) => b.until - a.until),
  ].filter(({ until }) => until + EXPIRED_KEPT_MS > now);
}

export function asMute(sourceId: string, silence: Silence): StoredMute {
  const { id, matchers, from, until, comment, createdAt, createdBy } = silence;
  const match = { sourceId, matchers: matchers.map(writeMatcher) };
  return {
    id,
    match,
    from,
    until,
    reason: comment || undefined,
    createdAt,
    createdBy: createdBy || undefined,
    isSilence: true,
  };
}

export function activeMutes(sourceId: string, silences: readonly Silence[], now: number): StoredMute[] {
  return silences.filter((one) => stateOf(one, now) === 'active').map((one) => asMute(sourceId, one));
}

/** Adds a silence. With `oldId` it edits that one or, where that would change what it has held, replaces it. */
export function withSilence(
  item: SourceSilences,
  given: Silence,
  oldId: string | undefined,
  now: number,
): SourceSilences {
  const old = oldId === undefined ? undefined : required(item, oldId, now);
  if (old && mayEdit(old, given, now)) {
    const from = stateOf(old, now) === 'active' ? old.from : given.from;
    return replaced(item, { ...given, id: old.id, from, createdAt: old.createdAt });
  }
  const { silences } = old ? withExpired(item, old.id, now) : item;
  const live = silences.filter(({ until }) => until > now);
  if (live.length >= MAX_SILENCES)
    throw new AlertpostError(
      'invalid_input',
      `This source has ${MAX_SILENCES} silences already, which is the limit. Expire one, or join several into one with =~`,
    );
  return {
    silences: listed([...silences, { ...given, from: Math.max(given.from, now) }], now).slice(0, MAX_KEPT),
  };
}

export function withExpired(item: SourceSilences, id: string, now: number): SourceSilences {
  const silence = required(item, id, now);
  if (stateOf(silence, now) === 'expired') return item;
  return replaced(item, { ...silence, from: Math.min(silence.from, now), until: now, updatedAt: now });
}

export function required({ silences }: SourceSilences, id: string, now: number): Silence {
  const silence = listed(silences, now).find((one) => one.id === id);
  if (silence) return silence;
  throw new AlertpostError('not_found', 'This source has no silence with that id');
}

function mayEdit(old: Silence, given: Silence, now: number): boolean {
  const seconds = ({ from }: Silence): number => Math.floor(from / 1000);
  const text = ({ matchers }: Silence): string => matchers.map(writeMatcher).join();
  if (text(old) !== text(given)) return false;
  const state = stateOf(old, now);
  return state === 'active' ? seconds(old) === seconds(given) : state === 'pending' && given.from >= now;
}

function replaced(item: SourceSilences, silence: Silence): SourceSilences {
  return { silences: item.silences.map((one) => (one.id === silence.id ? silence : one)) };
}
