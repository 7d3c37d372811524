import type { Job } from '../../contract/api/job.js';
import type { Alert, Ended, Firing, Heard, Resolved } from '../../contract/items/alert.js';
import type { AlertUpdate } from '../../contract/messages/alert-update.js';
import type { ResolveByHand } from '../../contract/messages/control.js';
import { notificationIdOf } from '../../contract/messages/ids.js';
import { type Notify, stillUntold } from './notify.js';

/** How far replicas may differ in an alert's start, and how late one's copy of a firing may be. */
export const BLUR_MS = 120_000;
/** A time that is this far ahead is a mistake, and must not silence its alert. */
const TRUSTED_AHEAD_MS = 86_400_000;
/** A sender's clock is not this far ahead of ours. */
const SKEW_MS = 60_000;

interface Update {
  /** `waited` is a doubtful firing whose wait is over. */
  kind: 'update' | 'waited';
  update: AlertUpdate;
  /** Whether a worker may have dealt with this very message before. */
  isBack: boolean;
}

export type Input = Update | { kind: 'byHand'; resolve: ResolveByHand };

export type Effect =
  | Notify
  /** The update is to come back as `waited`. */
  | { kind: 'wait'; update: AlertUpdate; until: number }
  | { kind: 'countStale'; update: AlertUpdate };

/** The alert is stored first, unless it is the same object. */
export interface Step {
  alert: Alert;
  effects: Effect[];
}

/** All that can happen to an alert. Sources repeat themselves and keep no order, so their own times decide. */
export function advance(alert: Alert, input: Input, now: number): Step {
  if (input.kind === 'byHand') return onResolveByHand(alert, input.resolve, now);
  const { job, repeatAfterSeconds } = input.update;
  if (job.message.state === 'INSUFFICIENT_DATA')
    return { alert, effects: [{ kind: 'notify', job, to: [job.channel.webhookId] }] };
  // Alertmanager and Grafana are the sources that repeat, and whose times are blurred.
  const isBlurred = repeatAfterSeconds !== undefined;
  // A crash may have come between the write and the queue. The destination knows a duplicate.
  if (alert.state !== 'unheard' && alert.sent.id === notificationIdOf(job))
    return notify(isBlurred && alert.state === 'resolved' ? resolvedAgain(alert, input.update) : alert, job);
  if (alert.state === 'unheard' || alert.time > now + TRUSTED_AHEAD_MS)
    return (job.message.state === 'ALERT' ? open : resolve)(alert, input.update, now);
  if (!isBlurred) return onExact(alert, input, now);
  if (job.message.state === 'OK') return onBlurredResolve(alert, input, now);
  if (alert.state === 'resolved') return onFiringAfterResolve(alert, input, now);
  if (alert.state === 'ended') return reopen(alert, input.update, now);
  return onFiringAgain(alert, input.update, repeatAfterSeconds * 1000, now);
}

function onResolveByHand(alert: Alert, resolve: ResolveByHand, now: number): Step {
  const { job, to, at, because } = resolve;
  const id = notificationIdOf(job);
  const tell = (next: Exclude<Alert, { state: 'unheard' }>, all: string[]): Step => ({
    alert: next,
    effects: [{ kind: 'notify', job, to: all, incident: next.incident, endedBecause: because }],
  });
  if (alert.state === 'unheard') {
    const times = { since: 0, time: 0, startTime: 0, receivedAt: 0 };
    return tell({ state: 'ended', incident: now, ...times, sent: { id, to }, endedAt: at }, to);
  }
  if (alert.state === 'firing') {
    // An incident's number is the time at which we opened it.
    if (alert.incident > at) return { alert, effects: [] };
    const { owed, ...firing } = alert;
    const sent = { id, to: [...new Set([...owed, ...to])] };
    return tell({ ...firing, state: 'ended', sent, endedAt: at }, sent.to);
  }
  if (alert.sent.id === id) return tell(alert, alert.sent.to);
  const endedAt = alert.state === 'ended' ? alert.endedAt : alert.receivedAt;
  return tell(alert, stillUntold({ at: endedAt, to: alert.sent.to }, resolve));
}

/** An operator's resolve is not the source's, so a firing after it is not doubtful. */
function reopen(alert: Ended, update: AlertUpdate, now: number): Step {
  if (update.time > alert.time) return open(alert, update, now);
  if (update.receivedAt <= alert.receivedAt) return { alert, effects: [] };
  const { since, time, doubtedAt } = alert;
  return fire({ ...nextIncident(alert, update, now), since, time, doubtedAt }, update, unusedEnd(alert, now));
}

function onExact(alert: Firing | Resolved | Ended, input: Update, now: number): Step {
  const { update } = input;
  const { state, startTime } = update.job.message;
  const [isFiring, wasFiring] = [state === 'ALERT', alert.state !== 'resolved'];
  const order = update.time - alert.time || startTime - alert.startTime || +wasFiring - +isFiring;
  // A firing's end may be still to come, and its resolve then ends sooner, whichever of the two is here first.
  const firedAt = isAhead(alert) ? alert.startTime : Math.min(alert.time, alert.receivedAt);
  const follows = wasFiring && firedAt < alert.time && startTime >= alert.startTime && update.time >= firedAt;
  const isLateCopy = startTime === alert.startTime && update.receivedAt - alert.receivedAt < BLUR_MS;
  const precedes = isFiring && !wasFiring && isAhead(update) && isLateCopy;
  if (!follows && (order < 0 || precedes)) return stale(alert, input);
  if (!isFiring) return resolve(alert, update, now);
  if (alert.state === 'ended') return reopen(alert, update, now);
  // CloudWatch sends only changes, so the OK before an alarm's new start was lost.
  if (alert.state === 'resolved' || (update.needsFiring && startTime > alert.time))
    return open(alert, update, now);
  return fire({ ...alert, time: update.time, startTime }, update);
}

function onFiringAgain(alert: Firing, update: AlertUpdate, remindMs: number, now: number): Step {
  if (update.time > alert.since + BLUR_MS) return open(alert, update, now);
  const joined = update.time > alert.time ? { ...alert, time: update.time, doubtedAt: undefined } : alert;
  return update.receivedAt - alert.receivedAt >= remindMs
    ? fire(joined, update)
    : { alert: joined, effects: [] };
}

function onFiringAfterResolve(alert: Resolved, input: Update, now: number): Step {
  const { update } = input;
  if (update.time >= alert.time) return open(alert, update, now);
  // It is doubtful: a replica's late copy, whose resolve will follow, or an alert that is back with its old start.
  if (alert.receivedAt > update.receivedAt) return stale(alert, input);
  if (input.kind === 'update')
    return { alert, effects: [{ kind: 'wait', update, until: update.receivedAt + BLUR_MS }] };
  const reopened = { since: alert.time, time: alert.time, doubtedAt: update.receivedAt };
  return fire({ ...nextIncident(alert, update, now), ...reopened }, update, unusedEnd(alert, now));
}

function onBlurredResolve(alert: Firing | Resolved | Ended, input: Update, now: number): Step {
  const { update } = input;
  if (alert.state === 'resolved') {
    const again = resolvedAgain(alert, update);
    // It is news only if it ends an incident that we never heard of.
    if (update.job.message.startTime < alert.time) return { alert: again, effects: [] };
    return resolve(alert, { ...update, receivedAt: again.receivedAt }, now);
  }
  if (update.time > alert.time) return resolve(alert, update, now);
  if (update.receivedAt < (alert.doubtedAt ?? Infinity)) return stale(alert, input);
  return resolve(alert, { ...update, time: alert.time }, now, unusedEnd(alert, now));
}

/** Whoever is owed the resolve of an incident whose own never came gets this one's. */
function nextIncident(
  alert: Alert,
  { job, time, receivedAt }: AlertUpdate,
  now: number,
): Omit<Firing, 'sent'> {
  const incident = Math.max(now, alert.state === 'unheard' ? 1 : alert.incident + 1);
  const owed = alert.state === 'firing' ? alert.owed : [];
  return { state: 'firing', incident, owed, since: time, time, startTime: job.message.startTime, receivedAt };
}

function open(alert: Alert, update: AlertUpdate, now: number): Step {
  return fire(nextIncident(alert, update, now), update);
}

function fire(alert: Omit<Firing, 'sent'>, { job, receivedAt }: AlertUpdate, endTime?: number): Step {
  const to = [job.channel.webhookId];
  const sent = { id: notificationIdOf(job), to, endTime };
  return notify({ ...alert, receivedAt, owed: [...new Set([...alert.owed, ...to])], sent }, job);
}

function resolve(alert: Alert, update: AlertUpdate, now: number, endTime?: number): Step {
  const { job, time, receivedAt, needsFiring } = update;
  const { incident } = alert.state === 'firing' ? alert : nextIncident(alert, update, now);
  const isNoNews = needsFiring || alert.state === 'ended';
  const to = alert.state === 'firing' ? alert.owed : isNoNews ? [] : [job.channel.webhookId];
  const sent = { id: notificationIdOf(job), to, endTime };
  return notify(
    { state: 'resolved', incident, time, startTime: job.message.startTime, receivedAt, sent },
    job,
  );
}

/** Its `receivedAt` is what cancels the doubtful firings that came before. */
function resolvedAgain(alert: Resolved, { time, receivedAt }: AlertUpdate): Resolved {
  return { ...alert, time: Math.max(alert.time, time), receivedAt: Math.max(alert.receivedAt, receivedAt) };
}

function notify(alert: Firing | Resolved | Ended, given: Job): Step {
  const { to, endTime = given.message.endTime } = alert.sent;
  const job = { ...given, message: { ...given.message, endTime } };
  return { alert, effects: [{ kind: 'notify', job, to, incident: alert.incident }] };
}

/** One that is back may have been passed on before what now makes it look old. */
function stale(alert: Alert, { update, isBack }: Update): Step {
  return { alert, effects: isBack ? [] : [{ kind: 'countStale', update }] };
}

/** A doubtful or reopened incident has the times of the one before, and times are what tell notifications apart. */
function unusedEnd({ time, sent }: Heard, now: number): number {
  return Math.max(now, time + 1, (sent.endTime ?? 0) + 1);
}

function isAhead({ time, receivedAt }: Pick<AlertUpdate, 'time' | 'receivedAt'>): boolean {
  return time > receivedAt + SKEW_MS;
}
