import type { Job } from '../../contract/api/job.js';
import type { Severity } from '../../contract/api/severity.js';
import type { EventRecord, Payload } from '../../contract/items/event-record.js';
import type { Place, Reference } from '../../contract/items/incident.js';
import { hashOf } from '../../contract/messages/ids.js';
import { changeOf, type Story } from './incident.js';
import { idempotencyKeyAt } from './keys.js';
import type { Entry } from './notification.js';
import { knownAt } from './owed.js';

/** What an attempt tells an address, which depends on what that has been told. */
export interface Request {
  key: string;
  job: Job;
  story: Story;
  reference?: Reference;
  isEditOnly?: boolean;
}

export function requestAt(record: EventRecord, entry: Entry, payload: Payload, place: Place): Request {
  const { closes, repeat } = entry;
  const known = knownAt(record.incident.owed, place, entry);
  const { job, story } = toTell(payload, known?.severity, repeat);
  // The address may have changed since the facts were read.
  const isEditOnly = closes?.isEdit ?? (repeat === 'edit' && story.change === 'repeat');
  const key = idempotencyKeyAt(record.recent, entry, place.address);
  return { key, job, story, reference: (closes ?? known)?.reference, isEditOnly };
}

/** The resolve that was cancelled is no longer kept, and a lost one never came, so it is made of the new firing. */
export function oldResolveOf({ recent }: EventRecord, firing: Entry, { job }: Payload): Request {
  const row = recent.findLast(({ state, incident }) => state === 'OK' && incident === firing.incident - 1);
  const message = { ...job.message, state: 'OK', title: row?.title ?? job.message.title } as const;
  const key = row?.id ?? hashOf(firing.id, 'OK');
  return { key, ...toTell({ job: { ...job, message }, envelope: {} }, undefined) };
}

/** What a receiver is to be told. `heard` is the severity of the last firing of this incident that it took. */
export function toTell(
  { job, envelope: { shown } }: { job: Job; envelope: Pick<Payload['envelope'], 'shown'> },
  heard: Severity | undefined,
  repeat?: Entry['repeat'],
): { job: Job; story: Story } {
  const { message } = job;
  const since = Math.min(message.startTime, shown?.since ?? Infinity);
  const change = changeOf(message, heard);
  const story: Story = { change: change === 'repeat' && repeat === 'reminder' ? repeat : change, since };
  if (story.change !== 'resolve' || !shown) return { job, story };
  const { severity = message.severity, body = message.body, labels = message.labels } = shown;
  return { job: { ...job, message: { ...message, severity, body, labels } }, story };
}
