import type { NotifyOptions } from '../../contract/api/notify.js';
import type { Group } from '../../contract/items/group.js';
import type { Timer } from '../scheduler/lanes.js';

// When an alert group has something to say.

const DEFAULT_WAIT_SECONDS = 2;
const DEFAULT_INTERVAL_SECONDS = 300;
/** Changes gather for this long before a message is edited. */
const EDIT_AFTER_MS = 4000;
/** A sender's payload is all there after this long without a change. */
const QUIET_MS = 1000;
/** A message waits no longer for the rest of a large one; a first page or a higher severity, far less. */
const PAYLOAD_MS = 60_000;
const URGENT_PAYLOAD_MS = 8000;
const WEEK_MS = 7 * 86_400_000;

export type Told = Extract<Group, { state: 'told' }>;

/** How things stand outside a group. */
export interface Setting {
  options: NotifyOptions;
  /** Its destination has messages that can be edited. */
  canEdit: boolean;
  isReadByPeople: boolean;
  /** Its destination has not been deleted. */
  exists: boolean;
}

/** Of the rules that have brought members, the first sets the pace. Whatever any of them wants told is told. */
export function optionsOfAll(all: readonly NotifyOptions[], mayOweResolve = false): NotifyOptions {
  const reminding = all.flatMap(({ remindSeconds }) => remindSeconds || []);
  return {
    ...all[0],
    sendResolved: mayOweResolve || all.some(({ sendResolved }) => sendResolved !== false),
    remindSeconds: reminding.length > 0 ? Math.min(...reminding) : undefined,
  };
}

/** The message that its news asks for. People need not hear of each resolve, unless their own sender says so. */
export function kindOf(
  { incident: { news }, isSenders }: Told,
  setting: Setting,
): 'ping' | 'repeat' | 'edit' {
  const { remindSeconds, sendResolved = true } = setting.options;
  const repeated = remindSeconds ? undefined : news.repeated;
  if (news.joined > 0 || news.worseAt !== undefined || repeated === 'reminder') return 'ping';
  const tellsResolves = sendResolved && !setting.canEdit && (isSenders || !setting.isReadByPeople);
  return repeated || (news.hasResolves && tellsResolves) ? 'repeat' : 'edit';
}

/** To people a repeat is one more firing. A program may be waiting for the resolves in it. */
function mayBeHeld(kind: ReturnType<typeof kindOf>, { isReadByPeople }: Setting): boolean {
  return kind === 'repeat' && isReadByPeople;
}

/** When a message is due that is neither an edit nor a reminder. */
export function newsDueAt(group: Group, setting: Setting): number {
  if (group.state === 'closed') return Infinity;
  const { groupWaitSeconds = DEFAULT_WAIT_SECONDS, groupIntervalSeconds = DEFAULT_INTERVAL_SECONDS } =
    setting.options;
  const { firing, news } = group.incident;
  const { since = 0, lastAt = 0, worseAt } = news;
  const kind = group.state === 'told' && firing > 0 ? kindOf(group, setting) : 'ping';
  if (kind === 'edit' || (group.state === 'told' && group.holds && mayBeHeld(kind, setting))) return Infinity;
  const gatheredAt = since + groupWaitSeconds * 1000;
  const isAtOnce = firing <= 0 || worseAt !== undefined;
  if (group.isSenders) {
    const urgentAt = group.state === 'gathering' ? since : (worseAt ?? Infinity);
    // In whole seconds, so that a stream of changes moves its timer only that often.
    const quietAt = Math.ceil((lastAt + QUIET_MS) / 1000) * 1000;
    const wholeAt = Math.min(quietAt, since + PAYLOAD_MS, urgentAt + URGENT_PAYLOAD_MS);
    if (group.state === 'gathering' || !isAtOnce) return Math.max(gatheredAt, wholeAt);
    // The rest of the payload may bring a member.
    return firing > 0 ? wholeAt : quietAt;
  }
  if (group.state === 'gathering') return gatheredAt;
  // A repeat that only edits puts off no ping.
  const lastMessageAt = kind === 'ping' && setting.canEdit ? group.told.pingedAt : group.told.at;
  return isAtOnce ? 0 : lastMessageAt + groupIntervalSeconds * 1000;
}

/** The default interval does not slow reminders that were asked for more often. */
export function reminderDueAt(group: Group, { options, exists }: Setting): number {
  const { remindSeconds, groupIntervalSeconds = 0 } = options;
  if (group.state !== 'told' || !remindSeconds || group.holds || !exists) return Infinity;
  return Math.max(group.told.pingedAt + remindSeconds * 1000, group.told.at + groupIntervalSeconds * 1000);
}

/** Whether what is due says only that its members still fire, and so must wait if they are all held. */
export function needsHolds(group: Group, setting: Setting, now: number): boolean {
  if (group.state !== 'told' || group.incident.firing <= 0) return false;
  const isNewsDue = newsDueAt(group, setting) <= now;
  return isNewsDue ? mayBeHeld(kindOf(group, setting), setting) : reminderDueAt(group, setting) <= now;
}

/** Whether it has a change that no message shows yet. */
export function hasNews(group: Group, setting: Setting): boolean {
  return newsDueAt(group, setting) < Infinity || (group.state === 'told' && !!group.incident.changedAt);
}

/** When it is to read its members, and decide on a message. */
export function lookAt(group: Group, setting: Setting): number {
  if (group.state !== 'told' || group.incident.firing <= 0) return newsDueAt(group, setting);
  const { changedAt = Infinity } = group.incident;
  return Math.min(newsDueAt(group, setting), reminderDueAt(group, setting), changedAt + EDIT_AFTER_MS);
}

/** The timers that it needs. `cause` is that of its options, so that an edit of those has it look again. */
export function timersOf(group: Group, setting: Setting, cause: string, now: number): Timer[] {
  if (group.state === 'closed') return [];
  // It has one even when nothing is due, since an edit may ask for reminders.
  const nextWeek = now + WEEK_MS - ((now - group.incident.openedAt) % WEEK_MS);
  const at = Math.min(lookAt(group, setting), nextWeek);
  const holds = (group.state === 'told' && group.holds) || [];
  return [{ at, cause }, ...holds.map(({ cause, until }) => ({ cause, at: until }))];
}
