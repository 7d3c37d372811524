import type { AlertGroup, Job, Member } from '../../contract/api/job.js';
import type { First, Group, GroupIncident, ListedMember, Unsent } from '../../contract/items/group.js';
import { groupEventIdOf } from '../../contract/messages/ids.js';
import type { Envelope } from '../../contract/messages/message.js';
import { fit, fitting, jsonBytes } from '../../util/text.js';
import type { Matched } from '../route/match.js';
import type { Setting } from './due.js';
import { textOf } from './text.js';

/** With the job's own text, they are within its limit. Each has room for the largest member. */
const FIRING_BYTES = 150_000;
const RESOLVED_BYTES = 70_000;
/** Of a member's body, where it is one of several. */
const BODY_BYTES = 1000;

interface Part {
  listed: ListedMember[];
  hasMore: boolean;
}

/** The start of a group's two lists. */
export interface Members {
  /** The most severe first, and then the newest. */
  firing: Part;
  /** Those of the present period, the latest first. */
  resolved: Part;
}

export interface GroupAt {
  destinationId: string;
  groupKey: string;
}

/** How many of each list a message can name. */
export function mostNamed({ isReadByPeople }: Setting): number {
  return isReadByPeople ? 100 : 500;
}

/** A member whose rule a group goes by, as rules see it. */
export function matchedOf({ teamId }: Group, first: First): Matched {
  const { eventId, alertId, group, severity, labels } = first;
  return { eventId, alertId, teamId, group, message: { severity, labels } };
}

/** A group's message. Made again after a crash, it is the same notification. */
export function jobOf(
  { destinationId, groupKey }: GroupAt,
  group: Group,
  unsent: Unsent,
  members: Members,
  { options: { sendResolved = true } }: Setting,
): { job: Job; envelope: Envelope } {
  const { kind, severity, pingedAt, incident } = unsent;
  const alertGroup = { groupLabels: group.groupLabels, ...contentOf(unsent, members) };
  const text = textOf(alertGroup, incident.shared.labels);
  const state = kind === 'resolve' ? 'OK' : 'ALERT';
  const job: Job = {
    v: 1,
    eventId: groupEventIdOf(groupKey),
    alertId: incident.shared.alertId,
    teamId: group.teamId,
    group: text.group,
    channel: { type: 'webhook', webhookId: destinationId },
    message: { ...text.message, state, severity, startTime: incident.since, endTime: group.sentAt },
    alertGroup,
  };
  const stamp = group.sentAt * 1000;
  return {
    job,
    envelope: { stamp, incident: incident.openedAt, pingedAt, isEdit: kind === 'edit', sendResolved },
  };
}

function contentOf(
  { kind, round, joined, incident }: Unsent,
  members: Members,
): Omit<AlertGroup, 'groupLabels'> {
  const unheard = members.resolved.listed.filter((one) => one.round === round);
  const [firing, resolved] =
    kind === 'late'
      ? [unheard.map((one) => ({ ...one, end: undefined })), []]
      : [members.firing.listed, members.resolved.listed];
  const counts =
    kind === 'late'
      ? { firing: members.resolved.hasMore ? joined : unheard.length, resolved: 0 }
      : { firing: incident.firing, resolved: incident.resolved };
  const show = ({ member, end, round: joinedIn }: ListedMember): Member => {
    const message = {
      ...member.message,
      ...(end && { ...end, body: end.body || member.message.body, state: 'OK' as const }),
    };
    const isAlone = counts.firing + counts.resolved === 1;
    const body = isAlone ? message.body : fit(message.body, BODY_BYTES, { measure: jsonBytes });
    return { ...member, message: { ...message, body }, isNew: joinedIn === round || undefined };
  };
  const shown = fitting(firing.map(show), FIRING_BYTES);
  shown.push(...fitting(resolved.map(show), RESOLVED_BYTES + (shown.length > 0 ? 0 : FIRING_BYTES)));
  return shown.length > 0 ? { ...counts, joined, members: shown } : expired(incident);
}

/** For the resolve of a group whose members have outlasted their items. */
function expired({ firsts, since }: GroupIncident): Omit<AlertGroup, 'groupLabels'> {
  const { eventId, alertId, group, severity, labels } = firsts[0] as First;
  const times = { startTime: since, endTime: since };
  const message = { title: alertId ?? 'Alert', body: '', state: 'OK', severity, labels, ...times } as const;
  return { firing: 0, resolved: 1, joined: 0, members: [{ eventId, alertId, group, message }] };
}

/** What a route's rules are to see of a job. A group's goes wherever any of its members would. */
export function routedAs(job: Job): Matched[] {
  return job.alertGroup?.members.map((member) => ({ ...member, teamId: job.teamId })) ?? [job];
}
