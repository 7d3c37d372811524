import type { StoredMute } from '../../contract/api/mute.js';
import type { Hold } from '../../contract/items/hold.js';
import { isHeartbeatEvent } from '../../contract/messages/ids.js';
import { type Matched, matches } from '../route/match.js';

function isActive({ from = 0, until }: StoredMute, now: number): boolean {
  return from <= now && now < until;
}

/** A silence is for what its source sends, so it never hides that the source has died. */
export function covers({ match = {}, isSilence }: StoredMute, job: Matched): boolean {
  return !(isSilence && isHeartbeatEvent(job.eventId)) && matches(match, job);
}

/** A silence keeps its id when its end is edited, and is stored with its source. */
export function causeOfMute({ id, until, match, isSilence }: StoredMute): string {
  return isSilence ? `silence/${match?.sourceId}/${id}/${until}` : `mute/${id}`;
}

export function mutesAt(destinationId: string, mutes: readonly StoredMute[]): StoredMute[] {
  return mutes.filter((mute) => (mute.destinationId ?? destinationId) === destinationId);
}

export function muteHolds(job: Matched, mutes: readonly StoredMute[], now: number): Hold[] {
  return mutes
    .filter((mute) => isActive(mute, now) && covers(mute, job))
    .map((mute) => ({ kind: 'mute', id: mute.id, cause: causeOfMute(mute), until: mute.until }));
}
