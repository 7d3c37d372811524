import type { ListedInhibition } from '../../contract/api/inhibition.js';
import type { StoredMute } from '../../contract/api/mute.js';
import type { Hold } from '../../contract/items/hold.js';
import type { Matched } from '../route/match.js';
import { inhibitionHold, type Symptom } from './inhibition.js';
import { muteHolds } from './mute.js';
import { hasOptions, type OptionSources, scheduleHolds } from './options.js';

/** A held job is kept for three weeks from when it was last looked at. */
const LOOK_EVERY_MS = 7 * 86_400_000;

/** A firing at a destination. */
interface Firing {
  job: Matched;
  /** Those by which it comes. */
  ways: readonly string[];
  /** One for each inhibition whose `hold` it matches. */
  symptoms: readonly Symptom[];
}

/** The rules that bear on a firing. */
export interface HoldRules extends OptionSources {
  /** Those of its destination, with the silences of its source. */
  mutes: readonly StoredMute[];
  inhibitions: readonly ListedInhibition[];
}

/** Whether they say nothing of any job, so that none need be read. */
export function areEmpty({ mutes, inhibitions, destination, routes }: HoldRules): boolean {
  return mutes.length + inhibitions.length === 0 && ![destination, ...routes].some(hasOptions);
}

/** All that holds a firing now. The one that ends last is first, and is the one that it waits for. */
export function holdsOf({ job, ways, symptoms }: Firing, rules: HoldRules, now: number): Hold[] {
  return [
    ...muteHolds(job, rules.mutes, now),
    ...scheduleHolds(job, ways, rules, now),
    ...symptoms.flatMap((symptom) => inhibitionHold(symptom, now) ?? []),
  ].sort((a, b) => b.until - a.until);
}

/** When to look again at one that was held at `since`. Weeks count from the end, so all that a rule holds go by rank. */
export function nextLookAt({ until }: Hold, since: number): number {
  return until - Math.max(0, Math.ceil((until - since) / LOOK_EVERY_MS) - 1) * LOOK_EVERY_MS;
}
