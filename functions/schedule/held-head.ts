import type { Seen } from '../contract/items/scheduler.js';
import { afterCause, HELD_PREFIX } from '../policy/scheduler/lanes.js';
import { LARGE_PAGE, SMALL_PAGE } from '../store/scheduler/lanes.js';
import { once } from '../util/once.js';
import type { LaneReader } from './lane-reader.js';

/** How the hashes of causes begin. */
const DIGITS = [...'0123456789abcdef'];
/** A lane that takes more reads than this is read in parts, side by side, so that it holds up no other turn. */
const READS_IN_A_ROW = 3;

export type IsInForce = (cause: string) => Promise<boolean>;

/** Of the held events: about `most` whose time has come or whose cause has ended, and the next of each other cause. */
export async function heldHead(
  entries: LaneReader,
  isInForce: IsInForce,
  most: number,
  now: number,
): Promise<Seen[]> {
  const [due, later]: [Seen[], Seen[]] = [[], []];
  const answers = new Map<string, Promise<boolean>>();
  const isDue = async ({ at = 0, cause }: Seen): Promise<boolean> => {
    if (at <= now || cause === undefined) return true;
    return !(await once(answers, cause, () => isInForce(cause)));
  };

  /** Returns where to go on, if there may be more that is wanted. */
  async function read(prefix: string, start: string | undefined, reads: number): Promise<string | undefined> {
    let [after, limit] = [start, SMALL_PAGE];
    for (let count = 0; count < reads; count++) {
      const page = await entries.page(prefix, limit, after);
      const areDue = await Promise.all(page.map(isDue));
      due.push(...page.filter((_, index) => areDue[index]));
      later.push(...page.filter((_, index) => !areDue[index]));
      const last = page[limit - 1];
      if (!last || due.length >= most) return undefined;
      const causes = new Set(page.map(({ cause }) => cause)).size;
      after = areDue.at(-1) ? last.key : afterCause(last);
      limit = areDue.at(-1) ? LARGE_PAGE : Math.min(LARGE_PAGE, SMALL_PAGE * causes);
    }
    return after;
  }

  const after = await read(HELD_PREFIX, undefined, READS_IN_A_ROW);
  if (after !== undefined) {
    const prefixes = DIGITS.map((digit) => HELD_PREFIX + digit);
    await Promise.all(
      prefixes.map((prefix) =>
        after.startsWith(prefix)
          ? read(prefix, after, Infinity)
          : prefix > after && read(prefix, undefined, Infinity),
      ),
    );
  }
  return [...due.sort((a, b) => a.rank - b.rank).map((entry) => ({ ...entry, at: undefined })), ...later];
}
