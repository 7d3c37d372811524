import { describeError } from '../contract/api/errors.js';
import { silenceSecondsOf } from '../contract/api/source.js';
import { encodeSweepRequest } from '../contract/messages/control.js';
import { encodeWakeUp } from '../contract/messages/wake-up.js';
import type { Stack } from '../health/stack.js';
import { HealthWriter } from '../health/writer.js';
import { overdueMsOf } from '../policy/scheduler/wake-up-state.js';
import { SourceItems } from '../store/alert/sources.js';
import { healthCursor } from '../store/cursors.js';
import { healthItems, type Trouble, troubles } from '../store/destination/health.js';
import { allEnded, type Key } from '../store/dynamo/table.js';
import { LaneItems } from '../store/scheduler/lanes.js';
import { mapBounded } from '../util/bounded.js';
import type { Failing } from './successes.js';

const AT_ONCE = 500;

/**
 * Wakes every destination that holds anything, every heartbeat and every source's sweep, and publishes what a crash left unpublished.
 * It returns how many failed, since one's trouble must not keep the others from their turn,
 * and which destinations are failing.
 */
export async function wakeAll(
  stack: Stack,
  hasTime: () => boolean,
): Promise<{ failed: number; failing: Failing }> {
  const { health, state, timers, telemetry } = stack;
  const cursor = healthCursor(health);
  const [chunk, holding]: [Trouble[], string[]] = [[], []];
  let [failed, overdueMs, waiting] = [0, 0, 0];
  const failing: Failing = new Map();
  let after: Key | undefined;

  async function mend({ destinationId, hasUnpublished, wakeUps }: Trouble): Promise<void> {
    try {
      if (wakeUps.isHolding) await timers.send(encodeWakeUp({ destinationId }, 0));
      if (hasUnpublished)
        await new HealthWriter(healthItems(health, destinationId), stack).publishAbandoned();
    } catch (error) {
      telemetry.logger.error('destination not recovered', { destinationId, error: describeError(error) });
      failed++;
    }
  }

  await wakeSources(stack).catch((error: unknown) => {
    telemetry.logger.error('sources not recovered', { error: describeError(error) });
    failed++;
  });
  for await (const trouble of troubles(health, (await cursor.current()).after)) {
    overdueMs = Math.max(overdueMs, overdueMsOf(trouble.wakeUps, Date.now()));
    if (trouble.wakeUps.isHolding) holding.push(trouble.destinationId);
    if (trouble.failing) failing.set(trouble.destinationId, trouble.failing);
    if (chunk.push(trouble) === AT_ONCE) await Promise.all(chunk.splice(0).map(mend));
    if (hasTime()) continue;
    after = trouble.key;
    break;
  }
  await Promise.all(chunk.map(mend));
  // A scheduler that does not run cannot say so itself.
  if (overdueMs > 0) telemetry.metric('Overdue', overdueMs / 1000);
  await cursor.set({ after });

  // The events that have something waiting are counted here, since the scheduler's cost must not grow with them.
  await mapBounded(holding, async (id) => {
    for await (const _ of hasTime() ? new LaneItems(state, id).waiting() : []) {
      waiting++;
      if (!hasTime()) return;
    }
  });
  // An alert group's timer is held too, and a metric is billed for each hour in which it is written.
  if (waiting > 0) telemetry.metric('Waiting', waiting);
  return { failed, failing };
}

async function wakeSources({ destinations, health, timers, queue }: Stack): Promise<void> {
  const items = new SourceItems(destinations.table, health);
  const [records, swept] = await Promise.all([items.list(), items.listSwept()]);
  const sources = records.map(({ definition }) => definition);
  const leasing = new Set([
    ...swept,
    ...sources.flatMap(({ id, format }) => (format === 'prometheus' ? id : [])),
  ]);
  await allEnded([
    ...sources.filter(silenceSecondsOf).map(({ id }) => timers.send(encodeWakeUp({ sourceId: id }, 0))),
    ...[...leasing].map((sourceId) => queue.send(encodeSweepRequest({ sourceId, from: 'recover' }))),
  ]);
}
