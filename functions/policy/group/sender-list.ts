import type { SenderListItem } from '../../contract/items/group.js';
import type { SenderList } from '../../contract/messages/member.js';
import { fitting } from '../../util/text.js';

const LEFT_OUT_BYTES = 50_000;
const DESTINATIONS = 5;

export interface Step {
  item: SenderListItem;
  /** All that are missing, and not only the new ones, since one may have been held and have joined its group since. */
  leftOut: string[];
  listedAgain: string[];
}

/** Alertmanager never resolves an alert that it has silenced or inhibited. It only leaves it out of its payloads. */
export function afterList(before: SenderListItem | undefined, list: SenderList): Step | undefined {
  if (before && list.at <= before.at) return undefined;
  const [firing, resolved] = [new Set(list.firing), new Set(list.resolved)];
  const known = [...(before?.firing ?? []), ...(before?.leftOut ?? [])];
  const leftOut = known.filter((id) => !firing.has(id) && !resolved.has(id));
  const item = {
    at: list.at,
    to: [...new Set([list.to, ...(before?.to ?? [])])].slice(0, DESTINATIONS),
    firing: [...firing],
    leftOut: fitting(leftOut, LEFT_OUT_BYTES),
  };
  return { item, leftOut, listedAgain: before?.leftOut.filter((id) => firing.has(id)) ?? [] };
}
