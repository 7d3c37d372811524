import { union } from './spans.js';

export const MINUTE_MS = 60_000;
export const WEEKDAYS = ['sunday', 'monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday'];

const formats = new Map();

/** What a clock and a calendar on the wall show. */
export function wallAt(timeZone, time) {
  if (!formats.has(timeZone)) {
    const [digits, date] = [
      '2-digit',
      { year: 'numeric', month: 'numeric', day: 'numeric', weekday: 'long' },
    ];
    const options = { timeZone, ...date, hour: digits, minute: digits, hourCycle: 'h23' };
    formats.set(timeZone, new Intl.DateTimeFormat('en-US', options));
  }
  const parts = formats.get(timeZone).formatToParts(time);
  const { year, month, day, weekday, hour, minute } = Object.fromEntries(
    parts.map(({ type, value }) => [type, value]),
  );
  return {
    year: +year,
    month: +month,
    day: +day,
    weekday: weekday.toLowerCase(),
    clock: `${hour}:${minute}`,
  };
}

function fits({ times, weekdays, daysOfMonth, months, years }, { year, month, day, weekday, clock }) {
  const isIn = (entries, value, read = Number) =>
    entries?.some((entry) => {
      const [first, last = first] = entry.split(':').map((text) => read(text));
      return first <= value && value <= last;
    }) ?? true;
  const days = new Date(Date.UTC(year, month, 0)).getUTCDate();
  return (
    (times?.some((entry) => entry.slice(0, 5) <= clock && clock < entry.slice(6)) ?? true) &&
    isIn(weekdays, WEEKDAYS.indexOf(weekday), (name) => WEEKDAYS.indexOf(name)) &&
    isIn(daysOfMonth, day, (text) => (text < 0 ? days + 1 + Number(text) : Number(text))) &&
    isIn(months, month) &&
    isIn(years, year)
  );
}

/** Returns a function that says when a schedule fits between two times. It reads the wall for each minute. */
export function calendar(from, to) {
  const first = from - (from % MINUTE_MS);
  const minutes = Array.from(
    { length: (to - first) / MINUTE_MS + 1 },
    (_, index) => first + index * MINUTE_MS,
  );
  const wallsIn = remembered((timeZone) => minutes.map((time) => wallAt(timeZone, time)));
  return remembered((schedule) => {
    const walls = wallsIn(schedule.timeZone ?? 'UTC');
    return union(
      minutes.filter((_, index) => fits(schedule, walls[index])).map((at) => [at, at + MINUTE_MS]),
    );
  });
}

export function remembered(find) {
  const known = new Map();
  return (key) => {
    if (!known.has(key)) known.set(key, find(key));
    return known.get(key);
  };
}
