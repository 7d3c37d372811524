import { SEVERITIES } from '../../checker/listed.js';
import { failuresOf, LISTED_MS, listedBy } from './due.js';
import { leasedStates } from './leases.js';
import { checkTold } from './told.js';

const NEVER_SENT = { state: 'OK' };

const rankOf = ({ severity }) => SEVERITIES.indexOf(severity);
const isFiring = ({ state }) => state === 'ALERT';

/** The jobs, of which one must be what the list knows of a stream. `isEnd` is for when all has long been well. */
function candidatesOf(facts, stream, isEnd) {
  const { jobs, source } = stream;
  if (isEnd) return [jobs.at(-1) ?? NEVER_SENT];
  if (source === 'prometheus')
    return leasedStates(facts, stream).map((state) => ({ state, severity: stream.severity }));
  const by = listedBy(facts, stream);
  // A failure can keep a replica's late firing more than two minutes from its resolve, and it then counts as new.
  const hasFailed = failuresOf(facts, stream).length > 0;
  const isShown = ({ acceptedAt = Infinity, lastCopyAt = acceptedAt, waitsMs }) => {
    const takenBy = by(hasFailed ? lastCopyAt : acceptedAt);
    return (waitsMs ? by(takenBy + waitsMs) : takenBy) <= Date.now();
  };
  return [NEVER_SENT, ...jobs].slice(jobs.findLastIndex(isShown) + 1);
}

/** Whether a lease may yet run out, or begin. */
export function hasOpenLeases(facts) {
  return [...facts.streams.values()].some(
    (stream) => stream.source === 'prometheus' && leasedStates(facts, stream).length > 1,
  );
}

/** Holds the list of firing alerts against what has been sent. */
export function checkList(facts, alerts, isEnd = false) {
  const eventIds = new Set([...facts.streams.values()].map(({ eventId }) => eventId));
  const changing = new Set();
  for (const eventId of eventIds) {
    const streams = facts.streamsOf(eventId);
    const candidates = streams.map((stream) => candidatesOf(facts, stream, isEnd));
    if (candidates.some(({ length }) => length > 1)) changing.add(eventId);
    const [alert, twin] = alerts.filter(({ alertId }) => alertId === eventId);
    const problem = twin ? 'is listed twice' : problemOf(alert, candidates);
    if (problem) facts.broke('listed', `${eventId} ${problem}`);
    else if (alert) checkTold(facts, streams, alert, candidates.flat().length === 1, isEnd);
  }
  for (const { alertId, eventId } of alerts)
    if (!eventIds.has(alertId)) facts.broke('listed', `nobody sent ${eventId}`);
  // One that is changing may stand at its new place, and show its old severity.
  const steady = alerts.filter(({ alertId }) => !changing.has(alertId));
  for (const [index, alert] of steady.entries()) {
    const before = steady[index - 1] ?? alert;
    if ((rankOf(alert) - rankOf(before) || before.since - alert.since) < 0)
      facts.broke('listed', `${alert.alertId} comes after ${before.alertId}`);
  }
}

/** An alert fires while any of its streams does, with the severity of the worst. */
function problemOf(alert, candidates) {
  const firing = candidates.filter((jobs) => jobs.every(isFiring));
  if (!alert) return firing.length > 0 && 'is firing, and is not listed';
  const possible = candidates.flat().filter(isFiring);
  if (possible.length === 0) return 'is listed, and is not firing';
  const isTooLow = firing.some((jobs) => jobs.every((job) => rankOf(job) < rankOf(alert)));
  if (isTooLow || !possible.some(({ severity }) => severity === alert.severity))
    return `is listed as ${alert.severity}`;
}

export function checkCounts(facts, alerts, counts) {
  for (const severity of SEVERITIES)
    if (counts[severity] !== alerts.filter((alert) => alert.severity === severity).length)
      facts.broke('listed', `status counts ${counts[severity]} of severity ${severity}`);
}

/** When `resolve` returns, the alert's timeline has the end, and why. */
export function checkResolved(facts, { name, source }, job, { timeline }) {
  const end = timeline.find(({ kind, at }) => kind === 'resolved' && at >= job.startedAt);
  // Its sender's own resolve, or its lease's end, may have come first.
  const isOwn = source === 'prometheus' && timeline.some(({ kind }) => kind === 'resolved');
  if (!end?.reason?.includes(job.reason) && !isOwn)
    facts.broke('listed', `${name}#${job.index} returned, and is not in the timeline`);
}

/** For a `resolve` that has given up waiting. */
export function checkExcused(facts, stream, job) {
  if (listedBy(facts, stream)(job.startedAt) + LISTED_MS < Date.now())
    facts.broke('listed', `${stream.name}#${job.index} was never confirmed`);
}
