import type { NotifyOptions } from '../../contract/api/notify.js';
import type { Group } from '../../contract/items/group.js';
import type { Timer } from '../scheduler/lanes.js';

// When an alert group has something to say.

const DEFAULT_WAIT_SECONDS = 2;
const DEFAULT_INTERVAL_SECONDS = 300;
/** Changes gather for this long before a message is edited. */
const EDIT_AFTER_MS = 4000;
const WEEK_MS = 7 * 86_400_000;

export type Told = Extract<Group, { state: 'told' }>;

/** How things stand outside a group. */
export interface Setting {
  options: NotifyOptions;
  /** Its destination has messages that can be edited. */
  canEdit: boolean;
  isReadByPeople: boolean;
}

/** The message that its news asks for. People need not hear of each resolve, unless their own sender says so. */
export function kindOf(
  { incident: { news }, isSenders }: Told,
  setting: Setting,
): 'ping' | 'repeat' | 'edit' {
  const { remindSeconds, sendResolved = true } = setting.options;
  const repeated = remindSeconds ? undefined : news.repeated;
  if (news.joined > 0 || news.worseAt !== undefined || repeated === 'payload') return 'ping';
  const tellsResolves = sendResolved && (isSenders || !setting.isReadByPeople);
  return repeated || (news.hasResolves && tellsResolves) ? 'repeat' : 'edit';
}

/** When a message is due that is neither an edit nor a reminder. A sender's payload gathers as a new group does. */
export function newsDueAt(group: Group, setting: Setting): number {
  if (group.state === 'closed') return Infinity;
  const { groupWaitSeconds = DEFAULT_WAIT_SECONDS, groupIntervalSeconds = DEFAULT_INTERVAL_SECONDS } =
    setting.options;
  const { openedAt, firing, changedAt = 0, news } = group.incident;
  if (group.state === 'gathering') return openedAt + groupWaitSeconds * 1000;
  const { worseAt = Infinity, payloadSince } = news;
  const gatherMs = group.isSenders ? groupWaitSeconds * 1000 : 0;
  if (firing <= 0) return (payloadSince ?? changedAt) + gatherMs;
  if (kindOf(group, setting) === 'edit') return Infinity;
  if (group.isSenders && payloadSince !== undefined) return payloadSince + gatherMs;
  return Math.min(worseAt + gatherMs, group.told.at + groupIntervalSeconds * 1000);
}

/** The default interval does not slow reminders that were asked for more often. */
export function reminderDueAt(group: Group, { options }: Setting): number {
  const { remindSeconds, groupIntervalSeconds = 0 } = options;
  if (group.state !== 'told' || !remindSeconds || group.holds) return Infinity;
  return Math.max(group.told.pingedAt + remindSeconds * 1000, group.told.at + groupIntervalSeconds * 1000);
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
