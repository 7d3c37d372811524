import type { Job } from '../../contract/api/job.js';
import { SEVERITIES, type Severity } from '../../contract/api/severity.js';
import type { Listing, Summary } from '../../contract/items/listing.js';
import { hashOf } from '../../contract/messages/ids.js';
import type { ListUpdate } from '../../contract/messages/list-update.js';
import { fit, fitting, jsonBytes, shownId } from '../../util/text.js';
import type { Matched } from '../route/match.js';

const TITLE_CHARACTERS = 1000;
const TEXT_BYTES = 4000;
const LABELS_BYTES = 16_000;
const DESTINATIONS_BYTES = 50_000;
const RESOLVED_DESTINATIONS = 20;
const CHANGES_KEPT = 10;
/** A repeat is listed anew this often, so that the listing of an alert that goes on firing does not expire. */
const RENEW_MS = 30 * 86_400_000;

type Firing = Extract<Listing, { state: 'firing' }>;
type Resolved = Extract<Listing, { state: 'resolved' }>;

export interface Step {
  listing: Listing;
  /** The incident that a new one has replaced, since its resolve never came. */
  replaced?: Resolved;
}

/** All that can happen to an alert's listing. It fires while it does at any destination. An update may come twice, or late. */
export function advance(before: Listing | undefined, update: ListUpdate): Step {
  const known = before?.to.find(({ id }) => id === update.job.channel.webhookId);
  if (before && known && BigInt(update.sequence) <= BigInt(known.sequence)) return { listing: before };
  if (update.job.message.state !== 'ALERT') return { listing: onResolve(before ?? opened(update), update) };
  const firing = before?.state === 'firing' ? before : undefined;
  if (firing && !beginsAnew(firing, update)) return { listing: onFiring(firing, update) };
  const replaced = firing && resolved(firing, update.sentAt, 'It began anew before a resolve was listed');
  return { listing: onFiring(opened(update, replaced ?? before), update), replaced };
}

/** Its source says so, or its one destination has had a resolve whose update was put off. */
function beginsAnew({ incident, to }: Firing, update: ListUpdate): boolean {
  if (incident && update.incident) return update.incident > incident;
  const isOver = (one: Listing['to'][number]): boolean =>
    !one.severity || (one.id === update.job.channel.webhookId && one.number < update.number);
  return to.every(isOver);
}

/** Differs between two firings if the list must hear of the second. A title's figures may change with each repeat, and do not count. */
export function digestOf({ job, incident, sentAt }: ListUpdate, since: number): string {
  const { title, severity, labels = {} } = job.message;
  const names = Object.keys(labels).sort();
  return hashOf(
    withoutFigures(title),
    severity,
    JSON.stringify([job.alertId, job.teamId, job.group, names, names.map((name) => labels[name])]),
    incident,
    Math.floor(Math.max(0, sentAt - since) / RENEW_MS),
  ).slice(0, 8);
}

export function matchedOf({ severity, labels, ...ids }: Summary): Matched {
  return { ...ids, message: { severity, labels } };
}

export function withoutFigures(title: string): string {
  return title.replace(/[\d.,]+/g, '');
}

function opened({ job, sentAt, dispatchedAt }: ListUpdate, before?: Listing): Firing {
  const { startTime: since, severity } = job.message;
  return {
    state: 'firing',
    ...textOf(job),
    severity,
    since,
    openedAt: sentAt,
    dispatchedAt,
    incident: 0,
    // Those that were told of an incident whose resolve never came are owed this one's.
    to: (before?.to ?? []).map((one) => ({ ...one, severity: one.severity && severity })),
    changes: [...(before?.changes ?? []), [sentAt, severity]],
  };
}

function onFiring(listing: Firing, update: ListUpdate): Firing {
  const { job, sentAt } = update;
  const incident = Math.max(listing.incident, update.incident ?? 0);
  const { startTime, severity } = job.message;
  const to = toWith(listing, update, severity);
  const since = Math.min(listing.since, startTime);
  const dispatchedAt = Math.min(listing.dispatchedAt, update.dispatchedAt);
  const changed = { ...listing, ...textOf(job), to, since, dispatchedAt, incident };
  return withSeverity(changed, worstOf(to) ?? severity, sentAt);
}

/** It is noted also where nothing fires, since its firing may be still to come. */
function onResolve(listing: Listing, update: ListUpdate): Listing {
  const { job, sentAt, endedBecause } = update;
  const to = toWith(listing, update, undefined);
  if (listing.state === 'resolved') return { ...listing, to };
  const severity = worstOf(to);
  if (severity) return withSeverity({ ...listing, to }, severity, sentAt);
  const title = fit(job.message.title, TITLE_CHARACTERS);
  const resolveTitle = title === listing.title ? undefined : title;
  return { ...resolved({ ...listing, to }, sentAt, endedBecause), resolveTitle };
}

function toWith(
  { to }: Listing,
  { job, sequence, number }: ListUpdate,
  severity: Severity | undefined,
): Listing['to'] {
  const own = {
    id: job.channel.webhookId,
    teamId: job.teamId && shownId(job.teamId),
    severity,
    sequence,
    number,
  };
  const all = [own, ...to.filter(({ id }) => id !== own.id)];
  const over = all.filter((one) => !one.severity).slice(0, RESOLVED_DESTINATIONS);
  return fitting([...all.filter((one) => one.severity), ...over], DESTINATIONS_BYTES);
}

function resolved(listing: Firing, at: number, because: string | undefined): Resolved {
  const change: Listing['changes'][number] = because ? [at, 'OK', fit(because, 500)] : [at, 'OK'];
  return { ...listing, state: 'resolved', resolvedAt: at, changes: [...listing.changes, change] };
}

function withSeverity(listing: Firing, severity: Severity, at: number): Firing {
  const changes: Listing['changes'] =
    severity === listing.severity ? listing.changes : [...listing.changes, [at, severity]];
  return { ...listing, severity, changes: changes.slice(-CHANGES_KEPT) };
}

function worstOf(to: Listing['to']): Severity | undefined {
  return SEVERITIES.find((severity) => to.some((one) => one.severity === severity));
}

type Text = Pick<
  Listing,
  'eventId' | 'alertId' | 'teamId' | 'group' | 'title' | 'labels' | 'body' | 'link' | 'from'
>;

/** The `eventId` stays whole, since a resolve by hand needs it. */
function textOf({ eventId, alertId, teamId, group, channel, message }: Job): Text {
  const { title, body, link, labels } = message;
  return {
    eventId,
    from: channel.webhookId,
    alertId: alertId && shownId(alertId),
    teamId: teamId && shownId(teamId),
    group: group && shownId(group),
    title: fit(title, TITLE_CHARACTERS),
    labels: labels && Object.fromEntries(fitting(Object.entries(labels), LABELS_BYTES)),
    body: fit(body, TEXT_BYTES, { measure: jsonBytes }),
    link: link && jsonBytes(link) <= TEXT_BYTES ? link : undefined,
  };
}
