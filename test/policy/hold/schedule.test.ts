import fc from 'fast-check';
import { expect, it } from 'vitest';
import { heldUntil } from '../../../functions/policy/hold/schedule.js';

const BERLIN = { timeZone: 'Europe/Berlin' };
const OFFICE = { ...BERLIN, weekdays: ['Monday:FRIDAY'], times: ['09:00-17:00'] };
const muted = (...muteDuring) => ({ muteDuring });
const active = (...activeDuring) => ({ activeDuring });

it.each([
  ['no schedule', {}, '2027-01-04T12:00', undefined],
  ['empty lists', { ...muted(), ...active() }, '2027-01-04T12:00', undefined],
  ['the last moment of office hours', active(OFFICE), '2027-01-08T15:59:59.999', undefined],
  ['their end on a Friday', active(OFFICE), '2027-01-08T16:00', '2027-01-11T08:00'],
  ['a weekend in which the clocks go forward', active(OFFICE), '2027-03-26T16:00:30', '2027-03-29T07:00'],
  [
    'a mute within them',
    { ...active(OFFICE), ...muted({ daysOfMonth: [11] }) },
    '2027-01-09T00:00',
    '2027-01-12T08:00',
  ],
  ['a night', muted({ times: ['22:00-24:00', '00:00-06:00'] }), '2027-01-04T23:00', '2027-01-05T06:00'],
  [
    'an end that the clocks skip',
    muted({ ...BERLIN, times: ['01:00-02:30'] }),
    '2027-03-28T00:30',
    '2027-03-28T01:00',
  ],
  [
    'a start that comes twice',
    active({ ...BERLIN, times: ['02:00-02:30'] }),
    '2027-10-31T00:45',
    '2027-10-31T01:00',
  ],
  ['the last day of a leap month', active({ daysOfMonth: [-1] }), '2028-02-10T00:00', '2028-02-29T00:00'],
  ['a day that February lacks', active({ daysOfMonth: ['30:31'] }), '2027-02-10T00:00', '2027-03-30T00:00'],
  ['a zone that this Node lacks', muted({ timeZone: 'Mars/Olympus' }), '2027-01-04T12:00', undefined],
])('a page in %s', (_, options, now, until) => {
  expect(heldUntil(options, Date.parse(`${now}Z`))).toBe(until && Date.parse(`${until}Z`));
});

it('gives a time to ask again when the end is far off', () => {
  const until = heldUntil(active({ years: [2030] }), Date.parse('2027-01-01T00:00Z'));
  expect(until).toBeGreaterThan(Date.parse('2027-02-01T00:00Z'));
  expect(until).toBeLessThan(Date.parse('2030-01-01T00:00Z'));
});

const MINUTE = 60_000;
const DAYS = ['sunday', 'monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday'];
/** With a change of the clocks in each: by an hour, by half an hour, at midnight, and none. */
const CHANGES = [
  ['Europe/Berlin', '2027-03-28T01:00Z'],
  ['Europe/Berlin', '2027-10-31T01:00Z'],
  ['America/New_York', '2027-03-14T07:00Z'],
  ['America/New_York', '2027-11-07T06:00Z'],
  ['Australia/Lord_Howe', '2027-04-03T15:00Z'],
  ['Australia/Lord_Howe', '2027-10-02T15:30Z'],
  ['America/Santiago', '2027-04-04T03:00Z'],
  ['America/Santiago', '2027-09-05T04:00Z'],
  ['Asia/Kathmandu', '2028-02-29T00:00Z'],
  ['UTC', '2028-01-01T00:00Z'],
];

const clocks = new Map();
const formats = new Map();
/** What a clock and a calendar on the wall show. */
function clockAt(timeZone, time) {
  const [key, numeric] = [`${timeZone} ${time}`, 'numeric'];
  const fields = { year: numeric, month: numeric, day: numeric, hour: numeric, minute: numeric };
  if (!formats.has(timeZone))
    formats.set(
      timeZone,
      new Intl.DateTimeFormat('en', { timeZone, ...fields, weekday: 'long', hourCycle: 'h23' }),
    );
  if (!clocks.has(key))
    clocks.set(
      key,
      Object.fromEntries(
        formats
          .get(timeZone)
          .formatToParts(time)
          .map(({ type, value }) => [type, value]),
      ),
    );
  return clocks.get(key);
}

function isInModel({ timeZone, ...fields }, time) {
  const { year, month, day, hour, minute, weekday } = clockAt(timeZone, time);
  const length = [31, year % 4 ? 28 : 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month - 1];
  const between = (value, read) => (range) => {
    const [first, last] = range.split(':').map(read);
    return first <= value && value <= last;
  };
  const tests = {
    times: (range) => range.slice(0, 5) <= `${hour}:${minute}` && `${hour}:${minute}` < range.slice(6),
    weekdays: between(DAYS.indexOf(weekday.toLowerCase()), (name) => DAYS.indexOf(name)),
    daysOfMonth: between(day, (one) => (one < 0 ? length + 1 + Number(one) : Number(one))),
    months: between(month, Number),
    years: between(year, Number),
  };
  return Object.entries(fields).every(([field, ranges]) => ranges.some(tests[field]));
}

it('agrees with a model that tries each minute, around changes of the clocks and of the month', {
  tags: 'slow',
}, () => {
  const ranges = (values, joint = ':', least = 1) =>
    fc.array(
      fc
        .subarray(values, { minLength: least, maxLength: 2 })
        .map((ends) => [ends[0], ends.at(-1)].join(joint)),
      { minLength: 1, maxLength: 2 },
    );
  const times = '00:00 00:20 01:00 01:45 02:00 02:15 02:30 03:00 09:01 23:00 23:30 24:00'.split(' ');
  const schedules = (zone) =>
    fc.array(
      fc
        .tuple(
          fc.record({ timeZone: fc.constantFrom(zone, zone, zone, 'UTC'), times: ranges(times, '-', 2) }),
          fc.record({ weekdays: ranges(DAYS) }),
          fc.oneof(
            fc.constant({}),
            fc.record({ daysOfMonth: fc.oneof(ranges([1, 4, 14, 28, 30, 31]), ranges([-31, -4, -2, -1])) }),
            fc.record({ months: ranges([1, 2, 3, 10, 12]), years: ranges([2027, 2028]) }),
          ),
          fc.nat(3),
        )
        .map(
          ([clock, week, date, kind]) =>
            [clock, clock, { ...clock, ...week }, { timeZone: zone, ...week }].map((one) => ({
              ...one,
              ...date,
            }))[kind],
        ),
      { maxLength: 2 },
    );
  const cases = fc.constantFrom(...CHANGES).chain(([zone, change]) =>
    fc.record({
      options: fc.record({ muteDuring: schedules(zone), activeDuring: schedules(zone) }),
      now: fc
        .oneof(fc.integer({ min: -7200, max: 3600 }), fc.integer({ min: -172_800, max: 0 }))
        .map((seconds) => Date.parse(change) + seconds * 1000),
    }),
  );
  const seen = { going: 0, ending: 0, lasting: 0 };
  for (const { options, now } of fc.sample(cases, {
    seed: Number(process.env.SEED ?? 24),
    numRuns: 1500,
  })) {
    const isHeld = (time) =>
      options.muteDuring.some((one) => isInModel(one, time)) ||
      (options.activeDuring.length > 0 && !options.activeDuring.some((one) => isInModel(one, time)));
    const horizon = now + 2 * 1440 * MINUTE;
    let end = Math.floor(now / MINUTE) * MINUTE;
    while (end < horizon && isHeld(end)) end += MINUTE;
    const [until, label] = [heldUntil(options, now), JSON.stringify({ options, now })];
    if (end >= horizon) expect(until, label).toBeGreaterThanOrEqual(horizon);
    else expect(until, label).toBe(end > now ? end : undefined);
    seen[end >= horizon ? 'lasting' : end > now ? 'ending' : 'going']++;
  }
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(200);
});
