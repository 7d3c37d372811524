import type { Group, Membership } from '../../contract/items/group.js';
import { membersGroupIdOf } from '../../contract/messages/ids.js';
import { encodeCopy } from '../../contract/messages/message.js';
import { LOWEST_RANK, TOP_RANK } from '../../policy/event/rank.js';
import { hasNews, lookAt, needsHolds, optionsOfAll, type Setting, timersOf } from '../../policy/group/due.js';
import { onChange, onLook, withoutHolds } from '../../policy/group/group.js';
import { type GroupAt, jobOf, type Members, matchedOf, mostNamed } from '../../policy/group/job.js';
import type { Arrived } from '../../policy/group/membership.js';
import { causeOfOptions, isReadByPeople, optionsFor } from '../../policy/hold/options.js';
import { isKeyOf, timerEntryOf } from '../../policy/scheduler/lanes.js';
import { allEnded } from '../../store/dynamo/table.js';
import { GroupItems } from '../../store/group/groups.js';
import { LaneItems } from '../../store/scheduler/lanes.js';
import type { Invocation } from '../batch/invocation.js';
import type { Received } from '../batch/received.js';
import { holdsOfAll } from './holds.js';
import { dropLeftOut } from './sender-list.js';

export type ForGroup = Received & { kind: 'member' | 'turn' };

/** The options that it goes by have this `cause`. */
type Ruled = Setting & { cause: string };

export function isForGroup(message: Received): message is ForGroup {
  const groupId = message.record.attributes.MessageGroupId;
  return (
    message.kind === 'member' ||
    (message.kind === 'turn' && groupId === membersGroupIdOf(message.turn.eventKey))
  );
}

/** The one shell around an alert group. It takes the changes and turns of a batch together, and returns whether the scheduler must run. */
export async function takeForGroup(
  invocation: Invocation,
  messages: readonly [ForGroup, ...ForGroup[]],
): Promise<GroupAt & { mustWake: boolean }> {
  const [first] = messages;
  const at = first.kind === 'member' ? first.change : { ...first.turn, groupKey: first.turn.eventKey };
  const items = new GroupItems(invocation.worker.state, at.groupKey);
  const spent = messages.flatMap((one) => (one.kind === 'turn' && one.turn.ticket) || []);
  const arrived = messages.flatMap(arrivedOf);
  const readSetting = (group: Group): Promise<Ruled> => settingOf(invocation, at, group, spent.length > 0);
  const send = async (group: Group, known?: Members): Promise<Group> => {
    const { unsent } = group;
    if (!unsent) return group;
    const setting = await readSetting(group);
    const members = known ?? (await items.members(unsent.period, mostNamed(setting)));
    const { job, envelope } = jobOf(at, group, unsent, members, setting);
    await invocation.worker.queue.send(encodeCopy(job, at.destinationId, envelope));
    return { ...group, unsent: undefined };
  };

  // The members are still as they were when the last worker decided on its message.
  let group = await takeChanges(items, await send(await items.load()), arrived);
  await dropLeftOut(
    invocation.worker,
    arrived.map(({ change }) => change),
  );
  if (spent.length > 0) group = withoutHolds(group);
  const setting = await readSetting(group);
  // After a crash, the rest of the changes that it has counted are still to come.
  const isWhole = BigInt(messages.at(-1)?.record.attributes.SequenceNumber ?? 0) >= BigInt(group.sequence);
  // What comes due meanwhile is left to a timer, so that this ends.
  for (const now = Date.now(); isWhole && lookAt(group, setting) <= now; ) {
    const holds = needsHolds(group, setting, now)
      ? await holdsOfAll(invocation, at, group, items)
      : undefined;
    const members = await items.members(group.period, mostNamed(setting));
    group = onLook(group, members, holds, setting, now);
    if (group.unsent) await items.save(group);
    group = await send(group, members);
  }

  const timed = await setTimers(invocation, at, items, group, setting, spent);
  return {
    ...at,
    mustWake: timed || spent.length > 0 || messages.some(({ receiveCount }) => receiveCount > 1),
  };
}

function arrivedOf(message: ForGroup): Arrived[] {
  const { SequenceNumber: sequence = '0', SentTimestamp } = message.record.attributes;
  return message.kind === 'member'
    ? [{ change: message.change, sequence, sentAt: Number(SentTimestamp) }]
    : [];
}

/** A member's own item is written last, so that its change makes up for a crash when it comes again. */
async function takeChanges(items: GroupItems, before: Group, arrived: readonly Arrived[]): Promise<Group> {
  const eventKeys = [...new Set(arrived.map(({ change }) => change.eventKey))];
  const stored = await items.getMemberships(eventKeys);
  const states = new Map(eventKeys.map((eventKey, index) => [eventKey, [stored[index]]]));
  let group = before;
  for (const one of arrived) {
    const earlier = states.get(one.change.eventKey) ?? [];
    const step = onChange(group, earlier.at(-1), one, Date.now());
    group = step.group;
    earlier.push(step.membership);
  }
  const changed = [...states].filter(([, all]) => all.at(-1) !== all[0]);
  const latest = (all: readonly (Membership | undefined)[]): Membership => all.at(-1) as Membership;
  await allEnded(changed.map(([eventKey, all]) => items.move(eventKey, all, latest(all))));
  await items.save(group);
  await allEnded(changed.map(([eventKey, all]) => items.putMembership(eventKey, latest(all))));
  return group;
}

async function settingOf(
  invocation: Invocation,
  { destinationId }: GroupAt,
  group: Group,
  isFresh: boolean,
): Promise<Ruled> {
  const incident = group.state === 'closed' ? group.unsent?.incident : group.incident;
  if (!incident) return { options: {}, cause: '', canEdit: false, isReadByPeople: false, exists: false };
  const ways = [...new Set(incident.firsts.map(({ way }) => way))];
  const sources = await invocation.optionSources(destinationId, ways, isFresh);
  const options = optionsOfAll(
    incident.firsts.map((first) => optionsFor(matchedOf(group, first), first.way, sources)[0].values),
    incident.mayOweResolve,
  );
  const { value } = await invocation.destination(destinationId, false);
  const target = value && (await invocation.worker.destinations.resolve(value));
  const canEdit = target !== undefined && 'place' in target && target.place.keeps === 'message';
  return {
    options,
    cause: causeOfOptions(sources),
    canEdit,
    isReadByPeople: isReadByPeople(sources.destination),
    exists: sources.destination.definition !== undefined,
  };
}

/** Saves the group with the timers that it needs, and returns whether any is new. A crash can leave one too many, which its turn deletes. */
async function setTimers(
  { worker }: Invocation,
  { destinationId, groupKey }: GroupAt,
  items: GroupItems,
  group: Group,
  setting: Ruled,
  spent: readonly string[],
): Promise<boolean> {
  const lanes = new LaneItems(worker.state, destinationId);
  const wanted = timersOf(group, setting, setting.cause, Date.now());
  const kept = group.timers.filter(
    (key) => !spent.includes(key) && wanted.some((timer) => isKeyOf(key, timer)),
  );
  const owner = { eventKey: groupKey, groupId: membersGroupIdOf(groupKey) };
  const rank = hasNews(group, setting) ? TOP_RANK : LOWEST_RANK;
  const added = wanted
    .filter((timer) => !kept.some((key) => isKeyOf(key, timer)))
    .map((timer) => timerEntryOf(owner, timer, rank, Date.now()));
  const timers = [...kept, ...added.map(({ key }) => key)];
  const left = [...new Set([...group.timers, ...spent])].filter((key) => !timers.includes(key));
  await allEnded(added.map((entry) => lanes.put(entry)));
  await items.save(added.length + left.length > 0 ? { ...group, timers } : group);
  await allEnded(left.map((key) => lanes.delete(key)));
  return added.length > 0;
}
