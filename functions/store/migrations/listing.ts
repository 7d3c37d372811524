import type { Job } from '../../contract/api/job.js';
import type { EventRecord } from '../../contract/items/event-record.js';
import { alertKeyOf, isGroupEvent } from '../../contract/messages/ids.js';
import type { ListUpdate } from '../../contract/messages/list-update.js';
import { firesDirectly } from '../../policy/event/incident.js';

/** Formats 1 and 1.1 had no list of alerts. An `eventId` that the record has cut names neither its alert nor its message group. */
export function isUnlisted({ incident, listed, eventId }: EventRecord): boolean {
  const isCut = eventId.length > 256 && eventId.endsWith('…');
  return firesDirectly(incident) && !listed && !isCut && !isGroupEvent(eventId);
}

/** What such a record knows of its firing. Its sender's next repeat brings the rest, unless that is `held` already. */
export function listUpdateOf(
  record: EventRecord,
  held: Job | undefined,
  teamId: string | undefined,
): ListUpdate | undefined {
  const { eventId, destinationId, group, alertKey, incident, recent } = record;
  const rows = recent.slice(recent.findLastIndex(({ state }) => state === 'OK') + 1);
  // A test message that was waiting passes for a firing.
  if (!held && !rows.some(({ state }) => state === 'ALERT')) return undefined;
  const sentAt = rows[0]?.dispatchedAt ?? Math.floor(record.last / 1000);
  const { since = sentAt, severity = 'critical' } = incident.state === 'closed' ? {} : incident;
  const title = rows.at(-1)?.title ?? eventId;
  const [name = ''] = title.split(': ');
  const time = Math.min(since, sentAt);
  const job: Job = held ?? {
    v: 1,
    eventId,
    // Only its hash was kept, but a source's title begins with it.
    alertId: alertKeyOf(name) === alertKey ? name : undefined,
    teamId,
    group,
    channel: { type: 'webhook', webhookId: destinationId },
    message: { title, body: '', state: 'ALERT', severity, startTime: time, endTime: time },
  };
  return { job, sequence: '0', sentAt, dispatchedAt: sentAt, number: incident.number };
}
