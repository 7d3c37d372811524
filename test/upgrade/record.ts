import { writeFileSync } from 'node:fs';
import { inStack } from '../simulation/stack.js';
import { FORMAT_1, loadRelease } from './release.js';
import { makeTrouble } from './trouble.js';

// Writes format-1.json with that release's own code: npx tsx test/upgrade/record.ts
const old = await loadRelease(FORMAT_1);
const stored = await inStack(1, { retryDelaysSeconds: [5, 15, 30, 60, 120, 300] }, async (stack) => {
  const { world, config } = stack;
  world.tables.clear();
  Object.assign(world.release, { deliver: old.deliver, recover: old.recover });
  await makeTrouble(stack, new old.SqsNotificationDispatcher(config), new old.AlertpostAdmin(config));
  const tables = Object.fromEntries(
    ['state', 'health', 'destinations'].map((name) => [name, world.tables.items(name)]),
  );
  const messages = world.queues.queue.messages.map(({ timer, receipt, chain, ...message }) => message);
  return { now: Date.now(), tables, messages };
});
writeFileSync(new URL('format-1.json', import.meta.url), `${JSON.stringify(stored, undefined, 2)}\n`);
