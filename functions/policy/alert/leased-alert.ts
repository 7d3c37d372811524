import type { Job } from '../../contract/api/job.js';
import type { Lease, Leased, LeasedAlert } from '../../contract/items/leased-alert.js';
import type { ResolveByHand } from '../../contract/messages/control.js';
import type { LeaseUpdate, SweepTimes } from '../../contract/messages/lease.js';
import { BLUR_MS } from './alert.js';
import { afterDelay, covers, leaseOf, remainderOf, sweepDueAt } from './lease.js';
import { type Notify, stillUntold } from './notify.js';

const MAX_REPLICAS = 100;
const FELL_SILENT =
  'Its sender fell silent: its last lease ran out without a resolve, so the problem may still be there.';

/** A message's place in its alert's order, and whether a worker may have dealt with it before. */
export interface Arrival {
  sequence: string;
  isBack: boolean;
}

export type Input = Arrival &
  (
    | { kind: 'update'; update: LeaseUpdate }
    | { kind: 'check'; times: SweepTimes }
    | { kind: 'byHand'; resolve: ResolveByHand }
  );

type Effect =
  | Notify
  | { kind: 'countStale'; update: LeaseUpdate }
  | { kind: 'save' }
  | { kind: 'askForSweep'; by: number };

/**
 * A notification is queued before the alert is saved. It rests on the input alone, so after a crash it is made
 * again just the same, and its destination knows the duplicate.
 */
export interface Step {
  alert: LeasedAlert;
  effects: Effect[];
}

/** All that can happen to an alert from Prometheus. */
export function advance(before: LeasedAlert, input: Input, now: number): Step {
  const { sequence, isBack } = input;
  const isDone = isBack && before.state !== 'unheard' && BigInt(sequence) <= BigInt(before.sequence ?? -1);
  const { alert: next, effects } = isDone ? { alert: before, effects: [] } : decide(before, input);
  const decided = next === before ? before : { ...next, sequence };
  const alert = input.kind === 'update' ? prolonged(decided, input.update, now) : decided;
  const by = dueAt(alert);
  // The sweep that was asked for before will find a lease that has only grown.
  const mustAsk = by < (input.kind === 'check' || isBack ? Infinity : dueAt(before));
  const save: Effect[] = alert === before ? [] : [{ kind: 'save' }];
  const ask: Effect[] = mustAsk ? [{ kind: 'askForSweep', by: Math.max(by, now) }] : [];
  return { alert, effects: [...effects, ...save, ...ask] };
}

/** Whether an update would change nothing that matters. Annotations do not. */
export function isKnown(alert: LeasedAlert, update: LeaseUpdate): boolean {
  if (update.job.message.state === 'OK') return update.time <= (resolvesOf(alert)[update.replica] ?? -1);
  const lease = leasesOf(alert)[update.replica];
  const isUntold = alert.state === 'firing' && !alert.owed.includes(update.job.channel.webhookId);
  return lease !== undefined && covers(lease, update) && !isUntold;
}

/** Whether an update is news that ends its lease, or makes it end sooner. */
export function shortens(alert: LeasedAlert, update: LeaseUpdate): boolean {
  if (isKnown(alert, update)) return false;
  const lease = leasesOf(alert)[update.replica];
  return update.job.message.state === 'OK' || leaseOf(update, lease).until < (lease?.until ?? 0);
}

/** When a sweep must find it at the latest. */
export function dueAt(alert: LeasedAlert): number {
  if (alert.state === 'doubted') return alert.opensAt;
  return Math.min(...Object.values(leasesOf(alert)).map(sweepDueAt));
}

export function needsCheck(alert: LeasedAlert, at: number): boolean {
  if (alert.state === 'doubted') return alert.opensAt <= at;
  return Object.values(leasesOf(alert)).some(({ until }) => until <= at);
}

function decide(alert: LeasedAlert, input: Input): Step {
  if (input.kind === 'byHand') return onResolveByHand(alert, input.resolve);
  if (input.kind === 'check') return onCheck(alert, input.times);
  if (isKnown(alert, input.update)) return { alert, effects: [] };
  const { update } = input;
  return update.job.message.state === 'OK' ? onResolve(alert, update) : onFiring(alert, update);
}

/** An update that is dealt with late shows a failure of ours, after which its lease runs anew. */
function prolonged(alert: LeasedAlert, { replica, receivedAt }: LeaseUpdate, now: number): LeasedAlert {
  if (alert.state !== 'firing' && alert.state !== 'doubted') return alert;
  const lease = alert.leases[replica];
  const longer = lease && afterDelay(lease, receivedAt, now);
  return longer ? { ...alert, leases: { ...alert.leases, [replica]: longer } } : alert;
}

function onFiring(alert: LeasedAlert, update: LeaseUpdate): Step {
  const { job, annotations, replica, time, receivedAt } = update;
  const lease = leaseOf(update, leasesOf(alert)[replica]);
  const leases = withLatest({ ...leasesOf(alert), [replica]: lease }, ({ until }) => until);
  if (alert.state === 'firing')
    return belongs(alert, update)
      ? renew(alert, leases, update)
      : open(alert, { leases: { [replica]: lease }, job, annotations }, receivedAt);
  if (
    alert.state === 'unheard' ||
    alert.state === 'ended' ||
    time >= Math.max(...Object.values(alert.resolves))
  )
    return open(alert, { leases, job, annotations }, receivedAt);
  // It is doubtful: a replica's late copy, whose resolve will follow, or an alert that is back with its old start.
  if (alert.end.at > receivedAt) return { alert, effects: [{ kind: 'countStale', update }] };
  const opensAt = alert.state === 'doubted' ? alert.opensAt : receivedAt + BLUR_MS;
  return { alert: { ...alert, state: 'doubted', opensAt, leases, job, annotations }, effects: [] };
}

/** If its source has been given another destination, that is told too. */
function renew(alert: Leased<'firing'>, leases: Record<string, Lease>, update: LeaseUpdate): Step {
  const { job, annotations } = update;
  const to = [job.channel.webhookId].filter((id) => !alert.owed.includes(id));
  return {
    alert: { ...alert, leases, owed: [...alert.owed, ...to], job: withoutBody(job), annotations },
    effects: to.length > 0 ? [{ kind: 'notify', job, to, incident: alert.incident }] : [],
  };
}

function belongs({ since, leases }: Leased<'firing'>, { time, receivedAt }: LeaseUpdate): boolean {
  return (
    time <= since + BLUR_MS ||
    Object.values(leases).some(({ startsAt, until }) => time <= startsAt || receivedAt <= until)
  );
}

/** It ends its own replica's lease, unless that began later. The alert ends with its last lease. */
function onResolve(alert: LeasedAlert, update: LeaseUpdate): Step {
  const { job, replica, time, receivedAt } = update;
  const resolves = withLatest({ ...resolvesOf(alert), [replica]: time }, (endsAt) => endsAt);
  if (alert.state !== 'firing' && alert.state !== 'doubted') {
    const [incident, to] = alert.state === 'unheard' ? [0, []] : [alert.incident, alert.end.to];
    return { alert: { state: 'resolved', incident, resolves, end: { at: receivedAt, to } }, effects: [] };
  }
  const { [replica]: own, ...leases } = alert.leases;
  if (!own || time <= own.startsAt) return { alert: { ...alert, resolves }, effects: [] };
  if (Object.keys(leases).length > 0) return { alert: { ...alert, resolves, leases }, effects: [] };
  const { incident } = alert;
  const end = { at: receivedAt, to: alert.state === 'firing' ? alert.owed : alert.end.to };
  const resolved: LeasedAlert = { state: 'resolved', incident, resolves, end };
  if (alert.state === 'doubted') return { alert: resolved, effects: [{ kind: 'countStale', update }] };
  // An end from long before we opened the incident may have been told for an earlier one, and would be a duplicate.
  const told = job.message.endTime <= incident - BLUR_MS ? edited(job, { endTime: receivedAt }) : job;
  return { alert: resolved, effects: [{ kind: 'notify', job: told, to: end.to, incident }] };
}

function onCheck(alert: LeasedAlert, times: SweepTimes): Step {
  const { at } = times;
  if (!needsCheck(alert, at)) return { alert, effects: [] };
  if (alert.state === 'doubted')
    return open(alert, { ...alert, job: edited(alert.job, { endTime: at }) }, at);
  if (alert.state !== 'firing') return { alert, effects: [] };
  const left = Object.entries(alert.leases).flatMap(([replica, lease]) => {
    const remainder = remainderOf(lease, times);
    return remainder ? [[replica, remainder] as const] : [];
  });
  if (left.length > 0) return { alert: { ...alert, leases: Object.fromEntries(left) }, effects: [] };
  const job = edited(alert.job, { state: 'OK', body: FELL_SILENT, startTime: alert.since, endTime: at });
  return endFromOutside(alert, { job, to: alert.owed, at, because: FELL_SILENT });
}

function onResolveByHand(alert: LeasedAlert, resolve: ResolveByHand): Step {
  if (alert.state === 'unheard') return endFromOutside({ incident: resolve.at, resolves: {} }, resolve);
  // An incident's number is the time at which it opened.
  if (alert.state === 'firing')
    return alert.incident > resolve.at
      ? { alert, effects: [] }
      : endFromOutside(alert, { ...resolve, to: [...new Set([...alert.owed, ...resolve.to])] });
  const { job, because: endedBecause } = resolve;
  const to = stillUntold(alert.end, resolve);
  return { alert, effects: [{ kind: 'notify', job, to, incident: alert.incident, endedBecause }] };
}

/** Whoever is owed the resolve of an incident whose own never came gets this one's. */
function open(
  alert: LeasedAlert,
  { leases, job, annotations }: Pick<Leased<'firing'>, 'leases' | 'job' | 'annotations'>,
  at: number,
): Step {
  const incident = Math.max(at, alert.state === 'unheard' ? 1 : alert.incident + 1);
  const to = [job.channel.webhookId];
  const owed = [...new Set([...(alert.state === 'firing' ? alert.owed : []), ...to])];
  const heard = { resolves: resolvesOf(alert), leases, job: withoutBody(job), annotations };
  return {
    alert: { state: 'firing', incident, since: job.message.startTime, owed, ...heard },
    effects: [{ kind: 'notify', job, to, incident }],
  };
}

/** It is not the source's resolve, so it makes no later firing doubtful. */
function endFromOutside(
  { incident, resolves }: Pick<Leased<'firing'>, 'incident' | 'resolves'>,
  { job, to, at, because }: ResolveByHand,
): Step {
  return {
    alert: { state: 'ended', incident, resolves, end: { at, to } },
    effects: [{ kind: 'notify', job, to, incident, endedBecause: because }],
  };
}

function leasesOf(alert: LeasedAlert): Record<string, Lease> {
  return alert.state === 'firing' || alert.state === 'doubted' ? alert.leases : {};
}

function resolvesOf(alert: LeasedAlert): Record<string, number> {
  return alert.state === 'unheard' ? {} : alert.resolves;
}

/** As many replicas as an item has room for. */
function withLatest<T>(byReplica: Record<string, T>, timeOf: (value: T) => number): Record<string, T> {
  const latestFirst = Object.entries(byReplica).sort(([, a], [, b]) => timeOf(b) - timeOf(a));
  return Object.fromEntries(latestFirst.slice(0, MAX_REPLICAS));
}

function withoutBody(job: Job): Job {
  return edited(job, { body: '', annotations: undefined });
}

function edited(job: Job, changes: Partial<Job['message']>): Job {
  return { ...job, message: { ...job.message, ...changes } };
}
