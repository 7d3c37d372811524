import type { VNode } from 'preact';
import { describeSpan } from '../../../functions/admin/words.js';

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });
export const DAY = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric' });

/** By the reader's clock, with the day unless that is today. */
export function clockOf(at: Date): string {
  const isToday = at.toDateString() === new Date().toDateString();
  return isToday ? CLOCK.format(at) : `${DAY.format(at)}, ${CLOCK.format(at)}`;
}

export function Clock({ at }: { at: Date }): VNode {
  return (
    <time dateTime={at.toISOString()} title={at.toISOString()}>
      {clockOf(at)}
    </time>
  );
}

/** The time, and how long ago or how soon that is. */
export function When({ at }: { at: Date }): VNode {
  const span = describeSpan(Math.abs(Date.now() - +at));
  return (
    <>
      <Clock at={at} /> <span class="quiet whole">({+at > Date.now() ? `in ${span}` : `${span} ago`})</span>
    </>
  );
}
