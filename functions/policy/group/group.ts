import type { Member } from '../../contract/api/job.js';
import { isWorse, SEVERITIES, type Severity } from '../../contract/api/severity.js';
import type { Group, GroupIncident, Membership, News, Unsent } from '../../contract/items/group.js';
import type { MemberChange } from '../../contract/messages/member.js';
import { kindOf, newsDueAt, reminderDueAt, type Setting, type Told } from './due.js';
import type { Members } from './job.js';
import { type Arrived, afterChange } from './membership.js';

// All that can happen to an alert group: a member changes, or the group looks at its members and decides on a message.

/** Messages go on naming resolved members until a ping ends a period this long, since a message may be superseded. */
const PERIOD_MS = 3_600_000;
const MAX_RULES = 5;
const NO_NEWS: News = { joined: 0 };

export const NO_GROUP: Group = {
  state: 'closed',
  groupLabels: {},
  isSenders: false,
  sequence: '0',
  sentAt: 0,
  round: 0,
  period: 0,
  timers: [],
};

type Open = Exclude<Group, { state: 'closed' }>;
type Firing = Extract<Membership, { state: 'firing' }>;

/** The group is saved before its members are. So after a crash it may have counted a change that they have yet to get. */
export function onChange(
  before: Group,
  was: Membership | undefined,
  arrived: Arrived,
  now: number,
): { group: Group; membership: Membership | undefined } {
  const { change, sequence } = arrived;
  const membership = afterChange(was, arrived, before);
  if (membership === was || BigInt(sequence) <= BigInt(before.sequence)) return { group: before, membership };
  const { teamId = before.teamId, grouping = before } = change.kind === 'notification' ? change : {};
  const known: Group = {
    ...before,
    teamId,
    groupLabels: grouping.groupLabels,
    isSenders: grouping.isSenders,
    sequence,
  };
  const group =
    known.state === 'closed' && membership?.state === 'firing'
      ? opened(known, membership.listed.member, now)
      : known;
  const staysOn = change.kind === 'listedAgain' && was?.state === 'firing';
  if (group.state === 'closed' || staysOn) return { group, membership };

  const count = (isCounted: (one: Membership) => boolean): number =>
    Number(!!membership && isCounted(membership)) - Number(!!was && isCounted(was));
  const { incident } = group;
  const counted: GroupIncident = {
    ...incident,
    firing: incident.firing + count(({ state }) => state === 'firing'),
    resolved: incident.resolved + count((one) => 'period' in one && one.period === group.period),
    mayOweResolve:
      incident.mayOweResolve || (change.kind === 'notification' && change.hasManyWays) || undefined,
    changedAt: incident.changedAt ?? now,
    news: { ...incident.news, since: incident.news.since ?? now, lastAt: now },
  };
  if (membership?.state === 'firing')
    return { group: withFiring({ ...group, incident: counted }, was, membership, change, now), membership };
  const hasResolves = counted.news.hasResolves || was?.state === 'firing';
  return {
    group: { ...group, incident: { ...counted, news: { ...counted.news, hasResolves } } },
    membership,
  };
}

function opened(group: Group, { alertId, message: { labels = {}, startTime } }: Member, now: number): Open {
  const counts = { firing: 0, resolved: 0, periodSince: now, news: NO_NEWS };
  const incident = { since: startTime, openedAt: now, firsts: [], shared: { alertId, labels }, ...counts };
  return { ...group, state: 'gathering', incident };
}

function withFiring(
  group: Open,
  was: Membership | undefined,
  is: Firing,
  change: MemberChange,
  now: number,
): Open {
  const { eventId, alertId, message } = is.listed.member;
  const { severity, labels = {} } = message;
  const { since, firsts, shared, news } = group.incident;
  const { grouping, isReminder } = change.kind === 'notification' ? change : {};
  const { rule = firsts[0]?.rule ?? '' } = grouping ?? {};
  const first = {
    eventId,
    alertId,
    group: is.listed.member.group,
    severity,
    labels,
    way: is.listed.way,
    rule,
  };
  const isNew = (one?: Membership): boolean => !!one && 'listed' in one && one.listed.round === group.round;
  const repeated = isNew(is) ? undefined : isReminder ? 'reminder' : is.sender ? undefined : 'job';
  const incident: GroupIncident = {
    ...group.incident,
    since: Math.min(since, message.startTime),
    firsts: firsts.some((one) => one.rule === rule) ? firsts : [...firsts, first].slice(0, MAX_RULES),
    shared: {
      alertId: shared.alertId === alertId ? alertId : undefined,
      labels: Object.fromEntries(
        Object.entries(shared.labels).filter(([name, value]) => labels[name] === value),
      ),
    },
    news: {
      ...news,
      // What was held back has waited for another reason than to gather.
      since: group.state === 'told' && group.holds ? now : news.since,
      // One that flaps between two pings is one new member.
      joined: news.joined + Number(isNew(is) && !isNew(was)),
      worseAt:
        news.worseAt ?? (group.state === 'told' && isWorse(severity, group.told.severity) ? now : undefined),
      repeated: news.repeated === 'reminder' ? 'reminder' : (repeated ?? news.repeated),
    },
  };
  // A firing that gets here is not held.
  return { ...withoutHolds(group), incident };
}

/** What held its members may have ended. */
export function withoutHolds<Any extends Group>(group: Any): Any {
  return group.state === 'told' && group.holds ? { ...group, holds: undefined } : group;
}

/**
 * Decides on a message, which is `unsent` in the result. Where a count differs from a whole list, the list is right.
 * `holds` are given if `needsHolds` has asked, and they hold all its members.
 */
export function onLook(
  before: Group,
  members: Members,
  holds: Told['holds'],
  setting: Setting,
  now: number,
): Group {
  if (before.state === 'closed') return before;
  const firing = countOf(members.firing, before.incident.firing);
  const resolved = countOf(members.resolved, before.incident.resolved);
  const group = { ...before, ...(holds && { holds }), incident: { ...before.incident, firing, resolved } };
  const isDue = newsDueAt(group, setting) <= now;
  const severity = members.firing.listed[0]?.member.message.severity;
  if (!severity) return isDue ? onLastResolve(group, members, setting, now) : group;
  if (group.state === 'gathering') return isDue ? say(group, 'ping', severity, now) : group;
  if (reminderDueAt(group, setting) <= now) return say(group, 'ping', severity, now);
  const kind = kindOf(group, setting);
  if (isDue) return say(group, kind, severity, now);

  const { changedAt, news } = group.incident;
  const incident = { ...group.incident, changedAt: undefined, news: kind === 'edit' ? NO_NEWS : news };
  // While a higher severity gathers, an edit that showed it would ping too soon.
  const edits = setting.canEdit && changedAt !== undefined && !isWorse(severity, group.told.severity);
  return edits
    ? say({ ...group, incident, told: { ...group.told, severity } }, 'edit', severity, now)
    : { ...group, incident };
}

/** Members that nobody has heard of are named by the resolve, unless there is no message that it could end, or nobody gets it. */
function onLastResolve(group: Open, { resolved }: Members, { options }: Setting, now: number): Group {
  const unheard = resolved.listed.filter(({ round }) => round === group.round);
  const worst = SEVERITIES.find((one) => unheard.some(({ member }) => member.message.severity === one));
  if (worst && (group.state === 'gathering' || options.sendResolved === false))
    return say(group, 'late', worst, now);
  return group.state === 'told' ? say(group, 'resolve', group.told.severity, now) : closed(group);
}

function say(group: Open, kind: Unsent['kind'], severity: Severity, now: number): Group {
  const { incident, round, period } = group;
  const last = group.state === 'told' ? group.told : undefined;
  const sentAt = Math.max(now, group.sentAt + 1);
  const isPing = kind === 'ping' || kind === 'late';
  const ping = isPing || !last ? { pingedAt: sentAt, joined: incident.news.joined } : last;
  const { pingedAt, joined } = ping;
  const unsent = { kind, pingedAt, joined, round: round - Number(!isPing), severity, period, incident };
  const said = { ...group, sentAt, unsent };
  if (kind === 'resolve') return closed(said);
  if (kind === 'edit') return said;
  const endsPeriod = kind === 'ping' && now - incident.periodSince >= PERIOD_MS;
  return {
    ...said,
    state: 'told',
    round: round + Number(isPing),
    period: period + Number(endsPeriod),
    told: { severity, at: sentAt, pingedAt, joined },
    incident: {
      ...incident,
      ...(endsPeriod && { resolved: 0, periodSince: now }),
      changedAt: undefined,
      news: NO_NEWS,
    },
  };
}

function closed({
  teamId,
  groupLabels,
  isSenders,
  sequence,
  sentAt,
  round,
  period,
  timers,
  unsent,
}: Group): Group {
  const kept = { teamId, groupLabels, isSenders, sequence, sentAt, timers, unsent };
  return { state: 'closed', ...kept, round: round + 1, period: period + 1 };
}

function countOf({ listed, hasMore }: Members['firing'], counted: number): number {
  return hasMore ? Math.max(counted, listed.length + 1) : listed.length;
}
