import { eventRecordSchema } from '../../contract/items/event-record.js';
import type { Group } from '../../contract/items/group.js';
import type { Hold } from '../../contract/items/hold.js';
import { eventKeyAt } from '../../contract/messages/ids.js';
import type { Told } from '../../policy/group/due.js';
import type { GroupAt } from '../../policy/group/job.js';
import { holdsOf } from '../../policy/hold/hold.js';
import type { Matched } from '../../policy/route/match.js';
import { eventItemKey } from '../../store/event/events.js';
import type { GroupItems } from '../../store/group/groups.js';
import { inChunks } from '../../util/lists.js';
import type { Invocation } from '../batch/invocation.js';

const AT_ONCE = 100;
/** Past either limit we are in doubt, and remind. */
const MAX_MS = 5000;
const MAX_CAUSES = 100;

/** What holds a group's firing members, if each of them is held: for each cause, the hold that ends first. */
export async function holdsOfAll(
  invocation: Invocation,
  { destinationId }: GroupAt,
  { teamId }: Group,
  items: GroupItems,
): Promise<Told['holds']> {
  const stopAt = Date.now() + MAX_MS;
  const byCause = new Map<string, Hold>();
  for await (const chunk of inChunks(items.firing(AT_ONCE), AT_ONCE)) {
    const holds = await Promise.all(
      chunk.map(async ({ member, way }) => {
        const job = { ...member, teamId };
        const hold = await holdOf(invocation, destinationId, job, [way]);
        if (hold?.kind !== 'schedule') return hold;
        // It may come by other ways too, which only its own record knows.
        const { value } = await invocation.worker.state.get(
          eventItemKey(eventKeyAt(destinationId, job.eventId)),
          eventRecordSchema,
        );
        return value?.incident.state === 'firing'
          ? holdOf(invocation, destinationId, job, Object.keys(value.incident.ways))
          : hold;
      }),
    );
    for (const hold of holds) {
      if (!hold) return undefined;
      if (hold.until < (byCause.get(hold.cause)?.until ?? Infinity)) byCause.set(hold.cause, hold);
    }
    if (Date.now() > stopAt || byCause.size > MAX_CAUSES) return undefined;
  }
  return [...byCause.values()].map(({ cause, until }) => ({ cause, until }));
}

async function holdOf(
  invocation: Invocation,
  destinationId: string,
  job: Matched,
  ways: string[],
): Promise<Hold | undefined> {
  const rules = await invocation.rules({ eventId: job.eventId, destinationId }, ways, true);
  const symptoms = await invocation.worker.inhibitions.symptomsOf(rules.inhibitions, job, async () => 0);
  return holdsOf({ job, ways, symptoms }, rules, Date.now())[0];
}
