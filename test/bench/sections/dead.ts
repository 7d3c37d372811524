import { inStack } from '../../simulation/stack.js';
import { dollars, total, type Usage } from '../prices.js';
import { atMost, figure, table } from '../report.js';

/** A probe is one invocation of `deliver`, at 512 MB, and one of `schedule`, at 256. */
const GB = 0.375;
const DAY_SECONDS = 86_400;
/** What a line has beside its own fields, and an invocation's line of metrics. */
const OVERHEAD_BYTES = { line: 80, metrics: 400 };

/** What a receiver that answers 503 to 20 pages costs a day, counted in the simulation and without the idle cost. */
export async function dead(): Promise<void> {
  const days = await inStack(1, {}, async ({ world, moods, sendMany, pass }) => {
    let sqsRequests = 0;
    for (const queue of Object.values(world.queues)) {
      const answer = queue.answer.bind(queue);
      queue.answer = (...request) => ++sqsRequests && answer(...request);
    }
    const used = (): Usage => {
      const invocations = world.deliver.invocations + world.schedule.invocations;
      const lines = world.logs.reduce(
        (sum, line) => sum + JSON.stringify(line).length + OVERHEAD_BYTES.line,
        0,
      );
      const { readUnits, writeUnits } = world.tables.used;
      // Lambda receives and deletes each batch.
      const requests = sqsRequests + 2 * invocations;
      const logBytes = lines + world.deliver.invocations * OVERHEAD_BYTES.metrics;
      return { sqsRequests: requests, writeUnits, indexUnits: 0, readUnits, invocations, logBytes };
    };
    const day = async (): Promise<Usage> => {
      const before = used();
      await pass(DAY_SECONDS);
      return Object.fromEntries(
        Object.entries(used()).map(([name, sum]) => [name, sum - before[name]]),
      ) as Usage;
    };
    moods.set('ops', 503);
    await sendMany(20, 'page');
    return [await day(), await day()];
  });
  table([
    ['a dead destination', 'first day', 'each later day'],
    ...['writeUnits', 'readUnits', 'sqsRequests', 'invocations'].map((name) => [
      name,
      ...days.map((day) => figure(day[name])),
    ]),
    ['$', ...days.map((day) => figure(total(dollars(day, GB)), 3))],
  ]);
  atMost(0.1, 'dollars on the first day', total(dollars(days[0], GB)));
}
