const ADVANCE = 'policy/event/advance.ts';
const FLAPPING = 'policy/event/flapping.ts';
const INHIBITION = 'policy/hold/inhibition.ts';
const MUTE = 'policy/hold/mute.ts';
const OPTIONS = 'policy/hold/options.ts';
const SCHEDULE = 'policy/hold/schedule.ts';
const TARGETS = 'policy/route/targets.ts';
const GROUP = 'policy/group/group.ts';
const DUE = 'policy/group/due.ts';
const GROUPING = 'policy/group/grouping.ts';
const REPEAT = 'policy/event/repeat.ts';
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
    '...optionsOf(definition), ...rule?.options',
    '...rule?.options, ...optionsOf(definition)',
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
    'handOverTo(event, resolve, one, { isFormer, isEdit: true });',
    '',
  ],
  [
    'the resolve of a firing that was held is sent',
    ADVANCE,
    'of needlessResolves(event, handingOverFrom(facts)))',
    'of [])',
  ],
];

const OF_GROUPS = [
  ["Prometheus's alerts are not grouped", OPTIONS, "? ['alertname'] : undefined", '? undefined : undefined'],
  ["a program gets a sender's groups", GROUPING, ' && isReadByPeople(destination);', ';'],
  ['two rules share a group', GROUPING, 'keyOf(rule, ', 'keyOf('],
  ["the labels' values make no group", GROUPING, '...pairs.flat()', '...groupBy'],
  [
    'an edit of groupBy moves a member',
    'policy/event/owed.ts',
    'groupsIn(told)[0]?.id ?? (isAlone ? undefined : byOptions)',
    'byOptions',
  ],
  [
    'a member whose message comes again goes alone',
    ADVANCE,
    'firing && groupFor(owed, firing, groupKey) === undefined',
    'firing',
  ],
  [
    'a held firing joins its group',
    ADVANCE,
    'if (isOnHold(entry) || entry.closes) return false;',
    'if (entry.closes) return false;',
  ],
  [
    "a group does not hear of a member's resolve",
    ADVANCE,
    'for (const { id } of groups)',
    'for (const { id } of [])',
  ],
  ['a new group does not wait', DUE, 'since + groupWaitSeconds * 1000', 'since'],
  ['a group has no interval', DUE, 'lastMessageAt + groupIntervalSeconds * 1000', 'lastMessageAt'],
  ['a higher severity waits for the interval', DUE, 'firing <= 0 || worseAt !== undefined', 'firing <= 0'],
  ['a new member is never announced', DUE, 'news.joined > 0 || ', ''],
  [
    'the last resolve waits for the interval',
    DUE,
    'firing <= 0 || worseAt !== undefined',
    'worseAt !== undefined',
  ],
  ["a sender's payload waits for the interval", DUE, 'if (group.isSenders) {', 'if (false) {'],
  [
    "a program does not hear of a member's resolve",
    DUE,
    '(isSenders || !setting.isReadByPeople)',
    'isSenders',
  ],
  ['a message is edited late', DUE, 'EDIT_AFTER_MS = 4000', 'EDIT_AFTER_MS = 14_000'],
  [
    'a group that came and went is never named',
    GROUP,
    'if (worst && (group.state',
    'if (false && (group.state',
  ],
  [
    'a group has the severity of its mildest',
    GROUP,
    'members.firing.listed[0]',
    'members.firing.listed.at(-1)',
  ],
  [
    'a large group counts only those that it names',
    GROUP,
    'hasMore ? Math.max(counted, listed.length + 1) : listed.length',
    'listed.length',
  ],
  [
    'a message that a crash kept back is lost',
    'deliver/group/group.ts',
    'await send(await items.load())',
    '{ ...(await items.load()), unsent: undefined }',
  ],
  [
    'a member that a payload lacks stays',
    'deliver/group/sender-list.ts',
    'leftOut: step.leftOut',
    'leftOut: []',
  ],
  [
    'a member that is listed again stays out',
    'deliver/group/sender-list.ts',
    'listedAgain: step.item.listedAgain',
    'listedAgain: []',
  ],
  [
    'a member that was left out before it joined stays',
    'policy/group/sender-list.ts',
    'return isMissing',
    'return false',
  ],
];

const OF_REMINDERS = [
  ['a lone alert has no reminder', ADVANCE, 'wanted.at > event.now || event.pending.some(isWaiting)', 'true'],
  [
    'a lone reminder comes early',
    'deliver/event/reminders.ts',
    'values.remindSeconds * 1000',
    'values.remindSeconds * 500',
  ],
  ['with reminders, a repeat pings', REPEAT, "if (reminding) return 'edit';", ''],
  ['a group has no reminder', DUE, '|| !remindSeconds || group.holds', '|| true'],
  ["a group's reminder comes early", DUE, 'remindSeconds * 1000', 'remindSeconds * 500'],
  ['a group of held members reminds', 'deliver/group/group.ts', 'needsHolds(group, setting, now)', 'false'],
  [
    "a group's reminder outlasts what held it",
    'deliver/group/group.ts',
    'group = withoutHolds(group);',
    'group = { ...group, holds: group.holds && [] };',
  ],
  [
    "Prometheus's alerts have no reminder",
    OPTIONS,
    'remindSeconds: PROMETHEUS_REMIND_SECONDS',
    'remindSeconds: 0',
  ],
];

/** Those that this family must catch, in the form of `BREAKS`. */
export const QUIET_BREAKS = [
  ...OF_MUTES,
  ...OF_SCHEDULES,
  ...OF_INHIBITIONS,
  ...OF_RESOLVES,
  ...OF_GROUPS,
  ...OF_REMINDERS,
];
