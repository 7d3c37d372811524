import type { EventRecord, Payload } from '../../contract/items/event-record.js';
import { notificationIdOf } from '../../contract/messages/ids.js';
import type { Notification } from '../../contract/messages/message.js';
import type { Facts } from './event.js';
import { changeOf } from './incident.js';
import type { Entry } from './notification.js';
import { knownAt } from './owed.js';

// Which repeats people see, and which only edit.

/** Whether an address has taken a firing of its open incident. */
export function isKnownToFire({ incident, told, groupKey }: EventRecord): boolean {
  return incident.state === 'firing' && told?.[0] === incident.number && groupKey === undefined;
}

/** When people last saw an incident that they know of. */
export function seenAtOf({ reminder, told = [0, 0, 0] }: EventRecord): number {
  return Math.max(reminder?.seenAt ?? 0, told[1] + told[2]);
}

/** With `remindSeconds` the time decides. Otherwise an alert group or a sender says that it is a new ping. */
export function repeatOf(
  { record, now }: { record: EventRecord; now: number },
  firing: Entry,
  { place, reminding }: Facts,
): Entry['repeat'] {
  if (firing.state !== 'ALERT') return undefined;
  if (reminding && now >= seenAtOf(record) + reminding.everyMs) return 'reminder';
  const heard = place && knownAt(record.incident.owed, place, firing);
  if (changeOf(firing, heard?.severity) !== 'repeat') return undefined;
  if (reminding) return 'edit';
  if ((firing.pingedAt ?? 0) > (heard?.pingedAt ?? 0)) return 'reminder';
  return firing.isEdit ? 'edit' : undefined;
}

/** Whether it is an alert group's ping for new members, and so as urgent as a new firing. */
export function bringsMembers({ job, envelope }: Payload): boolean {
  return !!job.alertGroup?.joined && envelope.pingedAt === job.message.endTime;
}

/** The latest firing again. Made again after a crash, it is the same notification. */
export function reminderOf({ job: old, envelope }: Payload, dueAt: number, now: number): Notification {
  const job = { ...old, message: { ...old.message, endTime: dueAt } };
  const { routedBy, copyOf } = envelope;
  return {
    id: notificationIdOf(job),
    job,
    envelope: { stamp: now * 1000, routedBy, copyOf },
    messageId: '',
    sequence: '0',
    receiveCount: 1,
    sentAt: now,
    redriven: 'no',
  };
}
