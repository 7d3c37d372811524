import type { Job, Member } from '../../contract/api/job.js';
import { hashOf } from '../../contract/messages/ids.js';
import { leasedEventOf } from '../../contract/messages/lease.js';
import type { Delivery } from '../receiver.js';
import { incidentKey } from '../text/notice.js';

// https://prometheus.io/docs/alerting/latest/configuration/#webhook_config

type Texts = Record<string, string>;

interface Alert {
  status: 'firing' | 'resolved';
  labels: Texts;
  annotations: Texts;
  startsAt: Date;
  endsAt: Date | typeof NO_END;
  generatorURL: string;
  fingerprint: string;
}

const NO_END = '0001-01-01T00:00:00Z';
/** An Alertmanager's or Grafana's alert has its sender's fingerprint in its `eventId`. */
const SENDERS_FINGERPRINT = /^source\/[^/]+\/([\da-f]{16})$/;

/** A lone alert is a group of its own, as with `group_by: ['...']`. */
export function alertmanagerBody({
  destination,
  job,
  story,
}: Delivery<{ id: string; sendResolved?: boolean }>): object {
  const { alertGroup, message } = job;
  const isTest = story.change === 'test';
  const lone = {
    ...job,
    eventId: isTest ? incidentKey(job, 0) : job.eventId,
    message: { ...message, startTime: story.since },
  };
  const members = alertGroup?.members ?? [lone];
  const isForFirings = destination.sendResolved === false && message.state === 'ALERT';
  const alerts = members.filter((one) => !isForFirings || one.message.state === 'ALERT').map(alertOf);
  const commonLabels = commonOf(alerts.map(({ labels }) => labels));
  const count = alertGroup ? alertGroup.firing + (isForFirings ? 0 : alertGroup.resolved) : 1;
  return {
    receiver: destination.id,
    status: statusOf(message),
    alerts,
    groupLabels: alertGroup?.groupLabels ?? commonLabels,
    commonLabels,
    commonAnnotations: commonOf(alerts.map(({ annotations }) => annotations)),
    externalURL: '',
    version: '4',
    // Programs keep their incidents by it, so it has nothing that a lone alert may change.
    groupKey: `${braced({ eventId: lone.eventId })}:${braced(alertGroup?.groupLabels ?? {})}`,
    truncatedAlerts: count - alerts.length,
  };
}

/** A test message resolves too, so that it leaves no incident open. */
function statusOf({ state }: Job['message']): Alert['status'] {
  return state === 'ALERT' ? 'firing' : 'resolved';
}

function alertOf({ eventId, alertId, group, message }: Member): Alert {
  const { title, body, severity, labels = {}, annotations, link = '' } = message;
  const original = leasedEventOf(eventId) ? fingerprintOf(labels) : SENDERS_FINGERPRINT.exec(eventId)?.[1];
  return {
    status: statusOf(message),
    labels: original ? labels : { alertname: alertId ?? title, severity, ...(group && { group }), ...labels },
    annotations: annotations ?? { summary: title, ...(body && { description: body }) },
    startsAt: new Date(message.startTime),
    endsAt: message.state === 'ALERT' ? NO_END : new Date(message.endTime),
    generatorURL: link,
    fingerprint: original ?? hashOf(eventId).slice(0, 16),
  };
}

/** Alertmanager's own: 64-bit FNV-1a over the sorted names and values, each followed by the byte 255. */
function fingerprintOf(labels: Texts): string {
  let sum = 0xcbf29ce484222325n;
  for (const text of sorted(labels).flat())
    for (const byte of [...Buffer.from(text), 255])
      sum = BigInt.asUintN(64, (sum ^ BigInt(byte)) * 0x100000001b3n);
  return sum.toString(16).padStart(16, '0');
}

function sorted(texts: Texts): [string, string][] {
  return Object.entries(texts).sort(([a], [b]) => (a < b ? -1 : 1));
}

function braced(labels: Texts): string {
  const pairs = sorted(labels).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
  return `{${pairs.join(', ')}}`;
}

function commonOf([first = {}, ...rest]: readonly Texts[]): Texts {
  return Object.fromEntries(
    Object.entries(first).filter(([name, value]) => rest.every((other) => other[name] === value)),
  );
}
