import { between, chance, pick } from '../clock.js';
import { MINUTE_MS, WEEKDAYS, wallAt } from './checker/calendar.js';

/** A seed plays around one of these: the nights on which clocks change, the ends of a week, a month and a year, and a plain day. */
const MOMENTS = [
  ['Europe/Berlin', '2027-03-28T01:00Z'],
  ['Europe/Berlin', '2027-10-31T01:00Z'],
  ['America/New_York', '2027-03-14T07:00Z'],
  ['America/New_York', '2027-11-07T06:00Z'],
  ['Australia/Lord_Howe', '2027-04-03T15:00Z'],
  ['Australia/Lord_Howe', '2027-10-02T15:30Z'],
  ['America/Santiago', '2027-04-04T03:00Z'],
  ['America/Santiago', '2027-09-05T04:00Z'],
  ['Asia/Kathmandu', '2027-02-27T18:15Z'],
  ['Asia/Kolkata', '2028-02-29T18:30Z'],
  ['Pacific/Auckland', '2027-12-31T11:00Z'],
  [undefined, '2027-06-15T12:00Z'],
];

export function anyMoment() {
  const [timeZone, time] = pick(MOMENTS);
  return { timeZone, at: Date.parse(time) };
}

/** One that mostly begins or ends within minutes of the moment. */
export function anySchedule({ timeZone, at }) {
  const wall = (minutes) => wallAt(timeZone ?? 'UTC', at + minutes * MINUTE_MS);
  const { year, month, day, weekday } = wall(pick([-1, 0]));
  const days = [
    { weekdays: [pick([weekday, `${weekday}:saturday`, `${WEEKDAYS[0]}:${weekday}`])] },
    { daysOfMonth: [pick([`${day}`, `${day}:-1`, '1:4'])] },
    { daysOfMonth: ['-1'] },
    { months: [`${month}`] },
    { years: [`${year}`] },
  ];
  const first = between(-4, 3);
  // Half an hour away, it can be in the hour that comes twice. A minute after the last before the moment, in one that never comes.
  const edges = [wall(pick([first, first, first, -30])).clock, wall(first + pick([1, 2, 3, 30])).clock];
  if (chance(0.15)) edges[1] = minuteAfter(wall(-1).clock);
  const [start, end] = chance(0.7) ? edges.toSorted() : edges;
  const times = start < end ? [`${start}-${end}`] : [`${start}-24:00`, `00:00-${minuteAfter(end)}`];
  return { timeZone, ...pick([{ times }, { times }, { times, ...pick(days) }, pick(days), pick(days)]) };
}

function minuteAfter(clock) {
  return new Date(Date.parse(`1970-01-01T${clock}Z`) + MINUTE_MS).toISOString().slice(11, 16);
}
