import { type Schedule, schedulesSchema } from '../../../functions/contract/api/schedule.js';
import type { Part } from './part.js';
import { checkFits, type Report, Unsupported } from './report.js';

/** By name. One that cannot be carried over has nothing. */
export type Intervals = ReadonlyMap<string, Schedule[] | undefined>;

const LISTS = { weekdays: 'weekdays', daysOfMonth: 'days_of_month', months: 'months', years: 'years' };

export function intervalsOf(file: Part, report: Report): Intervals {
  const intervals = new Map<string, Schedule[] | undefined>();
  for (const interval of [
    ...file.get('mute_time_intervals').items(),
    ...file.get('time_intervals').items(),
  ]) {
    const name = interval.get('name').required();
    if (intervals.has(name.text())) name.refuse('another time interval has this name');
    const schedules = report.attempt('This time interval holds nothing back', () => schedulesOf(interval));
    intervals.set(name.text(), schedules);
    interval.skip();
  }
  return intervals;
}

function schedulesOf(interval: Part): Schedule[] {
  const schedules = interval.get('time_intervals').items().flatMap(scheduleOf);
  const [unknown] = interval.unread();
  if (unknown) throw new Unsupported(unknown, 'alertpost does not know it');
  return schedules;
}

function scheduleOf(entry: Part): Schedule[] {
  const listOf = (key: string, write: (item: Part) => string): string[] | undefined =>
    entry.get(key).isSet ? entry.get(key).items().map(write) : undefined;
  const schedule: Schedule = {
    times: listOf('times', (time) =>
      ['start_time', 'end_time'].map((key) => time.get(key).required().text()).join('-'),
    ),
    ...Object.fromEntries(
      Object.entries(LISTS).map(([field, key]) => [field, listOf(key, (item) => item.text())]),
    ),
    timeZone: entry.get('location').text() || undefined,
  };
  // Alertmanager finds no time in a list that is there and empty.
  if (Object.values(schedule).some((list) => list?.length === 0)) return [];
  checkFits(entry, schedulesSchema, [schedule]);
  return [schedule];
}

/** The `muteDuring` and `activeDuring` of a route. In doubt they hold less than Alertmanager's, and never more. */
export function schedulesOfRoute(
  route: Part,
  intervals: Intervals,
  report: Report,
): { muteDuring?: Schedule[]; activeDuring?: Schedule[] } {
  const named = (part: Part): (Schedule[] | undefined)[] =>
    part
      .items()
      .map((name) =>
        intervals.has(name.text())
          ? intervals.get(name.text())
          : name.refuse('no time interval has this name'),
      );
  const joined = (part: Part, lists: (Schedule[] | undefined)[]): Schedule[] | undefined =>
    report.attempt('It holds nothing back', () => {
      const schedules = lists.flatMap((list) => list ?? []);
      checkFits(part, schedulesSchema, schedules);
      return schedules.length > 0 ? schedules : undefined;
    });
  const mute = route.get('mute_time_intervals');
  const active = route.get('active_time_intervals');
  const windows = named(active);
  const isNeverActive = windows.length > 0 && windows.every((list) => list?.length === 0);
  return {
    // A schedule without fields always fits.
    muteDuring: isNeverActive ? [{}] : joined(mute, named(mute)),
    activeDuring: windows.includes(undefined) ? undefined : joined(active, windows),
  };
}
