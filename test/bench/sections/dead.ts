import { inStack } from '../../simulation/stack.js';
import { startCounter } from '../counter.js';
import { dollars, total } from '../prices.js';
import { atMost, figure, table } from '../report.js';

/** A probe is one invocation of `deliver`, at 512 MB, and one of `schedule`, at 256. */
const GB = 0.375;
const DAY_SECONDS = 86_400;

/** What a receiver that answers 503 to 20 pages costs a day, counted in the simulation and without the idle cost. */
export async function dead(): Promise<void> {
  const days = await inStack(1, {}, async (stack) => {
    const { moods, sendMany, pass } = stack;
    const counter = startCounter(stack);
    const day = () => counter.during(() => pass(DAY_SECONDS));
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
    ['$', ...days.map((day) => figure(total(dollars(day, GB)), 4))],
  ]);
  atMost(0.1, 'dollars on the first day', total(dollars(days[0], GB)));
}
