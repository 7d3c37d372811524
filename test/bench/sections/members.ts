import { openPrometheus } from '../../intake/leases.js';
import { inStack } from '../../simulation/stack.js';
import { useChat } from '../chat.js';
import { mapCounts, startCounter } from '../counter.js';
import { nodeAlert, requireTaken } from '../prometheus.js';
import { atMost, figure, table } from '../report.js';
import { chunks } from '../workload.js';

const CHANGES = 5;
/** Past the group's interval, so that each new member has a ping of its own. */
const SETTLE_SECONDS = 600;
/** No lease runs out, and so no sweep reads the members. */
const LEASE_SECONDS = 86_400;
const SAME = 1.1;
const COUNTS = {
  readUnits: 'read units',
  writeUnits: 'write units',
  messages: 'messages',
  sent: 'requests to the chat',
};

/** What one alert's joining and leaving cost, from Prometheus's request to the chat, in groups of three sizes. */
export async function members({ size }): Promise<void> {
  const sizes = [10, size(1000), size(10_000)];
  const costs = [];
  for (const count of sizes) costs.push(await inStack(1, {}, (stack) => measure(stack, count)));
  const [small, , large] = costs;
  table([
    [`the mean of ${CHANGES}`, ...Object.values(COUNTS)],
    ...Object.keys(small).flatMap((change) =>
      sizes.map((count, index) => [
        `a member ${change} a group of ${figure(count)}`,
        ...Object.keys(COUNTS).map((key) => figure(costs[index][change][key], 1)),
      ]),
    ),
  ]);
  for (const change of Object.keys(small))
    for (const [key, name] of Object.entries(COUNTS))
      atMost(
        SAME,
        `${name} when one ${change}, large against small`,
        large[change][key] / small[change][key],
      );
}

async function measure(stack, count: number) {
  const { posts, pass } = stack;
  // A reminder would be counted as part of a change.
  await useChat(stack, { remindSeconds: 7 * 86_400 });
  const counter = startCounter(stack);
  const { post } = await openPrometheus(stack);
  const start = Date.now();
  const alertOf = (index: number, end?: number) => nodeAlert(index, { start, end, lease: LEASE_SECONDS });
  for (const indexes of chunks([...Array(count).keys()], 256))
    requireTaken(await post(indexes.map((index) => alertOf(index))));
  // `recover` has work of its own in a stack's first hour.
  await pass(2 * 3600);
  if (!posts.some(({ request }) => request.body.replaceAll(',', '').includes(`${count} alerts`)))
    throw new Error(`No message counts ${count} alerts`);

  async function meanOf(change: (index: number) => Promise<unknown>) {
    const before = posts.length;
    const used = await counter.during(async () => {
      for (let index = count; index < count + CHANGES; index++)
        await Promise.all([change(index), pass(SETTLE_SECONDS)]);
    });
    return mapCounts({ ...used, sent: posts.length - before }, (sum) => sum / CHANGES);
  }
  const idle = await meanOf(async () => {});
  const aboveIdle = (used) => mapCounts(used, (mean, name) => mean - idle[name]);
  return {
    joins: aboveIdle(await meanOf((index) => post(alertOf(index)).then(requireTaken))),
    leaves: aboveIdle(await meanOf((index) => post(alertOf(index, Date.now())).then(requireTaken))),
  };
}
