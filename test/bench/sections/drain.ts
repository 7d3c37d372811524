import { startReceiver } from '../receiver.js';
import { atLeast, figure, table } from '../report.js';
import { scoped } from '../scope.js';
import { startAlertpost } from '../systems/queued.js';
import { sendWaves } from '../systems/system.js';
import { chunks, DESTINATIONS, waves } from '../workload.js';

/** The emulator's queue is slow when it is long. */
const FILLED_AT_ONCE = 2000;

/** How fast one destination's parked backlog goes out, beside healthy traffic on the same stack. */
export async function drain({ size }): Promise<void> {
  const runs = [await measure(size(10_000), size), await measure(size(100_000), size)];
  table([
    [
      'backlog',
      'drained a second',
      'healthy a second',
      'ratio',
      "handler's CPU, ms each",
      'its live heap, MiB',
    ],
    ...runs.map(({ count, rate, healthy, cpuMs, heapMiB }) => [
      ...[count, rate, healthy].map((value) => figure(value)),
      ...[rate / healthy, cpuMs, heapMiB].map((value) => figure(value, 2)),
    ]),
  ]);
  for (const { count, rate, healthy } of runs)
    atLeast(0.33, `draining ${figure(count)}, to healthy throughput`, rate / healthy);
}

function measure(count: number, size: (full: number) => number) {
  return scoped(async (scope) => {
    const receiver = await startReceiver(scope);
    const system = await startAlertpost(scope, receiver);
    const rateOf = async (total: number, run: () => Promise<unknown>) =>
      (total * 1000) / (await receiver.time(total, run));
    const healthy = await rateOf(size(1000) * 10, () => sendWaves(system, waves(size(1000), 10)));

    const [id] = DESTINATIONS;
    await system.drained();
    await system.admin.disable(id);
    for (const notes of chunks(waves(count, 1, [id])[0], FILLED_AT_ONCE))
      await system.send(notes).then(system.drained);
    const before = await system.worker.call('cpuMs');
    const rate = await rateOf(count, () => system.admin.enable(id));
    const cpuMs = ((await system.worker.call('cpuMs')) - before) / count;
    return { count, rate, healthy, cpuMs, ...(await system.worker.call('memory')) };
  });
}
