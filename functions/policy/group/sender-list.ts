import type { SenderListItem } from '../../contract/items/group.js';
import { eventKeyAt } from '../../contract/messages/ids.js';
import type { MemberChange, SenderList } from '../../contract/messages/member.js';
import { fitting } from '../../util/text.js';

const FIRING_BYTES = 250_000;
const LEFT_OUT_BYTES = 50_000;
const DESTINATIONS = 5;

export interface Step {
  item: SenderListItem;
  /** Those that are newly missing. One that the item has no room for stays in, since nothing could bring it back. */
  leftOut: string[];
}

/**
 * Alertmanager never resolves an alert that it has silenced or inhibited. It only leaves it out of its payloads. Any
 * sender brings one back. Only the last to list it leaves it out, since two clusters may have the same groups.
 */
export function afterList(before: SenderListItem | undefined, list: SenderList): Step | undefined {
  const { from, at, isWhole } = list;
  const own = before?.senders.find((one) => one.from === from);
  if (own && at < own.at) return undefined;
  // After a crash, the groups may have yet to hear of it.
  if (before && own?.at === at) return { item: before, leftOut: before.leftOut };
  const [firing, listed] = [new Set(list.firing), new Set([...list.firing, ...list.resolved])];
  const unlisted = (ids: readonly string[] = []): string[] => ids.filter((id) => !listed.has(id));
  const [leftOut, kept] = isWhole ? [unlisted(own?.firing), []] : [[], unlisted(own?.firing)];
  const others = (before?.senders ?? [])
    .map((one) => ({ ...one, firing: unlisted(one.firing) }))
    .filter((one) => one.from !== from && one.firing.length > 0);
  const item = {
    at: Math.max(at, before?.at ?? 0),
    to: [...new Set([list.to, ...(before?.to ?? [])])].slice(0, DESTINATIONS),
    senders: fitting([{ from, at, firing: [...firing, ...kept] }, ...others], FIRING_BYTES),
    leftOut: fitting([...leftOut, ...unlisted(before?.leftOut)], LEFT_OUT_BYTES),
    listedAgain: before?.leftOut.filter((id) => firing.has(id)) ?? [],
  };
  return { item, leftOut: fitting(leftOut, LEFT_OUT_BYTES) };
}

/** What must follow a firing that was held or late, if a later payload of its sender has lacked it meanwhile. */
export function leftOutSince(change: MemberChange, list: SenderListItem): MemberChange | undefined {
  const { destinationId, groupKey, eventKey, sender } = change;
  const isMissing =
    sender && list.at > sender.at && list.leftOut.some((id) => eventKeyAt(destinationId, id) === eventKey);
  return isMissing
    ? { kind: 'leftOut', destinationId, groupKey, eventKey, sender: { key: sender.key, at: list.at } }
    : undefined;
}
