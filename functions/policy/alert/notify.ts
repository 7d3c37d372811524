import type { Job } from '../../contract/api/job.js';
import type { ResolveByHand } from '../../contract/messages/control.js';

/** A resolve that was queued this long ago has had time to show in the list of alerts. */
const UNDER_WAY_MS = 120_000;

/** The effect that queues a job for each of these destinations. */
export interface Notify {
  kind: 'notify';
  job: Job;
  to: string[];
  incident?: number;
  /** On a resolve that is not the source's own. */
  endedBecause?: string;
}

/** Who hears of an operator's resolve for an alert that is over. Where it has fired on for long, its resolve went astray. */
export function stillUntold(end: { at: number; to: string[] }, { to, at }: ResolveByHand): string[] {
  return at - end.at > UNDER_WAY_MS ? to : to.filter((id) => !end.to.includes(id));
}
