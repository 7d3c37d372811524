import type { NotifyOptions } from '../../contract/api/notify.js';
import {
  dayIn,
  MINUTES_A_DAY,
  type Range,
  type RangeField,
  readRange,
  type Schedule,
} from '../../contract/api/schedule.js';
import { isTimeZone, offsetAt } from '../../util/time-zone.js';

const MINUTE_MS = 60_000;
/** Each goes to the next start, end or midnight, so a schedule of whole days is followed for two months. */
const MAX_STEPS = 64;

type Ranges = Partial<Record<RangeField, Range[]>> & { timeZone: string };

/**
 * Nothing, if the schedules let a page go now. Otherwise the first moment at which they do, or, if that is far off, an
 * earlier one at which to ask again.
 */
export function heldUntil(
  { muteDuring = [], activeDuring = [] }: NotifyOptions,
  now: number,
): number | undefined {
  const [muted, active] = [muteDuring.map(rangesOf), activeDuring.map(rangesOf)];
  const all = [...muted, ...active];
  // A zone that was saved from a later Node may be unknown here. A page at the wrong hour is better than none.
  if (!all.every(({ timeZone }) => isTimeZone(timeZone))) return undefined;
  const isHeld = (time: number): boolean =>
    muted.some((one) => fits(one, time)) || (active.length > 0 && !active.some((one) => fits(one, time)));
  let time = now - (now % MINUTE_MS);
  for (let step = 0; step < MAX_STEPS && isHeld(time); step++)
    time = Math.min(...all.map((one) => nextChange(one, time)));
  return time > now ? time : undefined;
}

function rangesOf({ timeZone = 'UTC', ...fields }: Schedule): Ranges {
  const ranges: Ranges = { timeZone };
  for (const field of Object.keys(fields) as RangeField[])
    ranges[field] = fields[field]?.map((entry) => readRange(field, entry));
  return ranges;
}

function fits({ times, weekdays, daysOfMonth, months, years, timeZone }: Ranges, time: number): boolean {
  const clock = new Date(time + offsetAt(timeZone, time));
  const [year, month] = [clock.getUTCFullYear(), clock.getUTCMonth() + 1];
  const days = new Date(Date.UTC(year, month, 0)).getUTCDate();
  const dates = daysOfMonth?.map(([first, last]): Range => [dayIn(days, first), dayIn(days, last)]);
  return (
    isIn(times, minuteOfDay(clock)) &&
    isIn(weekdays, clock.getUTCDay()) &&
    isIn(dates, clock.getUTCDate()) &&
    isIn(months, month) &&
    isIn(years, year)
  );
}

function isIn(ranges: Range[] | undefined, value: number): boolean {
  return ranges?.some(([first, last]) => value >= first && value <= last) ?? true;
}

function minuteOfDay(clock: Date): number {
  return clock.getUTCHours() * 60 + clock.getUTCMinutes();
}

/** The next minute at which `fits` may answer otherwise: a start, an end, midnight, or a change of the clocks. */
function nextChange({ times = [], timeZone }: Ranges, time: number): number {
  const offset = offsetAt(timeZone, time);
  const minute = minuteOfDay(new Date(time + offset));
  const edges = times.flatMap(([first, last]) => [first, last + 1]).filter((edge) => edge > minute);
  const isShifted = (minutes: number): boolean => offsetAt(timeZone, time + minutes * MINUTE_MS) !== offset;
  const ahead = Math.min(MINUTES_A_DAY, ...edges) - minute;
  return time + (isShifted(ahead) ? firstThat(isShifted, ahead) : ahead) * MINUTE_MS;
}

/** The least number from 1 to `most` that passes a test which `most` passes, as do all between the two. */
function firstThat(passes: (value: number) => boolean, most: number): number {
  let [low, high] = [1, most];
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if (passes(middle)) high = middle;
    else low = middle + 1;
  }
  return high;
}
