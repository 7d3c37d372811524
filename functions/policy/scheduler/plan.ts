import type { Settings } from '../../contract/api/settings.js';
import type { Issued, LaneEntry, Plan, Probe, Seen } from '../../contract/items/scheduler.js';
import type { Turn } from '../../contract/messages/control.js';
import { deliverTimeoutSeconds, visibilitySecondsFor } from '../../contract/stack/resources.js';
import { HORIZON_MS } from '../destination/pace.js';
import { isOutageSuspected } from '../destination/suspected-outage.js';
import { LATE_AFTER_MS, retryDueAt } from '../event/decide.js';
import { type Capacity, capacityOf, inDigests, MAX_TURNS, mayShare, type RunInput } from './capacity.js';
import { choose, FRESH_START } from './choose.js';
import { isChanged, isTimingProbes, nextProbeAt, probeWith } from './probe.js';

export const NO_PLAN: Plan = { ...FRESH_START, issued: [] };

/** The head of each lane. */
export interface LaneHeads {
  /** Of the lanes `first`, `retry` and `timed`, as far as the capacity makes them worth reading. */
  toSend: Seen[];
  edited: Seen[];
  /** Of the lanes `fallback` and `deadline`. */
  toReview: Seen[];
  /** Those on hold: with no time if they are to be looked at now, and the next of each cause. */
  held: Seen[];
  /** Those that follow the last probe's. */
  toProbe: Seen[];
}

export interface Decision {
  turns: { purpose: Turn['purpose']; entry: LaneEntry }[];
  digests: LaneEntry[][];
  plan: Plan;
  /** Infinity if only a worker, an operator or `recover` need wake the scheduler again. */
  wakeAt: number;
  probeAt?: number;
  /** How long something that is due has been waiting. */
  overdueMs: number;
  /** Since when the oldest that was seen has been waiting for nothing but its turn. */
  queuedSince?: number;
}

/** Decides who gets a turn now, and when to run again. */
export function planTurns(input: RunInput, heads: LaneHeads): Decision {
  const { pending, health, settings, now } = input;
  const capacity = capacityOf(input);
  const turns: Decision['turns'] = [];
  const issued: Issued[] = [];
  const withTurn = new Set(pending.map(({ entry }) => entry.key));
  const isFree = ({ key }: Seen): boolean => !withTurn.has(key);
  const issue = (purpose: Issued['purpose'], entry: Seen, at = now, times = 1): void => {
    if (purpose !== 'digest') turns.push({ purpose, entry });
    issued.push({ key: entry.key, revision: entry.itemRevision, purpose, at, times });
    withTurn.add(entry.key);
  };

  for (const { issued: old, entry } of pending) {
    if (now >= reissueAt(old, settings))
      issue(old.purpose === 'digest' ? 'review' : old.purpose, entry, old.at, old.times + 1);
    else issued.push(old);
  }

  // DynamoDB deletes expired items days late, and until then they would hide the entries behind them.
  const expired = Object.values(heads)
    .flat()
    .filter(({ expiresAt }) => expiresAt <= now);
  const reviewAt = ({ at = 0, cause }: Seen): number => (capacity.parksAll && !cause ? 0 : at);
  const toReview = [...heads.toReview, ...heads.held];
  let reviews = issued.filter(({ purpose }) => purpose === 'review').length;
  for (const entry of [...toReview.filter((one) => reviewAt(one) <= now), ...expired])
    if (isFree(entry) && reviews++ < MAX_TURNS) issue('review', entry);

  const { probe, probeAt } = planProbe(input, capacity, heads, isFree);
  if (probe) issue('probe', probe.entry);

  const sendAt = (entry: Seen): number => {
    const { awaits = 'pace' } = entry;
    return awaits === 'pace' ? 0 : retryDueAt({ ...entry, awaits }, health);
  };
  const sendable = capacity.sendsFirst
    ? [...heads.toSend.filter((entry) => sendAt(entry) <= now), ...heads.edited]
    : [];
  const due = sendable.filter(isFree);
  const requests = capacity.requests - (probe ? 1 : 0);
  const isDigesting = requests > 0 && due.filter(mayShare).length >= capacity.digestFrom;
  const { chosen, fairness } = choose(due, isDigesting ? capacity.room : requests, input.plan, now);
  const messages = isDigesting ? inDigests(chosen, requests) : chosen.map((entry) => [entry]);
  for (const members of messages)
    for (const entry of members) issue(members.length > 1 ? 'digest' : 'send', entry);

  // What is due and got no turn needs no timer, unless it waits for a slot: the worker that ends a turn wakes the scheduler.
  const { pace } = capacity;
  const queued = heads.toSend.filter(({ awaits = 'pace' }) => awaits === 'pace');
  const queuedSince = Math.min(...queued.map(({ since }) => since));
  const times = [
    ...issued.map((one) => reissueAt(one, settings)),
    ...toReview.map(reviewAt),
    ...heads.toSend.map(sendAt),
    probeAt ?? Infinity,
    pace && pace.freeAt > now + HORIZON_MS ? pace.freeAt - HORIZON_MS : Infinity,
    // If that worker has died, its slot and the next would go unused.
    pace && due.some(isFree) ? Math.max(now, pace.freeAt) + pace.intervalMs + HORIZON_MS : Infinity,
    queuedSince + LATE_AFTER_MS,
    health.pause ? health.pause.until : Infinity,
  ];
  const oldestDueAt = Math.min(...due.filter(isFree).map(({ since }) => since));
  const behindSince = pace ? now : Math.max(fairness.behindSince ?? now, oldestDueAt);
  return {
    turns,
    digests: messages.filter((members) => members.length > 1),
    queuedSince: queued.length > 0 ? queuedSince : undefined,
    plan: { ...fairness, issued, probe: probe?.record ?? input.plan.probe },
    wakeAt: Math.min(...times.filter((at) => at > now)),
    probeAt,
    overdueMs: now - Math.min(now, behindSince, ...issued.map(({ at }) => at)),
  };
}

function planProbe(
  { plan, pending, health, revision, settings, now }: RunInput,
  { probes, requests }: Capacity,
  { toProbe, edited }: LaneHeads,
  isFree: (entry: Seen) => boolean,
): { probe?: { entry: Seen; record: Probe }; probeAt?: number } {
  const candidates = [
    ...toProbe.toSorted((a, b) => (a.triedAt ?? a.since) - (b.triedAt ?? b.since)),
    ...edited,
  ];
  const [first] = candidates;
  if (!probes || !first) return {};
  const isLastPending = pending.some(({ issued }) => issued.key === plan.probe?.key);
  const view = { health, revision, last: plan.probe, isLastPending, settings };
  const visibleAt = (one: Seen): number => {
    if (edited.includes(one) || isChanged(view, one)) return 0;
    return (isOutageSuspected(health) ? one.askedUntil : one.at) ?? 0;
  };
  const entry = candidates.find((one) => isFree(one) && visibleAt(one) <= now);
  const timed = (at: number): number | undefined => (isTimingProbes(health, now) ? at : undefined);
  const dueAt = Math.max(nextProbeAt(view, entry ?? first, now), Math.min(...candidates.map(visibleAt)));
  if (!entry || requests <= 0 || dueAt > now) return { probeAt: timed(dueAt) };
  const record = probeWith(view, entry, now);
  return {
    probe: { entry, record },
    probeAt: timed(nextProbeAt({ ...view, last: record, isLastPending: true }, entry, now)),
  };
}

/** A turn is safe in the queue, so this waits out a crashed worker first, and then twice as long each time. */
function reissueAt({ at, times }: Issued, settings: Settings): number {
  return at + (visibilitySecondsFor(deliverTimeoutSeconds(settings)) + 10) * 1000 * (2 ** times - 1);
}
