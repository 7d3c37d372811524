import type { SenderListItem } from '../../contract/items/group.js';
import { eventKeyAt } from '../../contract/messages/ids.js';
import type { MemberChange, SenderList } from '../../contract/messages/member.js';
import { fitting } from '../../util/text.js';

const LEFT_OUT_BYTES = 50_000;
const DESTINATIONS = 5;

export interface Step {
  item: SenderListItem;
  /** Those that are newly missing, though the item may have no room for some. */
  leftOut: string[];
}

/** Alertmanager never resolves an alert that it has silenced or inhibited. It only leaves it out of its payloads. */
export function afterList(before: SenderListItem | undefined, list: SenderList): Step | undefined {
  if (before && list.at < before.at) return undefined;
  // After a crash, the groups may have yet to hear of it.
  if (before?.at === list.at) return { item: before, leftOut: before.leftOut };
  const [firing, resolved] = [new Set(list.firing), new Set(list.resolved)];
  const known = [...(before?.firing ?? []), ...(before?.leftOut ?? [])];
  const leftOut = known.filter((id) => !firing.has(id) && !resolved.has(id));
  const item = {
    at: list.at,
    to: [...new Set([list.to, ...(before?.to ?? [])])].slice(0, DESTINATIONS),
    firing: [...firing],
    leftOut: fitting(leftOut, LEFT_OUT_BYTES),
    listedAgain: before?.leftOut.filter((id) => firing.has(id)) ?? [],
  };
  const wasLeftOut = new Set(before?.leftOut);
  return { item, leftOut: leftOut.filter((id) => !wasLeftOut.has(id)) };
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
