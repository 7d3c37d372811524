import type { Job } from '../../contract/api/job.js';
import type { Severity } from '../../contract/api/severity.js';
import type { EventRecord, Row } from '../../contract/items/event-record.js';
import type { Incident, Shown } from '../../contract/items/incident.js';
import { hashOf } from '../../contract/messages/ids.js';
import { fit, fitting, jsonBytes } from '../../util/text.js';
import { misaddressed } from '../destination/cause.js';
import { bySeverity, type News } from './rank.js';
import { isSendersFiring, waysOf } from './rows.js';

// An incident as the jobs tell it: when it begins and ends, by however many ways they come.

/** The record is written for each notification, so it keeps this much of a body, and as much of the labels. */
const KEPT_BYTES = 3000;

type Message = Job['message'];

export const NO_INCIDENT: Incident = { state: 'closed', number: 0, owed: [] };

/** `theirs` is the sender's number for its incident, or 0. Another than before shows that a resolve was lost. */
export function afterFiring(
  incident: Incident,
  way: string,
  { message, teamId }: Pick<Job, 'message' | 'teamId'>,
  theirs: number,
  isNew = false,
): Incident {
  const firing = incident.state === 'firing' ? incident : undefined;
  const known = firing?.ways[way];
  const goesOn = firing && !isNew && (known === undefined || !theirs || known === theirs);
  const { body, labels } = shortened(message);
  return {
    state: 'firing',
    number: incident.number + (goesOn ? 0 : 1),
    owed: incident.owed,
    since: Math.min(message.startTime, goesOn ? firing.since : Infinity),
    severity: message.severity,
    body: body || undefined,
    labels,
    team: teamOf(teamId),
    ways: { ...firing?.ways, [way]: theirs },
    withheld: isNew || firing?.withheld?.way === way ? undefined : firing?.withheld,
  };
}

/** For a firing of incident `number` that another way has brought before. It reopens nothing. */
export function afterSharedFiring(
  incident: Incident,
  way: string,
  number: number | undefined,
  theirs: number,
): Incident {
  if (incident.state !== 'firing' || incident.number !== number) return incident;
  const withheld = incident.withheld?.way === way ? undefined : incident.withheld;
  return { ...incident, ways: { ...incident.ways, [way]: theirs }, withheld };
}

/** Whether a firing that came first by another way has since given way to a less severe one that, by this way, is older, and to no newer one. */
export function isUndone(record: EventRecord, row: Row, way: string, { severity }: Message): boolean {
  const { incident, recent } = record;
  const later = recent
    .slice(recent.indexOf(row) + 1)
    .filter(isSendersFiring)
    .map((one) => waysOf(record, one));
  // What this way has brought is older, unless it is a fallback's, which has only its destination's order.
  const isNewer = (ways: string[]): boolean =>
    (isFallback(way) || !ways.includes(way)) && ways.some((other) => waysOf(record, row).includes(other));
  return (
    incident.state === 'firing' &&
    changeOf({ state: 'ALERT', severity }, incident.severity) === 'escalation' &&
    row.state === 'ALERT' &&
    row.incident === incident.number &&
    later.at(-1)?.includes(way) === true &&
    !later.some(isNewer)
  );
}

/** It fires while any way does. A resolve that `isOld` has been sent before, so a withheld one is sent in its place. */
export function afterResolve(incident: Incident, way: string, message: Message, isOld: boolean): Incident {
  if (incident.state !== 'firing' || !(way in incident.ways)) return incident;
  const { ways: before, ...rest } = incident;
  const { [way]: _, ...ways } = before;
  const withheld = isOld ? incident.withheld : { way, message: shortened(message) };
  return Object.keys(ways).length > 0
    ? { ...incident, ways, withheld }
    : { ...rest, state: 'resolving', withheld: withheld ?? { way, message: shortened(message) } };
}

/** The resolve that a way's new firing must follow, if the others are only behind: this one has brought their last firings too. */
export function overdueResolve(record: EventRecord, way: string): Message | undefined {
  const { incident, recent } = record;
  if (incident.state !== 'firing' || !incident.withheld || way in incident.ways) return undefined;
  const hasResolved =
    incident.withheld.way === way ||
    recent.some(
      (row) => row.state === 'OK' && row.incident === incident.number && waysOf(record, row).includes(way),
    );
  // Also one that it sent to another destination, whose fallback this is.
  const isShared = (row: Row): boolean => waysOf(record, row).includes(way) || row.notes?.origin === way;
  const isBehind = (other: string): boolean => {
    const theirs = recent.filter((row) => row.state === 'ALERT' && waysOf(record, row).includes(other));
    const last = theirs.at(-1);
    // A fallback's way can also stand for another sender, who has not resolved.
    const isOfAnother = (row: Row): boolean =>
      row.incident === last?.incident && !isShared(row) && (row.notes?.origin ?? '') !== way;
    return last !== undefined && isShared(last) && !(isFallback(other) && theirs.some(isOfAnother));
  };
  return hasResolved && Object.keys(incident.ways).every(isBehind) ? incident.withheld.message : undefined;
}

/** Whether its sender has named this destination, and has not resolved it here. */
export function firesDirectly(incident: Incident): boolean {
  return incident.state === 'firing' && '' in incident.ways;
}

/** Whether it is more severe by now than any address has heard. */
export function hasUnheardSeverity(incident: Incident): boolean {
  if (incident.state !== 'firing') return false;
  const news = { state: 'ALERT', severity: incident.severity ?? 'critical' } as const;
  return incident.owed.every(
    (one) =>
      (one.kind !== 'address' && one.kind !== 'group') ||
      one.incident !== incident.number ||
      changeOf(news, one.severity) !== 'repeat',
  );
}

/** Whether the incident that an operator asked to end has had its sender's resolve meanwhile. */
export function isResolvedSince(incident: Incident, asked: number | undefined): boolean {
  return asked !== undefined && (incident.number !== asked || !firesDirectly(incident));
}

/** Whether it fires other than as someone's fallback. Two that fall back to each other must not keep each other firing. */
export function firesOnItsOwn(incident: Incident): boolean {
  return incident.state === 'firing' && Object.keys(incident.ways).some((way) => !isFallback(way));
}

/** Whether the destination refuses a job's team, and the open incident is not that team's from before an edit. */
export function isOfAnotherTeam(
  incident: Incident,
  job: { teamId?: string },
  destination: { teamId?: string } | undefined,
): boolean {
  const isRefused = misaddressed(job, destination)?.code === 'wrong_team';
  return isRefused && (incident.state === 'closed' || incident.team !== teamOf(job.teamId));
}

function isFallback(way: string): boolean {
  return way.startsWith('fallback:');
}

function teamOf(teamId: string | undefined): string | undefined {
  return teamId && hashOf(teamId.slice(0, 257)).slice(0, 6);
}

/** After a firing that has cancelled the resolve of the incident `before`, which so goes on. */
export function resumed(before: Incident, after: Incident): Incident {
  return before.state === 'resolving' && after.state === 'firing'
    ? { ...after, number: before.number, since: before.since }
    : after;
}

/** A job as rules are to see it. A resolve goes by the rule of its firing. */
export function asFiring(incident: Incident, job: Job): Job {
  const { message } = job;
  if (message.state !== 'OK' || incident.state === 'closed') return job;
  const { severity = message.severity, labels } = incident;
  return { ...job, message: { ...message, severity, labels: { ...message.labels, ...labels } } };
}

export function closed({ number, owed }: Incident): Incident {
  return { state: 'closed', number, owed };
}

/** What a notification takes from its incident. A job without a severity is `critical` by the time it is queued. */
export function shownOf(
  incident: Incident,
  { state, severity, body, labels = {} }: Message,
): Shown | undefined {
  if (incident.state === 'closed') return undefined;
  if (state !== 'OK') return { since: incident.since };
  return {
    since: incident.since,
    severity: severity === 'critical' ? incident.severity : undefined,
    body: body ? undefined : incident.body,
    labels: Object.keys(labels).length > 0 ? undefined : incident.labels,
  };
}

/** A notification's place in its incident. */
export interface Story {
  /** A `reminder` is a repeat that people are to see: the incident goes on, or its alert group has new members. */
  change: 'new' | 'escalation' | 'reminder' | 'repeat' | 'resolve' | 'test';
  /** When the incident began. */
  since: number;
}

export function changeOf(news: News, heard: Severity | undefined): Story['change'] {
  if (news.state !== 'ALERT') return news.state === 'OK' ? 'resolve' : 'test';
  if (!heard) return 'new';
  return bySeverity(news, { state: 'ALERT', severity: heard }) < 0 ? 'escalation' : 'repeat';
}

function shortened(message: Message): Message {
  if (jsonBytes(message) <= KEPT_BYTES) return message;
  const { title, body, state, severity, startTime, endTime, link = '', labels = {} } = message;
  const cut = (text: string): string => fit(text, KEPT_BYTES, { measure: jsonBytes });
  const kept = fitting(Object.entries(labels), KEPT_BYTES);
  return {
    title: cut(title),
    body: cut(body),
    state,
    severity,
    startTime,
    endTime,
    link: (link === cut(link) && link) || undefined,
    labels: kept.length > 0 ? Object.fromEntries(kept) : undefined,
  };
}
