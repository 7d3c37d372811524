import * as z from 'zod';
import { isTimeZone } from '../../util/time-zone.js';

const MAX_SCHEDULES = 20;
const MAX_RANGES = 31;
const MAX_CHARACTERS = 64;

export const MINUTES_A_DAY = 24 * 60;

const WEEKDAYS = 'sunday monday tuesday wednesday thursday friday saturday'.split(' ');
const MONTHS = 'january february march april may june july august september october november december'.split(
  ' ',
);

/**
 * Times that recur. A moment is in it if it fits each field that is given, by any entry of that field's list.
 *
 * @example
 * const office: Schedule = { weekdays: ['monday:friday'], times: ['09:00-17:00'], timeZone: 'Europe/Berlin' };
 */
export interface Schedule {
  /** Such as `09:00-17:00`. The end is left out, and may be `24:00`. */
  times?: string[];
  /** Such as `saturday` or `monday:friday`. A week starts on Sunday. */
  weekdays?: string[];
  /** Such as `1`, `1:7` or `-3:-1`, where -1 is the month's last day. */
  daysOfMonth?: (string | number)[];
  /** Such as `december`, `june:august` or `1:3`. */
  months?: (string | number)[];
  /** Such as `2027` or `2027:2029`. */
  years?: (string | number)[];
  /**
   * An IANA name, such as `Europe/Berlin`.
   * @default 'UTC'
   */
  timeZone?: string;
}

export type RangeField = Exclude<keyof Schedule, 'timeZone'>;

/** Both ends are in it. Times are minutes of the day, Sunday is 0, and January is 1. */
export type Range = [first: number, last: number];

interface Syntax {
  expected: string;
  /** What to write in place of a range that runs backwards. */
  forwards: string;
  /** An end that cannot be read is NaN. */
  read(text: string): Range;
  isForwards?(range: Range): boolean;
}

const SYNTAX: Record<RangeField, Syntax> = {
  times: {
    expected: 'a start and an end from 00:00 to 24:00, such as 09:00-17:00',
    forwards: 'Across midnight write two, such as 22:00-24:00 and 00:00-06:00',
    read: (text) => {
      const [, start = '', end = ''] = /^(\S+?)\s*-\s*(\S+)$/.exec(text) ?? [];
      return [minuteOf(start), minuteOf(end) - 1];
    },
  },
  weekdays: {
    expected: "a day's full name or a range, such as monday:friday",
    forwards: 'A week starts on Sunday, so write a weekend as two: saturday and sunday',
    read: (text) => rangeOf(text, (name) => within(WEEKDAYS.indexOf(name), 0, 6)),
  },
  daysOfMonth: {
    expected: 'a day from 1 to 31, or from -31 to -1 to count from the end, or a range such as 1:7',
    forwards: "Across a month's end write two, such as -3:-1 and 1:2",
    read: (text) => rangeOf(text, (day) => within(integerOf(day), -31, 31) || Number.NaN),
    isForwards: ([first, last]) => (first < 0 ? first <= last && last < 0 : first <= dayIn(31, last)),
  },
  months: {
    expected: "a month's full name, a number from 1 to 12, or a range such as june:august",
    forwards: "Across a year's end write two, such as november:december and january:february",
    read: (text) => rangeOf(text, (month) => within(MONTHS.indexOf(month) + 1 || integerOf(month), 1, 12)),
  },
  years: {
    expected: 'a year of four digits or a range, such as 2027:2029',
    forwards: 'Write the earlier year first',
    read: (text) => rangeOf(text, (year) => within(integerOf(year), 1000, 9999)),
  },
};

/** The date that a day of a schedule stands for, in a month of so many days. */
export function dayIn(days: number, day: number): number {
  return day < 0 ? days + 1 + day : day;
}

export function readRange(field: RangeField, entry: string | number): Range {
  return SYNTAX[field].read(String(entry).trim().toLowerCase());
}

function rangeOf(text: string, numberOf: (end: string) => number): Range {
  const [, first = '', last = first] = /^([^\s:]+)(?:\s*:\s*([^\s:]+))?$/.exec(text) ?? [];
  return [numberOf(first), numberOf(last)];
}

function minuteOf(time: string): number {
  const [, hours, minutes] = /^(\d?\d):([0-5]\d)$/.exec(time) ?? [];
  return within(Number(hours) * 60 + Number(minutes), 0, MINUTES_A_DAY);
}

function integerOf(text: string): number {
  return /^-?\d+$/.test(text) ? Number(text) : Number.NaN;
}

function within(value: number, least: number, most: number): number {
  return value >= least && value <= most ? value : Number.NaN;
}

function problemOfRange(field: RangeField, entry: string | number): string | undefined {
  const { expected, forwards, isForwards = ([first, last]) => first <= last } = SYNTAX[field];
  const range = readRange(field, entry);
  if (range.some(Number.isNaN)) return `expected ${expected}`;
  return isForwards(range) ? undefined : `must end after it starts. ${forwards}`;
}

function listOf<T>(field: RangeField, entry: z.ZodType<T, T>): z.ZodOptional<z.ZodType<T[], T[]>> {
  const error = `expected a list of 1 to ${MAX_RANGES}, each ${SYNTAX[field].expected}`;
  return z.array(entry, error).min(1, error).max(MAX_RANGES, error).optional();
}

const text = z.string().max(MAX_CHARACTERS);
const textOrNumber = z.union([text, z.number()], 'expected a number or a text');

const storedSchedule = z.strictObject({
  times: listOf('times', text),
  weekdays: listOf('weekdays', text),
  daysOfMonth: listOf('daysOfMonth', textOrNumber),
  months: listOf('months', textOrNumber),
  years: listOf('years', textOrNumber),
  timeZone: text.optional(),
});

const schedule = storedSchedule.superRefine(
  (given, context) => {
    const refuse = (message: string | undefined, ...path: (string | number)[]): void => {
      if (message) context.addIssue({ code: 'custom', message, path });
    };
    for (const field of Object.keys(SYNTAX) as RangeField[])
      for (const [index, entry] of (given[field] ?? []).entries())
        refuse(problemOfRange(field, entry), field, index);
    if (given.timeZone !== undefined && !isTimeZone(given.timeZone))
      refuse('expected UTC or the IANA name of a time zone, such as Europe/Berlin', 'timeZone');
  },
  { when: ({ issues }) => issues.length === 0 },
);

function schedulesOf(one: z.ZodType<Schedule, Schedule>): z.ZodType<Schedule[], Schedule[]> {
  return z
    .array(one, "expected a list of schedules, such as [{ weekdays: ['sunday'] }]")
    .max(MAX_SCHEDULES, `expected at most ${MAX_SCHEDULES} schedules`);
}

/** Those that a user gives. */
export const schedulesSchema = schedulesOf(schedule);
/** Those that are stored are taken as they are, so reading them loads no time zone. */
export const storedSchedulesSchema = schedulesOf(storedSchedule);
