import type { Job, Member } from '../../contract/api/job.js';
import { EVERY_LABEL } from '../../contract/api/notify.js';
import type { Payload } from '../../contract/items/event-record.js';
import { type EventAt, hashOf, wayOf } from '../../contract/messages/ids.js';
import { leasedEventOf } from '../../contract/messages/lease.js';
import type { Grouping, MemberChange, SenderGroup } from '../../contract/messages/member.js';
import { BY_HAND } from '../../contract/messages/message.js';
import { fit, fitting, jsonBytes, shownId } from '../../util/text.js';
import type { Effect } from '../event/event.js';
import { isReadByPeople, type Options, type Saved, tellsAnyone } from '../hold/options.js';
import { labelOf } from '../route/match.js';

const TITLE_CHARACTERS = 1000;
/** Of a body, of the labels, of a link, and of all else. */
const PART_BYTES = 16_000;

/** The alert group that a firing joins at a destination, if any. Teams never share one, nor do two rules. */
export function groupingOf(
  job: Job,
  sender: SenderGroup | undefined,
  { values: { groupBy }, rule }: Options,
  destination: Saved,
): Grouping | undefined {
  if (job.message.state !== 'ALERT' || !tellsAnyone(destination)) return undefined;
  const keyOf = (...parts: string[]): string => hashOf(destination.id, job.teamId, ...parts);
  const ruleKey = hashOf(rule, String(leasedEventOf(job.eventId) !== undefined)).slice(0, 8);
  if (!groupBy) {
    const isSenders = sender && Object.keys(sender.labels).length > 0 && isReadByPeople(destination);
    return isSenders
      ? { groupKey: keyOf(sender.key), groupLabels: sender.labels, isSenders, rule: ruleKey }
      : undefined;
  }
  if (groupBy.includes(EVERY_LABEL)) return undefined;
  const pairs = [...new Set(groupBy)].sort().flatMap((name): [string, string][] => {
    const value = labelOf(job, name);
    return value ? [[name, value]] : [];
  });
  const groupLabels = Object.fromEntries(pairs.map(([name, value]) => [name, shownId(value)]));
  return { groupKey: keyOf(rule, ...pairs.flat()), groupLabels, isSenders: false, rule: ruleKey };
}

/** What a group is to hear of a member's notification. */
export function memberChangeOf(
  { destinationId, eventKey }: EventAt,
  { entry: { position, incident }, groupKey, grouping, hasManyWays }: Effect & { kind: 'tellGroup' },
  { job, envelope }: Payload,
): MemberChange {
  const { senderGroup, endedBecause } = envelope;
  // A list of members has no room for each one's body.
  const isSilent = endedBecause !== undefined && !endedBecause.startsWith(BY_HAND);
  const member = memberOf(job, isSilent ? ' (its sender fell silent)' : '');
  const sender = senderGroup && { key: senderGroup.key, at: senderGroup.at };
  const ids = { destinationId, groupKey, eventKey, teamId: job.teamId, way: wayOf(envelope) };
  return {
    kind: 'notification',
    ...ids,
    member,
    position,
    incident,
    sender,
    isReminder: senderGroup?.isReminder,
    hasManyWays,
    grouping,
  };
}

/** As much of a job as its group keeps. */
function memberOf({ eventId, alertId, group, message }: Job, note: string): Member {
  const { title, body, link, labels, state, severity, startTime, endTime, ...rest } = message;
  return {
    eventId: shownId(eventId),
    alertId: alertId && shownId(alertId),
    group: group && shownId(group),
    message: {
      ...Object.fromEntries(fitting(Object.entries(rest), PART_BYTES)),
      state,
      severity,
      startTime,
      endTime,
      title: fit(title, TITLE_CHARACTERS) + note,
      body: fit(body, PART_BYTES, { measure: jsonBytes }),
      link: link && jsonBytes(link) <= PART_BYTES ? link : undefined,
      labels: labels && Object.fromEntries(fitting(Object.entries(labels), PART_BYTES)),
    },
  };
}
