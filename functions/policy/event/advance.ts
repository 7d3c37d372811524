import type { FailedOutcome } from '../../contract/api/failure.js';
import type { Job } from '../../contract/api/job.js';
import { rulesOf } from '../../contract/api/route.js';
import type { EventRecord, Parked, Payload } from '../../contract/items/event-record.js';
import type { Hold } from '../../contract/items/hold.js';
import type { Incident, Place, Recipient, Reference } from '../../contract/items/incident.js';
import type { Turn } from '../../contract/messages/control.js';
import { hashOf, isFormerId, notificationIdOf, ownerOf, wayOf } from '../../contract/messages/ids.js';
import type { Grouping } from '../../contract/messages/member.js';
import { BY_HAND, type Notification } from '../../contract/messages/message.js';
import { shownId } from '../../util/text.js';
import { digestOf } from '../alert/listing.js';
import { causeOf, misaddressed } from '../destination/cause.js';
import { HEALTHY, isCircuitOpen } from '../destination/health.js';
import type { FailedAttempt } from '../destination/streak.js';
import { nextLookAt } from '../hold/hold.js';
import { isKeyOf, timerEntryOf } from '../scheduler/lanes.js';
import { decide, MAX_STARTS, type SendReason } from './decide.js';
import type { Effect, Event, Facts, Input, Judging, Question, Step } from './event.js';
import { nextCopy } from './fallback.js';
import { hasHeard, holdOfResolve, resolveCancelledBy } from './flapping.js';
import {
  afterFiring,
  afterResolve,
  afterSharedFiring,
  closed,
  firesDirectly,
  firesOnItsOwn,
  isOfAnotherTeam,
  isResolvedSince,
  isUndone,
  overdueResolve,
  resumed,
  shownOf,
} from './incident.js';
import { keyVersionAt, withNewKeys } from './keys.js';
import {
  accepted,
  alertKeysOf,
  type Change,
  type Delivered,
  type Entry,
  expiryOf,
  isOnHold,
  isWaiting,
  transition,
  waitOf,
} from './notification.js';
import { admit, afterAll, positionOf, reachedWith, settledThrough } from './order.js';
import {
  type AtAddress,
  awaitsResolve,
  FORMER_TRIED_MS,
  forEarlierMessage,
  formerOwed,
  groupFor,
  groupsIn,
  hasMessage,
  isLastSentTo,
  isOutdated,
  openUnderKey,
  stillOwed,
  unedited,
  withAddress,
  withCopiedTo,
  withDestinations,
  withoutAddress,
  withUnknown,
} from './owed.js';
import {
  doubledResolves,
  failedResolves,
  fateOnHold,
  givingWay,
  heardBefore,
  holdOfOverdue,
  liveEntries,
  liveFirings,
  needlessResolves,
  OVERDUE,
  surplus,
} from './pending.js';
import { LOWEST_RANK, rankOf } from './rank.js';
import { bringsMembers, reminderOf, repeatOf, seenAtOf } from './repeat.js';
import { idsAfter, rowOf, waysOf, withChange, withDiscarded, withNotes } from './rows.js';

const NO_MATCH = { code: 'unknown_destination', message: 'no rule of the route matches it' } as const;
const REASONS = { send: 'turn', probe: 'probe', review: 'none', told: 'none' } as const satisfies Record<
  string,
  SendReason
>;
const FACTS: Question = { kind: 'facts' };

/** The event as one call of `advance` changes it. It is a copy, so `advance` is pure. */
interface Draft extends Event {
  effects: Effect[];
  now: number;
}

type Of<Kind> = Extract<Input, { kind: Kind }>;

/** All that can happen to an event. Only a migration changes one elsewhere. */
export function advance(before: Event, input: Input, now: number): Step {
  const draft: Draft = { ...before, effects: [], now };
  const question = take(draft, input) || undefined;
  const { effects, now: _, ...event } = draft;
  return { event, effects, question };
}

// biome-ignore lint/suspicious/noConfusingVoidType: most inputs leave nothing to ask.
function take(event: Draft, input: Input): Question | void {
  switch (input.kind) {
    case 'read':
      return onRead(event, input);
    case 'digestEnded':
      return onDigestEnded(event, input);
    case 'destinationDeleted':
      for (const entry of liveEntries(event)) fail(event, entry, input);
      return;
    case 'job':
      event.reason = input.reason;
      onJob(event, input);
      return FACTS;
    case 'turn':
      return onTurn(event, input.turn);
    case 'cameBack':
      return onCameBack(event, input);
    case 'facts':
      return onFacts(event, input);
    case 'starting':
      set(event, { started: { id: input.entry.id, count: startsOf(event, input.entry) + 1 } });
      return save(event);
    case 'stillSending':
      return copyToFallback(event, input.destination, event.now);
    case 'outcome':
      return onOutcome(event, input);
    case 'closedOld':
      return onClosedOld(event, input);
    case 'matched':
      return onMatched(event, input);
    case 'postponed':
      return finish(event, input.destination);
    case 'jobExpired':
      change(event, input.entry, { kind: 'expired' });
      return FACTS;
    case 'swept':
      set(event, { trouble: undefined });
      return save(event);
  }
}

// What arrives

/** Ends what has expired, and what the record has overtaken before a crash. */
function onRead(event: Draft, { record, pending }: Of<'read'>): void {
  Object.assign(event, { record, pending });
  for (const entry of pending)
    if (entry.position <= settledThrough(record)) change(event, entry, { kind: 'superseded' });
    else if (expiryOf(entry) <= event.now) change(event, entry, { kind: 'expired' });
}

function onJob(event: Draft, { notification, parked, destination }: Of<'job'>): void {
  const { id, job, envelope } = notification;
  const admission = admit(event.record, event.pending, notification);
  if (admission === 'recorded') {
    list(event, notification, event.record.incident);
    return;
  }
  if (admission === 'live' && envelope.replay) {
    // Without its item, it has been discarded, or has expired, since the replay was asked for.
    if (parked) onReplay(event, notification, parked);
    return;
  }
  owe(event, stillOwed(event.record.incident, event.now));
  const wasOwn = firesOnItsOwn(event.record.incident);
  // One that the record knows has had its effect on the incident, and another team's has none on one that is open.
  const { incident: before, lastId } = event.record;
  const isNews = id !== lastId && (before.state === 'closed' || !isOfAnotherTeam(before, job, destination));
  const isOutrun = id !== lastId && isResolvedSince(before, envelope.endsIncident);
  if (admission === 'live') (isOutrun ? drop : isNews ? onNews : join)(event, notification);
  else if (admission === 'shared') onShared(event, notification);
  else if (admission === 'duplicate') {
    const duplicates = (rowOf(event.record.recent, id)?.notes?.duplicates ?? 0) + 1;
    set(event, { recent: withNotes(event.record.recent, id, { duplicates }) });
    event.effects.push({ kind: 'reportDropped', notification, why: 'duplicate' });
  } else {
    if (envelope.replay) event.effects.push({ kind: 'dropParked', position: envelope.replay.position });
    drop(event, notification);
  }

  const { incident, last } = event.record;
  list(event, notification, before);
  if (before.state === 'firing' && incident.state === 'resolving' && mayWait(notification))
    event.flap = 'resolved';
  if (wasOwn && incident.state === 'firing' && !firesOnItsOwn(incident)) closeFallback(event, notification);
  // The last way has ended, now or before a crash.
  const resolve = incident.state === 'resolving' &&
    incident.withheld && { ...job, message: incident.withheld.message };
  if (
    admission !== 'live' &&
    resolve &&
    !event.pending.some((entry) => entry.position === last && entry.state === 'OK')
  )
    joinWithheld(event, notification, resolve, notification.sequence);
  else if (!event.pending.some(({ sequence }) => sequence === notification.sequence))
    dealtWith(event, notification);
}

/** With `replay --all`, it may be older than others that have been tried. */
function onReplay(event: Draft, notification: Notification, parked: Parked): void {
  const { last, lastId, recent } = event.record;
  if (parked.position < last) changeKeys(event, [...idsAfter(recent, notification.id), lastId]);
  join(event, notification, parked);
}

/** One that has been received before may have been sent, and a firing that cancelled it would then be lost. */
function mayWait({ envelope, receiveCount, redriven }: Notification): boolean {
  return receiveCount === 1 && redriven === 'no' && !envelope.endedBecause?.startsWith(BY_HAND);
}

function onNews(event: Draft, notification: Notification): void {
  const { id, job, envelope } = notification;
  set(event, { eventId: shownId(job.eventId), reached: reachedWith(event.record, notification) });
  if (job.message.state === 'ALERT') onFiring(event, notification);
  else if (job.message.state === 'OK') onResolve(event, notification);
  else join(event, notification);
  if (envelope.origin)
    set(event, { recent: withNotes(event.record.recent, id, { origin: envelope.origin.way }) });
}

function onFiring(event: Draft, notification: Notification): void {
  const { job, envelope } = notification;
  const way = wayOf(envelope);
  const overdue = overdueResolve(event.record, way);
  if (overdue) joinWithheld(event, notification, { ...job, message: overdue }, OVERDUE);
  const { incident: before } = event.record;
  const after = afterFiring(before, way, job, envelope.incident ?? 0, overdue !== undefined);
  const cancelled = resolveCancelledBy(event, job, event.now);
  if (cancelled) {
    passOver(event, cancelled);
    event.flap = 'firedAgain';
  }
  set(event, { incident: cancelled ? resumed(before, after) : after });
  join(event, notification);
}

function onResolve(event: Draft, notification: Notification): void {
  const { job, envelope } = notification;
  const incident = afterResolve(event.record.incident, wayOf(envelope), job.message, false);
  set(event, { incident: incident.state === 'resolving' ? { ...incident, withheld: undefined } : incident });
  (incident.state === 'firing' ? drop : join)(event, notification);
}

/** The destination hears a change once. What counts of this one is what it says of its way. */
function onShared(event: Draft, notification: Notification): void {
  const { id, job, envelope } = notification;
  const { record } = event;
  const [way, row] = [wayOf(envelope), rowOf(record.recent, id)];
  const ways = [...new Set([...(row ? waysOf(record, row) : []), way])];
  const isOld = row?.incident !== record.incident.number;
  set(event, {
    reached: reachedWith(record, notification),
    recent: withNotes(record.recent, id, { ways }),
    incident:
      job.message.state === 'OK'
        ? afterResolve(record.incident, way, job.message, isOld)
        : afterSharedFiring(record.incident, way, row?.incident, envelope.incident ?? 0),
  });
  // This way's rule is never asked, and may want the resolve.
  if (job.message.state === 'ALERT') set(event, { isQuiet: undefined });
  const entry = event.pending.find((one) => one.id === id);
  if (entry && envelope.copyOf === undefined) change(event, entry, { kind: 'cameOnItsOwn' });
  if (!row || !isUndone(record, row, way, job.message)) return;
  // It goes again, behind the firing that it had passed.
  set(event, { recent: event.record.recent.filter((one) => one.id !== id) });
  onNews(event, notification);
  const recent = withNotes(event.record.recent, id, { ways, keyVersions: row.notes?.keyVersions });
  set(event, { recent: withNewKeys(recent, [id]) });
}

/** The list of alerts hears what a sender says to this destination, unless it knows that already. */
function list(event: Draft, notification: Notification, before: Incident): void {
  const { id, job, envelope, sequence, sentAt, receiveCount, redriven } = notification;
  const { incident, listed } = event.record;
  if (wayOf(envelope) !== '' || envelope.closes || envelope.replay || job.alertGroup) return;
  const { endedBecause } = envelope;
  const dispatchedAt = Math.floor(envelope.stamp / 1000);
  const update = {
    job,
    sequence,
    sentAt,
    dispatchedAt,
    number: incident.number,
    incident: envelope.incident,
    endedBecause,
  };
  const fires = incident.state === 'firing' && firesDirectly(incident);
  const digest = fires ? digestOf(update, incident.since) : '';
  const isNews = fires ? incident !== before && digest !== listed?.[0] : firesDirectly(before);
  if (isNews) set(event, { listed: [digest, id.slice(0, 6)] });
  // The record may have been written before a crash, and the list not.
  const isBack = (receiveCount > 1 || redriven !== 'no') && listed?.[1] === id.slice(0, 6);
  // An operator can end whatever is listed, even if its record is lost.
  if (isNews || isBack || (endedBecause && !fires)) event.effects.push({ kind: 'list', update });
}

function joinWithheld(event: Draft, carrier: Notification, job: Job, sequence: string): void {
  const [id, { recent, incident }] = [notificationIdOf(job), event.record];
  // It has ended an earlier incident, and a firing that only a slower way brought has followed it.
  if ((rowOf(recent, id)?.incident ?? Infinity) < incident.number)
    set(event, { recent: withNewKeys(recent, [id]) });
  join(event, { ...carrier, id, sequence, job: id === carrier.id ? carrier.job : job });
}

/** Takes a notification into the pending list, in place of those that give way to it. */
function join(event: Draft, notification: Notification, parked?: Parked): void {
  const { record } = event;
  const { id, job, envelope, sequence, sentAt: since } = notification;
  const position = positionOf(record, notification);
  const known = liveEntries(event).find((entry) => entry.position === position);
  const fresh = entryFor(event, notification, position, parked);
  const shown = envelope.shown ?? shownOf(record.incident, job.message);
  event.effects.push({
    kind: 'keep',
    entry: fresh,
    payload: { job, envelope: { ...envelope, shown, replay: undefined, forwarded: undefined } },
  });
  if (known) {
    change(event, known, { kind: 'replayed', since, sequence });
    return;
  }

  const ahead = event.pending.filter((entry) => isWaiting(entry) && entry.position < position);
  const replaced = givingWay(record, ahead, fresh);
  const heard = heardBefore(record, ahead.slice(0, ahead.length - replaced.length), fresh);
  const entry = {
    ...fresh,
    rank: fresh.closes ? LOWEST_RANK : rankOf(fresh, bringsMembers(notification) ? undefined : heard),
  };
  const others = event.pending.filter((other) => other.position !== position);
  event.pending = [...others, entry].sort((a, b) => a.position - b.position);
  if (position > record.last)
    set(event, {
      last: position,
      lastId: id,
      alertKey: entry.alertKey ?? record.alertKey,
      group: entry.group,
    });
  set(event, { recent: withChange(event.record, entry, entry, event.now) });
  for (const from of replaced) {
    change(event, from, { kind: 'superseded' });
    if (from.state === entry.state) change(event, entry, { kind: 'tookOver', from });
  }
  const { dropped, heir } = surplus(event.pending);
  for (const old of dropped) change(event, old, { kind: 'superseded' });
  // Or an event that flaps quickly would never grow old enough for its fallback.
  if (heir && dropped[0]) change(event, heir, { kind: 'tookOver', from: dropped[0] });
}

/** For one that never joins the list, since a later one stands for it or another way still fires. */
function drop(event: Draft, notification: Notification): void {
  const { record, now } = event;
  const entry = entryFor(event, notification, 0);
  if (!notification.envelope.replay || rowOf(record.recent, entry.id))
    set(event, { recent: withChange(record, entry, { ...entry, status: { kind: 'superseded' } }, now) });
  event.effects.push({ kind: 'reportDropped', notification, why: 'superseded' });
}

function entryFor({ record }: Draft, notification: Notification, position: number, parked?: Parked): Entry {
  const way = wayOf(notification.envelope);
  return accepted(notification, {
    position,
    incident: parked?.incident ?? record.incident.number,
    way: way === wayOf(record) ? undefined : way,
    attempts: Math.max(
      rowOf(record.recent, notification.id)?.attempts ?? 0,
      notification.envelope.replay?.attempts ?? 0,
      parked?.attempts ?? 0,
    ),
    parkedAt: parked?.parkedAt,
  });
}

/** The last worker may have sent the firing, unless that is a member of an alert group. */
function onCameBack(event: Draft, { places, groupKey }: Of<'cameBack'>): void {
  const [[firing], { owed }] = [liveFirings(event), event.record.incident];
  if (firing && groupFor(owed, firing, groupKey) === undefined) owe(event, withUnknown(owed, places, firing));
}

function onTurn(event: Draft, turn: Turn): Question | undefined {
  const { purpose, through = 0, closes } = turn;
  if (purpose === 'discard') return void discard(event, through);
  if (closes) release(event, (one) => isLastSentTo(one, closes));
  const { reminder } = event.record;
  if (reminder?.timer && reminder.timer === turn.ticket)
    set(event, { reminder: { ...reminder, timer: undefined } });
  const [head] = liveEntries(event);
  // After a later attempt than the scheduler knew of, the turn allows none.
  event.reason = (head && waitOf(head))?.triedAt === turn.triedAt ? REASONS[purpose] : 'none';
  return FACTS;
}

/** The record says so last, since the operator is waiting for that. */
function discard(event: Draft, through: number): void {
  for (const entry of liveEntries(event).filter(({ position }) => position <= through)) {
    // Or its group would go on firing for ever.
    if (entry.state === 'OK') leaveGroups(event, entry);
    change(event, entry, { kind: 'discarded' });
    dealtWith(event, entry);
    noteSeen(event, event.now);
  }
  event.effects.push({ kind: 'discardParked', through });
  // Or the commit would park again one that has only just failed.
  event.failures = event.failures.filter(({ after }) => after.position > through);
  commit(event);
  const { trouble: alertKeys = [], recent, discarded = 0 } = event.record;
  if (event.pending.length === 0)
    event.effects.push({ kind: 'withdrawFeedback', alertKeys, notificationIds: recent.map(({ id }) => id) });
  set(event, { recent: withDiscarded(recent, through), discarded: Math.max(through, discarded) });
  save(event);
}

// What goes next

function onFacts(event: Draft, facts: Facts): Question | undefined {
  const { destination, place } = facts;
  if (remind(event, facts)) return FACTS;
  applyHolds(event, facts);
  calmFlapping(event, facts);
  for (const firing of liveEntries(event)) {
    const as = repeatOf(event, firing, facts);
    if (as !== firing.repeat) change(event, firing, { kind: 'repeats', as });
  }
  // One that is about to have its attempt is not late yet, but a fallback that is owed gets it first.
  copyToFallback(event, destination, 0);
  handOverResolves(event, facts);
  cancelResolves(event, facts);
  // What has left the list must be gone for good before the next one goes, or a crash could bring it back.
  if (event.failures.length > 0 || event.pending.some(({ status }) => status.kind === 'superseded')) {
    copyToFallback(event, destination, event.now);
    commit(event);
  }
  const [entry] = liveEntries(event);
  if (!entry) return finish(event, destination);
  if (passToGroup(event, entry, facts) || passOverEdit(event, entry, facts)) return FACTS;
  if (entry.state === 'ALERT' && !isOnHold(entry))
    noteQuiet(event, facts.options.get(entry.position)?.values.sendResolved === false);
  if (entry.state === 'OK' && !isOnHold(entry) && !sendsResolves(event, entry, facts)) {
    closeQuietly(event, entry, place);
    return FACTS;
  }
  const { reason, settings, now } = event;
  const step = decide(entry, { reason, settings, now, starts: startsOf(event, entry), ...facts });
  if (step.kind === 'wait') return finish(event, destination);
  if (step.kind !== 'send') {
    fail(event, entry, step);
    return goOn(event);
  }
  if (rulesOf(destination) && !entry.closes) return { kind: 'match', entry };
  const isOldOpen = place && openUnderKey(event.record.incident.owed, place, entry);
  return {
    kind: isOldOpen && sendsResolves(event, entry, facts) ? 'closeOld' : 'send',
    entry: forEarlierMessage(entry, facts.owner),
  };
}

/** Keeps a timer for the next reminder. Returns whether one was due, and has joined the pending list. */
function remind(event: Draft, { reminding }: Facts): boolean {
  const { incident, reminder } = event.record;
  // A firing may yet cancel its resolve.
  if (incident.state === 'resolving') return false;
  if (!reminding) {
    if (!reminder) return false;
    event.effects.push({ kind: 'moveTimer', from: reminder.timer }, { kind: 'keepForReminders' });
    set(event, { reminder: undefined });
    return false;
  }
  const { firing, everyMs, cause } = reminding;
  const [id, seenAt] = [notificationIdOf(firing.job).slice(0, 6), seenAtOf(event.record)];
  if (id !== reminder?.id) event.effects.push({ kind: 'keepForReminders', firing });
  const wanted = { at: seenAt + everyMs, cause };
  let timer = reminder?.timer;
  if (wanted.at > event.now && !isKeyOf(timer, wanted)) {
    const to = timerEntryOf(event, wanted, LOWEST_RANK, event.now);
    event.effects.push({ kind: 'moveTimer', from: timer, to });
    timer = to.key;
  }
  if (id !== reminder?.id || timer !== reminder.timer) set(event, { reminder: { seenAt, id, timer } });
  // A firing that is waiting anyway goes as the reminder.
  if (wanted.at > event.now || event.pending.some(isWaiting)) return false;
  const notification = reminderOf(firing, wanted.at, event.now);
  join(event, notification);
  set(event, {
    recent: withNotes(event.record.recent, notification.id, { reminder: true, ways: undefined }),
  });
  return true;
}

/** The next reminder counts from here. */
function noteSeen(event: Draft, seenAt: number): void {
  const { reminder } = event.record;
  if (reminder) set(event, { reminder: { ...reminder, seenAt } });
}

/** Returns whether the first pending notification was a repeat that may only edit, where nothing can be edited. */
function passOverEdit(event: Draft, entry: Entry, { place }: Facts): boolean {
  if (entry.repeat !== 'edit' || isOnHold(entry) || hasMessage(event.record.incident.owed, place, entry))
    return false;
  passOver(event, entry);
  return true;
}

/** Returns whether an alert group has taken the first pending notification, which then needs no request. */
function passToGroup(event: Draft, entry: Entry, { destination, groupings }: Facts): boolean {
  const { incident, groupKey: last } = event.record;
  if (isOnHold(entry) || entry.closes) return false;
  if (entry.state === 'OK') {
    if (isOfAnotherTeam(incident, entry, destination)) return false;
    leaveGroups(event, entry);
    if (last === undefined || incident.owed.some((one) => one.kind === 'address' && !one.resolved))
      return false;
  } else {
    const grouping = groupings.get(entry.position);
    const groupKey = groupFor(incident.owed, entry, grouping?.groupKey);
    if (waitOf(entry)?.awaits === 'operator' || misaddressed(entry, destination)) return false;
    if (groupKey !== last) set(event, { groupKey });
    if (groupKey === undefined) return false;
    joinGroup(event, entry, groupKey, grouping?.groupKey === groupKey ? grouping : undefined);
  }
  deliver(event, entry, { kind: 'delivered', isPlain: false, takenBy: 'group' }, event.now);
  return true;
}

function joinGroup(event: Draft, entry: Entry, groupKey: string, grouping: Grouping | undefined): void {
  const { owed } = event.record.incident;
  const { incident, severity } = entry;
  const others = owed.filter((one) => one.kind !== 'group' || one.id !== groupKey);
  owe(event, [...others, { kind: 'group', id: groupKey, incident, severity }]);
  // First: after a crash the options may be others, and the resolve must still find this group.
  if (others.length === owed.length) save(event);
  event.effects.push({ kind: 'tellGroup', entry, groupKey, grouping });
}

function leaveGroups(event: Draft, resolve: Entry): void {
  const groups = groupsIn(event.record.incident.owed).filter(({ incident }) => incident <= resolve.incident);
  const { record } = event;
  const firings = record.recent.filter(
    ({ state, incident }) => state === 'ALERT' && incident === resolve.incident,
  );
  const hasManyWays = new Set(firings.flatMap((row) => waysOf(record, row))).size > 1;
  for (const { id } of groups)
    event.effects.push({ kind: 'tellGroup', entry: resolve, groupKey: id, hasManyWays });
  release(event, (one) => one.kind === 'group' && groups.includes(one));
}

/** From the last firing to the first, since what follows one decides whether it can be held. */
function applyHolds(event: Draft, facts: Facts): void {
  const { holds } = facts;
  let hasDropped = false;
  for (const entry of liveFirings(event).reverse()) {
    const fate = fateOnHold(event, entry);
    const hold = fate === 'sent' ? undefined : holds.get(entry.position);
    if (fate === 'sent' && holds.has(entry.position)) change(event, entry, { kind: 'leftOutOfDigests' });
    if (fate === 'dropped' && (hold || isOnHold(entry))) {
      change(event, entry, { kind: 'superseded' });
      hasDropped = true;
    } else setHold(event, entry, hold);
  }
  holdOverdue(event);
  if (!hasDropped) return;
  for (const [from, entry] of doubledResolves(event)) {
    change(event, from, { kind: 'superseded' });
    change(event, entry, { kind: 'tookOver', from });
  }
  // Again, since a resolve takes on the status of the one that it stands for.
  holdOverdue(event);
  for (const resolve of needlessResolves(event, handingOverFrom(facts))) {
    handOverToFormer(event, resolve, facts);
    passOver(event, resolve);
    set(event, { incident: incidentAfter(event, resolve) });
  }
}

/** One that has been tried may have arrived, so holding it would keep nothing open. */
function holdOverdue(event: Draft): void {
  for (const resolve of liveEntries(event))
    if (resolve.sequence === OVERDUE && resolve.attempts === 0)
      setHold(event, resolve, holdOfOverdue(event, resolve));
}

/** The firing that has cancelled a resolve still goes where the destination has moved meanwhile. */
function calmFlapping(event: Draft, { options, place }: Facts): void {
  const { flap, now } = event;
  event.flap = undefined;
  for (const entry of liveEntries(event)) {
    const known = { options: options.get(entry.position), place, isNew: flap === 'resolved' };
    if (entry.state === 'OK' && entry.sequence !== OVERDUE)
      setHold(event, entry, holdOfResolve(event, entry, known, now));
    else if (flap === 'firedAgain' && hasHeard(event, place, entry)) passOver(event, entry);
  }
}

/** A firing that goes out with resolves is owed one, whatever rule the resolve fits. */
function noteQuiet(event: Draft, isOff: boolean): void {
  const isQuiet = (isOff && !awaitsResolve(event.record)) || undefined;
  if (isQuiet !== event.record.isQuiet) set(event, { isQuiet });
}

/** One that a route or another team's destination is given takes its usual way. */
function sendsResolves({ record }: Draft, entry: Entry, { options, destination }: Facts): boolean {
  const isOff = options.get(entry.position)?.values.sendResolved === false && !awaitsResolve(record);
  return !isOff || rulesOf(destination) !== undefined || misaddressed(entry, destination) !== undefined;
}

/** Ends an incident with no request but the edits of its messages, each of which is an event of its own. */
function closeQuietly(event: Draft, resolve: Entry, place: Place | undefined): void {
  const told = event.record.incident.owed
    .filter((one) => one.kind === 'address')
    .filter(({ incident }) => incident <= resolve.incident);
  for (const one of told) {
    const isFormer = place !== undefined && one.address !== place.address;
    if (!one.reference || (place && !isFormer && place.keeps !== 'message')) continue;
    handOverTo(event, resolve, one, { isFormer, isEdit: true });
  }
  release(event, (one) => one.kind === 'address' && told.includes(one));
  deliver(event, resolve, { kind: 'delivered', isPlain: false, takenBy: 'nobody' }, event.now);
}

function setHold(event: Draft, entry: Entry, hold: Hold | undefined): void {
  const old = entry.status.kind === 'onHold' ? entry.status.hold : undefined;
  const isSame = hold?.cause === old?.cause && hold?.until === old?.until;
  if (isSame && (!old || nextLookAt(old, entry.since) > event.now)) return;
  // The job's time starts again, and a parked job moves back among the waiting ones.
  if (hold) event.effects.push({ kind: 'keep', entry });
  change(event, entry, hold ? { kind: 'onHold', hold } : { kind: 'released' });
}

/** Queues the copies that are due at `now`, in order. */
function copyToFallback(event: Draft, destination: Facts['destination'], now: number): void {
  for (let copy = nextCopy(event, destination, now); copy; copy = nextCopy(event, destination, now)) {
    const { entry, to } = copy;
    if (entry.state === 'OK') {
      closeFallback(event, entry, entry);
      continue;
    }
    const isOwed = event.record.incident.owed.some(({ kind }) => kind === 'fallback');
    owe(event, withDestinations(event.record.incident.owed, 'fallback', [to], entry));
    // First, so that a fallback that has the firing gets the resolve, and no earlier one, whatever happens now.
    set(event, { copied: entry.position - 1 });
    if (!isOwed) save(event);
    queueForFallback(event, entry, to, entry);
  }
}

function closeFallback(
  event: Draft,
  resolve: Entry | Payload,
  at: Pick<Entry, 'position' | 'incident'> = {
    position: afterAll(event.record),
    incident: event.record.incident.number,
  },
): void {
  for (const one of event.record.incident.owed)
    if (one.kind === 'fallback') queueForFallback(event, resolve, one.id, at);
  release(event, ({ kind }) => kind === 'fallback');
  set(event, { copied: at.position });
}

function queueForFallback(
  event: Draft,
  of: Entry | Payload,
  to: string,
  { position, incident }: Pick<Entry, 'position' | 'incident'>,
): void {
  const envelope = { copyOf: event.destinationId, routedBy: event.record.routedBy, position, incident };
  event.effects.push({ kind: 'copy', of, to: [to], envelope, untried: [to] });
  set(event, { copied: position });
}

/** Each recipient is told on its own, so none waits for the destination's present address. */
function handOverResolves(event: Draft, facts: Facts): void {
  const { destination, place } = facts;
  for (const resolve of liveEntries(event).filter(({ state }) => state === 'OK')) {
    if (isOnHold(resolve) || isOfAnotherTeam(event.record.incident, resolve, destination)) continue;
    const { closes, incident } = resolve;
    if (closes && place && closes.address !== place.address && !isFormerId(event.destinationId)) {
      event.effects.push({
        kind: 'copy',
        of: resolve,
        to: [event.destinationId],
        envelope: { closes: { ...closes, isFormer: true } },
      });
      change(event, resolve, { kind: 'superseded' });
    }
    const { owed } = event.record.incident;
    const targets = owed.flatMap((one) => (one.kind === 'target' && one.incident <= incident ? one.id : []));
    if (targets.length > 0) {
      passOn(event, resolve, targets, []);
      release(event, (one) => one.kind === 'target' && targets.includes(one.id));
    }
    handOverToFormer(event, resolve, facts);
  }
}

/** The present address, unless former ones must wait. */
function handingOverFrom({ place, health }: Facts): Place | undefined {
  return health.manuallyDisabledAt === undefined ? place : undefined;
}

function handOverToFormer(event: Draft, resolve: Entry, facts: Facts): void {
  const [place, { incident, last }] = [handingOverFrom(facts), event.record];
  if (place && sendsResolves(event, resolve, facts))
    handOver(event, resolve, place, formerOwed(incident.owed, place, resolve, resolve.position >= last));
}

/** Makes the resolve for a former address or an earlier message an event of its own, with its own message group. */
function handOverTo(
  event: Draft,
  resolve: Entry,
  to: AtAddress,
  { isFormer, isEdit }: { isFormer: boolean; isEdit: boolean },
): void {
  const { destinationId, eventKey, groupId, record } = event;
  const [{ id, position }, { address, reference, incident }] = [resolve, to];
  const keyVersion = keyVersionAt(record.recent, id, address);
  const closes = { eventKey, groupId, address, reference, incident, position, keyVersion, isFormer, isEdit };
  // That firing goes there if the address is taken up again.
  if (liveFirings(event).some((firing) => firing.position < position)) changeKeys(event, [id], address);
  event.effects.push({ kind: 'copy', of: resolve, to: [destinationId], envelope: { closes } });
  // One that has a reference cannot close a later incident, so nothing cancels it, and it needs no answer.
  const awaited = reference ? [] : [{ firstResolved: position, ...to, resolved: position, keyVersion }];
  release(event, (one) => one === to, awaited);
}

function handOver(event: Draft, resolve: Entry, place: Place, to: readonly AtAddress[]): void {
  for (const one of to) {
    const isEdit = one.address === place.address;
    handOverTo(event, resolve, one, { isFormer: !isEdit, isEdit });
  }
}

/** A new firing waits behind no resolve that has failed, and none may close its incident later. Their recipients stay owed. */
function cancelResolves(event: Draft, { owner, place }: Facts): void {
  for (const resolve of failedResolves(event)) change(event, resolve, { kind: 'superseded' });
  const [entry] = liveEntries(event);
  if (entry?.closes && owner && isOutdated(entry.closes, owner, place)) passOver(event, entry);
  // Those at former addresses learn of the firing from this record.
  const isClosing = event.record.incident.owed.some((one) => one.kind === 'address' && one.resolved);
  if (entry?.state === 'ALERT' && isClosing) save(event);
}

/** A turn or a probe is for one step. What follows it goes only while the destination is up. */
function goOn(event: Draft): Question {
  if (event.reason === 'turn' || event.reason === 'probe') event.reason = 'unaskedInCrowd';
  return FACTS;
}

/** Nothing more can go now. The copies come first, since a parked firing may leave the list with the commit. */
function finish(event: Draft, destination: Facts['destination']): Question | undefined {
  copyToFallback(event, destination, event.now);
  commit(event);
  const { trouble, last } = event.record;
  const through = settledThrough(event.record);
  return trouble && through > 0
    ? { kind: 'sweep', through, alertKeys: through >= last ? trouble : undefined }
    : undefined;
}

// How attempts end

function onOutcome(event: Draft, { entry, attempted, ...judging }: Of<'outcome'>): Question {
  const { outcome, place, reference, startedAt, at, revision, isPlain } = attempted;
  const { destinationId, eventKey, settings } = event;
  if (outcome.kind === 'delivered') {
    const takenBy = place?.tellsNobody && 'nobody';
    deliver(event, entry, { kind: 'delivered', isPlain, takenBy }, at, place, reference);
    const wasBlamed = waitOf(entry)?.awaits === 'retry';
    event.effects.push({
      kind: 'succeeded',
      success: { destinationId, id: entry.id, startedAt, at, wasBlamed },
    });
    return goOn(event);
  }
  // Unless it was refused, the receiver may have taken it all the same.
  if (place && outcome.kind === 'retryable' && entry.state === 'ALERT')
    owe(event, withAddress(event.record.incident.owed, place, entry));
  const failed = failedWith(outcome, revision, judging);
  const number = entry.attempts + 1;
  fail(event, entry, failed, at, {
    // The same id if a crash makes this attempt happen again, so that the streak counts it once.
    id: hashOf(eventKey, entry.position, number).slice(0, 12),
    destinationId,
    eventKey,
    notificationId: entry.id,
    number,
    startedAt,
    at,
    outcome,
    isOwnFault: waitOf(transition(entry, failed, settings, at))?.awaits === 'retry',
  });
  // A former address is never edited, so a message that it cannot take is not worth the day.
  if (entry.closes?.isFormer && (at >= entry.since + FORMER_TRIED_MS || causeOf(outcome.failure) === 'unfit'))
    fail(event, entry, { kind: 'givenUp' });
  return goOn(event);
}

/** The old incident has had its one try, unless the receiver only asked for a pause. */
function onClosedOld(event: Draft, { entry, attempted }: Of<'closedOld'>): Question {
  const { outcome, place } = attempted;
  const { owed } = event.record.incident;
  if (place && outcome.kind !== 'throttled')
    owe(
      event,
      outcome.kind === 'delivered' ? withoutAddress(owed, place, entry) : withAddress(owed, place, entry),
    );
  set(event, { started: undefined });
  save(event);
  event.effects.push({ kind: 'recordRequest', attempted });
  return place && outcome.kind !== 'throttled' ? FACTS : goOn(event);
}

function onDigestEnded(event: Draft, { digestId, digest, ...judging }: Of<'digestEnded'>): void {
  const { members, alone, result, places } = digest;
  const [head] = event.pending;
  if (head && alone.includes(event.eventKey)) change(event, head, { kind: 'leftOutOfDigests' });
  const { position } = members?.find(({ eventKey }) => eventKey === event.eventKey) ?? {};
  const entry = event.pending.find((one) => one.position === position);
  // After a crash, the record may know already.
  if (!entry || entry.position <= event.record.delivered || places.length === 0) return;

  const ended = typeof result === 'object' ? result : undefined;
  const isRefused = ended?.outcome.kind === 'rejected' || ended?.outcome.kind === 'throttled';
  if (entry.state === 'ALERT')
    owe(event, withUnknown(event.record.incident.owed, isRefused ? places.slice(0, -1) : places, entry));
  if (ended?.outcome.kind === 'delivered')
    deliver(event, entry, { kind: 'delivered', isPlain: false, digestId }, ended.at, places.at(-1));
  else if (!ended)
    change(event, entry, { kind: places.length < MAX_STARTS ? 'digestCrashed' : 'leftOutOfDigests' });
  else if (causeOf(ended.outcome.failure) === 'unfit') change(event, entry, { kind: 'leftOutOfDigests' });
  else fail(event, entry, failedWith(ended.outcome, ended.revision, judging), ended.at);
}

/** What a route does in place of a send. A resolve follows the rules only if no target was owed it. */
function onMatched(event: Draft, { entry, targets, revision }: Of<'matched'>): Question {
  const { passed, incident, recent } = event.record;
  const isResolve = entry.state === 'OK';
  if (!isResolve && !targets) return { kind: 'send', entry };
  const isPassed = isResolve && passed?.position === entry.position;
  // The firing may have gone out before this was a route.
  const wasSent =
    isResolve &&
    recent.some((row) => row.incident === entry.incident && row.attempts > 0 && row.state === 'ALERT');
  if (targets?.length === 0 && !isPassed && !wasSent) {
    fail(event, entry, { kind: 'misaddressed', failure: NO_MATCH, revision });
    return goOn(event);
  }
  if (entry.state === 'ALERT' && targets) {
    owe(event, withDestinations(incident.owed, 'target', targets, entry));
    // First: after a crash the rules may be others, and the resolve must still find whoever got this.
    if (event.record.incident.owed.length > incident.owed.length) save(event);
  }
  if (targets?.length && !isPassed)
    passOn(
      event,
      entry,
      targets,
      targets.filter((id) => !passed?.to.includes(id)),
    );
  if (isResolve) owe(event, withoutAddress(event.record.incident.owed, { address: '' }, entry));
  deliver(event, entry, { kind: 'delivered', isPlain: false, takenBy: 'route' }, event.now);
  return goOn(event);
}

function passOn(event: Draft, entry: Entry, to: string[], untried: string[]): void {
  const { position, incident } = entry;
  const envelope = { routedBy: event.destinationId, position, incident };
  event.effects.push(
    { kind: 'copy', of: entry, to, envelope, untried },
    { kind: 'reportRouted', entry, targets: to },
  );
  set(event, { passed: { position, to } });
}

/** It is saved at once: whatever fails afterwards, the page is not sent again. */
function deliver(
  event: Draft,
  entry: Entry,
  delivered: Delivered,
  at: number,
  place?: Place,
  reference?: Reference,
): void {
  const { told, incident: before } = event.record;
  const isPage = place && entry.state === 'ALERT' && !delivered.takenBy;
  const isPing = isPage && (entry.repeat === 'reminder' || !hasHeard(event, place, entry));
  if (isPing || entry.repeat === 'reminder') noteSeen(event, at);
  const hasJoined = delivered.takenBy === 'group' && entry.state === 'ALERT';
  if ((isPage || hasJoined) && told?.[0] !== entry.incident)
    set(event, { told: [entry.incident, entry.dispatchedAt, at - entry.dispatchedAt] });
  if (place && entry.state === 'ALERT') owe(event, withAddress(before.owed, place, entry, { reference }));
  if (place && entry.state === 'OK') {
    const { incident, last } = event.record;
    // The address may have changed since the facts were read. And a digest edits no message, nor does a new message.
    handOver(event, entry, place, [
      ...(place.address ? formerOwed(incident.owed, place, entry, entry.position >= last) : []),
      ...unedited(incident.owed, place, entry, reference),
    ]);
    owe(event, withoutAddress(event.record.incident.owed, place, entry));
  }
  change(event, entry, delivered, at);
  dealtWith(event, entry);
  set(event, { delivered: entry.position, discarded: undefined, incident: incidentAfter(event, entry) });
  save(event);
  if (isPing) event.effects.push({ kind: 'countPing', entry, at });
}

function incidentAfter({ record }: Draft, { state, position }: Entry): Incident {
  return state === 'OK' && position >= record.last ? closed(record.incident) : record.incident;
}

function failedWith(
  outcome: FailedOutcome,
  revision: string | undefined,
  { health = HEALTHY, random }: Judging,
): Change {
  return {
    kind: 'failed',
    outcome,
    revision,
    random,
    workedAt: health.workedAt ?? 0,
    isCircuitOpen: isCircuitOpen(health),
  };
}

// The steps that all of the above are made of

function set(event: Draft, fields: Partial<EventRecord>): void {
  event.record = { ...event.record, ...fields };
}

function owe(event: Draft, owed: Recipient[]): void {
  const { incident } = event.record;
  // A record that is left as it is costs no write, as after each failed probe.
  if (JSON.stringify(owed) !== JSON.stringify(incident.owed)) set(event, { incident: { ...incident, owed } });
}

/** It is saved first, since a crash leaves no record of what went out of its order. */
function changeKeys(event: Draft, ids: readonly string[], address?: string): void {
  set(event, { recent: withNewKeys(event.record.recent, ids, address) });
  save(event);
}

/** Takes recipients out of `owed`, and puts others in their place. */
function release(event: Draft, isGone: (one: Recipient) => boolean, instead: Recipient[] = []): void {
  const { owed } = event.record.incident;
  if (!owed.some(isGone)) return;
  owe(event, [...owed.filter((one) => !isGone(one)), ...instead]);
  const ids = owed.flatMap((one) =>
    (one.kind === 'target' || one.kind === 'fallback') && isGone(one) ? one.id : [],
  );
  if (ids.length > 0) set(event, { copiedTo: withCopiedTo(event.record.copiedTo, ids) });
}

/** Moves a notification from one state to the next, and returns that. */
function change(event: Draft, entry: Entry, how: Change, at = event.now): [before: Entry, after: Entry] {
  const before = event.pending.find(({ position }) => position === entry.position) ?? entry;
  const after = transition(before, how, event.settings, at);
  event.pending = event.pending.map((one) => (one === before ? after : one));
  const recent = withChange(event.record, before, after, at);
  if (recent !== event.record.recent) set(event, { recent });
  const { status, closes } = after;
  if (startsOf(event, after) > 0 && status.kind !== 'ready' && status.kind !== 'onHold')
    set(event, { started: undefined });
  const isOver = status.kind === 'delivered' || status.kind === 'discarded';
  if (closes && !closes.reference && isOver) {
    const { eventKey, groupId } = closes;
    const turn: Turn = { purpose: 'told', destinationId: ownerOf(event.destinationId), eventKey, closes };
    event.effects.push({ kind: 'sendTurn', turn, groupId });
  }
  return [before, after];
}

/** A change that its alert and its destination are to hear of. */
function fail(event: Draft, entry: Entry, how: Change, at = event.now, attempt?: FailedAttempt): void {
  const [before, after] = change(event, entry, how, at);
  event.failures = [...event.failures, { before, after, at, attempt }];
  // A reminder that is set aside has had its turn.
  if (after.repeat === 'reminder' && isWaiting(before) && !isWaiting(after)) noteSeen(event, at);
}

/** For the first pending notification, when nobody is to hear of it. */
function passOver(event: Draft, entry: Entry): void {
  change(event, entry, { kind: 'superseded' });
  dealtWith(event, entry);
  set(event, { discarded: entry.position });
}

/** Notes that every message up to this one needs nothing more. */
function dealtWith(event: Draft, { sequence }: { sequence: string }): void {
  if (BigInt(sequence) > BigInt(event.record.sequence)) set(event, { sequence });
}

function startsOf({ record: { started } }: Draft, { id }: Entry): number {
  return started?.id === id ? started.count : 0;
}

function save(event: Draft): void {
  // The record may not call one dropped that a digest is about to send.
  const claims = event.pending.some(
    ({ status }) => status.kind === 'superseded' || status.kind === 'discarded',
  );
  event.effects.push({ kind: 'save', record: event.record, claims });
}

/** The record announces trouble before any exists, and the list calls a step done only after all of it. */
function commit(event: Draft): void {
  const { failures, pending } = event;
  const live = liveEntries(event);
  const troubled = [...live, ...failures.map(({ after }) => after)];
  const known = event.record.trouble;
  const trouble = [...new Set([...(known ?? []), ...troubled.flatMap(alertKeysOf)])];
  if (troubled.length > 0 && trouble.length !== known?.length) set(event, { trouble });
  save(event);
  Object.assign(event, { pending: live, failures: [] });
  const ended = pending.filter((entry) => !live.includes(entry));
  event.effects.push({ kind: 'store', held: { record: event.record, pending: live }, failures, ended });
}
