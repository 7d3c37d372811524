const ADVANCE = 'policy/event/advance.ts';
const FLAPPING = 'policy/event/flapping.ts';
const INHIBITION = 'policy/hold/inhibition.ts';
const MUTE = 'policy/hold/mute.ts';
const OPTIONS = 'policy/hold/options.ts';
const SCHEDULE = 'policy/hold/schedule.ts';
const TARGETS = 'policy/route/targets.ts';
const HOLDS = 'health/holds.ts';

const OF_MUTES = [
  ['a planned mute holds at once', MUTE, 'from <= now && ', ''],
  [
    "a destination's mute holds everywhere",
    MUTE,
    '(mute.destinationId ?? destinationId) ===',
    'destinationId ===',
  ],
  ['a mute that is ended early holds on', HOLDS, '.some((mute) => mute.id === id)', '!== undefined'],
  ['silences are ignored', HOLDS, ', ...silences]', ']'],
  [
    'a silence that is expired holds on',
    HOLDS,
    '.some((mute) => causeOfMute(mute) === cause)',
    '!== undefined',
  ],
  ['the list gives no reason', 'admin/alerts/describe.ts', 'all.flat().map(', '[].map('],
];

const OF_SCHEDULES = [
  ['a schedule has no time zone', SCHEDULE, '= { timeZone };', "= { timeZone: 'UTC' };"],
  [
    'a schedule is an hour behind when the clocks change',
    SCHEDULE,
    'new Date(time + offsetAt(timeZone, time));\n  const [year',
    'new Date(time + offsetAt(timeZone, time - 3_600_000));\n  const [year',
  ],
  ['activeDuring is ignored', SCHEDULE, 'active.length > 0 &&', 'false &&'],
  ['a schedule ends a minute late', SCHEDULE, 'time > now ? time :', 'time > now ? time + MINUTE_MS :'],
  [
    'each month has 31 days',
    SCHEDULE,
    'dayIn(days, first), dayIn(days, last)',
    'dayIn(31, first), dayIn(31, last)',
  ],
  ['a schedule that is deleted holds on', HOLDS, 'routeIds)) === cause', 'routeIds)) !== undefined'],
  ["one rule's schedule holds what another brings", OPTIONS, 'Math.min(...all.map(', 'Math.max(...all.map('],
  ['a nested rule inherits schedules', TARGETS, '{ ...inherited, ', '{ ...parent.options, '],
  ['a nested rule inherits no option', TARGETS, '{ ...inherited, ', '{ '],
  [
    "a destination's options win over its rule's",
    OPTIONS,
    '...optionsOf(definition), ...ofRule',
    '...ofRule, ...optionsOf(definition)',
  ],
];

const OF_INHIBITIONS = [
  ['a cause holds nothing', INHIBITION, 'firing ? firing.heardAt + BELIEVED_MS : waitsUntil', 'waitsUntil'],
  ['a new symptom does not wait', INHIBITION, 'Math.max(openedAt, endedAt)', 'endedAt'],
  ['a symptom does not wait after its cause', INHIBITION, 'Math.max(openedAt, endedAt)', 'openedAt'],
  ['equal is ignored', INHIBITION, "labelOf(alert, name) ?? ''", "''"],
  ["a cause holds another source's alerts", INHIBITION, 'when.sourceId === undefined ?', 'false ?'],
  [
    'two that fit both sides inhibit each other',
    INHIBITION,
    'fitsBoth: matches(when, alert)',
    'fitsBoth: false',
  ],
  ['a cause is believed for ever', INHIBITION, 'BELIEVED_MS = 86_400_000', 'BELIEVED_MS = 9 * 86_400_000'],
  [
    'an inhibition that is deleted holds on',
    'health/inhibitions.ts',
    'return inhibition !== undefined',
    'return true',
  ],
  [
    "a cause's end wakes nobody",
    'health/inhibitions.ts',
    'this.#index.awaitEnd(inhibition, firing.symptom, firing.id, destinationId)',
    'Promise.resolve(true)',
  ],
];

const OF_RESOLVES = [
  ['a resolve does not wait', FLAPPING, 'waitMs > 0 && until > now', 'false'],
  ['a resolve waits twice as long', FLAPPING, '?? 0) * 1000', '?? 0) * 2000'],
  ['a flap is heard', ADVANCE, 'resolveCancelledBy(event, job, event.now)', 'undefined'],
  ['sendResolved is ignored', ADVANCE, 'return !isOff ||', 'return true ||'],
  [
    'a firing that went out with resolves gets none',
    ADVANCE,
    '=== false && !awaitsResolve(record)',
    '=== false',
  ],
  [
    'without resolves, a message stays at FIRING',
    ADVANCE,
    'copyResolve(event, resolve, one, { isFormer, isEdit: true });',
    '',
  ],
  [
    'the resolve of a firing that was held is sent',
    ADVANCE,
    'of needlessResolves(event, handingOverFrom(facts)))',
    'of [])',
  ],
];

/** Those that this family must catch, in the form of `BREAKS`. */
export const QUIET_BREAKS = [...OF_MUTES, ...OF_SCHEDULES, ...OF_INHIBITIONS, ...OF_RESOLVES];
