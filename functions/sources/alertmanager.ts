import * as z from 'zod';
import { caseless, type JobInput, MAX_JOB_BYTES } from '../contract/api/job.js';
import { parse } from '../contract/api/parse.js';
import { severityIn } from '../contract/api/severity.js';
import type { SourceDefinition } from '../contract/api/source.js';
import type { AlertUpdate } from '../contract/messages/alert-update.js';
import { hashOf } from '../contract/messages/ids.js';
import { fit, fitting, jsonBytes } from '../util/text.js';
import {
  type Format,
  jobAt,
  lines,
  paragraphs,
  type Reading,
  readEach,
  someText,
  someTexts,
  someTime,
} from './format.js';

const TITLE_CHARACTERS = 1000;
const GROUP_CHARACTERS = 200;
const ANNOTATION_BYTES = 8000;
const GROUP_LABELS_BYTES = 4000;
/** A message has room for twice this in any script. */
const LIST_BYTES = 160_000;
/** The labels that most often say where an alert is. */
const PLACES = ['instance', 'host', 'node', 'cluster', 'namespace', 'pod', 'service'];

// https://prometheus.io/docs/alerting/latest/configuration/#webhook_config
export const groupSchema = z.object({
  alerts: z.array(z.unknown()),
  truncatedAlerts: z.int().min(0).catch(0),
  externalURL: z.string().max(2000).catch(''),
  receiver: someText,
  groupKey: someText,
  groupLabels: someTexts.catch({}),
});

export const alertSchema = z.object({
  status: caseless(z.enum(['firing', 'resolved'])),
  labels: someTexts,
  annotations: someTexts,
  startsAt: someTime,
  endsAt: someTime,
  generatorURL: someText,
  fingerprint: someText,
});

export type Alert = z.output<typeof alertSchema>;

/** What a format that is built on this one changes. */
interface Changes extends Partial<Pick<JobInput['message'], 'link' | 'state'>> {
  name?: string;
  /** More lines for the body. */
  extras?: Record<string, string | undefined>;
}

export function updateOf(
  alert: Alert,
  source: SourceDefinition & { repeatAfterSeconds?: number },
  receivedAt: number,
  changes: Changes = {},
): AlertUpdate {
  const { labels, annotations } = alert;
  const { alertname } = labels;
  if (!alert.fingerprint && Object.keys(labels).length === 0)
    throw new Error('it has neither labels nor a fingerprint');
  // The job would be refused too, but only after its labels were sorted and copied.
  if (jsonBytes(labels) > MAX_JOB_BYTES)
    throw new Error(`labels: expected at most ${MAX_JOB_BYTES} bytes of JSON`);
  const isFiring = alert.status === 'firing';
  const startTime = alert.startsAt ?? Math.min(receivedAt, alert.endsAt ?? receivedAt);
  // A firing's own end, where it has one, is when Prometheus's word on it expires.
  const endTime = Math.max(startTime, (!isFiring && alert.endsAt) || receivedAt);
  const { name = alertname, state = isFiring ? 'ALERT' : 'OK', link = alert.generatorURL, extras } = changes;
  const { summary, description, message, runbook_url: runbook, ...notes } = annotations;
  const title = [...new Set([name, summary].filter(Boolean))].join(': ') || 'Alert';
  // Grafana keeps its own state in names that start so, also in what it sends through Alertmanager.
  const shown = Object.entries(notes).filter(([label]) => !label.startsWith('__'));
  const ours = { Runbook: runbook, ...(extras ?? { Series: notes.__value_string__ }) };
  const fingerprint = alert.fingerprint || fingerprintOf(labels);
  const job = jobAt(source, {
    eventId: state === 'INSUFFICIENT_DATA' ? `test-${fingerprint}` : fingerprint,
    ...namesOf(labels),
    message: {
      title: fit(title, TITLE_CHARACTERS),
      body: paragraphs(
        title.length > TITLE_CHARACTERS ? summary : '',
        description,
        message,
        lines([...shown, ...Object.entries(ours)]),
      ),
      state,
      severity: severityIn(labels) ?? severityIn(annotations),
      startTime,
      endTime,
      link,
      labels,
      annotations: keptOf(annotations),
    },
  });
  const { id: sourceId, repeatAfterSeconds } = source;
  // A resolve comes after its own firing, even if it ends as it starts.
  const time = isFiring ? startTime : Math.max(endTime, startTime + 1);
  return { sourceId, job, time, receivedAt, repeatAfterSeconds };
}

/** The shortest first, so that one long text costs no other its place. The first that does not fit is cut. */
function keptOf(annotations: Record<string, string>): Record<string, string> {
  if (jsonBytes(annotations) <= ANNOTATION_BYTES) return annotations;
  const pairs = Object.entries(annotations).sort(([, a], [, b]) => a.length - b.length);
  const kept: [string, string][] = [];
  let room = ANNOTATION_BYTES;
  for (const [name, text] of pairs) {
    room -= jsonBytes([name]) + 1;
    if (room < jsonBytes('…')) break;
    const shown = fit(text, room, { measure: jsonBytes });
    kept.push([name, shown]);
    room -= jsonBytes(shown);
  }
  return Object.fromEntries(kept);
}

/** Sorting the pairs themselves would make each a text again at every comparison. */
export function fingerprintOf(labels: Record<string, string>): string {
  const pairs = Object.keys(labels).map((name) => ({ name, text: `${name},${labels[name]}` }));
  pairs.sort((a, b) => Number(a.text > b.text) - Number(a.text < b.text));
  return hashOf(...pairs.flatMap(({ name }) => [name, labels[name]]));
}

/** What rules and mutes know an alert with these labels by. */
export function namesOf(labels: Record<string, string>): Pick<JobInput, 'alertId' | 'group'> {
  return { alertId: labels.alertname || undefined, group: groupOf(labels) };
}

/** What tells an alert from the others of its rule, where there is room for only a few labels. */
function groupOf(labels: Record<string, string>): string | undefined {
  const places = PLACES.filter((name) => labels[name]);
  const others = Object.keys(labels).filter((name) => name !== 'alertname' && name !== 'severity');
  const names = places.length > 0 ? places : others.sort();
  return (
    fit(
      names
        .slice(0, 3)
        .map((name) => `${name}=${labels[name]}`)
        .join(', '),
      GROUP_CHARACTERS,
    ) || undefined
  );
}

/** Has each update say which of its sender's groups it came in. */
export function inGroup(
  { updates, problems }: Reading,
  { externalURL, receiver, groupKey, groupLabels, truncatedAlerts: truncated }: z.output<typeof groupSchema>,
  { id, to, repeatAfterSeconds = 0 }: SourceDefinition & { repeatAfterSeconds?: number },
  at: number,
): Reading {
  const key = hashOf(id, groupKey, fingerprintOf(groupLabels));
  const isReminder = updates.every(
    ({ job, time }) => job.message.state === 'ALERT' && time <= at - repeatAfterSeconds * 1000,
  );
  const labels = Object.fromEntries(fitting(Object.entries(groupLabels), GROUP_LABELS_BYTES));
  const idsOf = (state: string): string[] =>
    updates.flatMap(({ job }) => (job.message.state === state ? job.eventId : []));
  const all = [idsOf('ALERT'), idsOf('OK')];
  const [firing = [], resolved = []] = all.map((ids) => fitting(ids, LIST_BYTES));
  const count = firing.length + resolved.length;
  const isWhole = truncated === 0 && problems.length === 0 && count === all.flat().length;
  const list = { key, at, from: hashOf(externalURL, receiver).slice(0, 8), isWhole, to, firing, resolved };
  return {
    updates: updates.map((update) => ({ ...update, senderGroup: { key, at, labels, isReminder } })),
    problems,
    truncated,
    list: Object.keys(labels).length > 0 && count > 0 ? list : undefined,
  };
}

export const alertmanager: Format<'alertmanager'> = (payload, source, receivedAt) => {
  const group = parse(groupSchema, payload, 'invalid_input', 'Alertmanager payload');
  const { alerts, externalURL } = group;
  const reading = readEach(alerts, (input) => {
    const alert = parse(alertSchema, input, 'invalid_input', 'alert');
    return updateOf(alert, source, receivedAt, { link: alert.generatorURL || externalURL });
  });
  return inGroup(reading, group, source, receivedAt);
};
