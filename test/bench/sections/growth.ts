import { type Receiver, startReceiver } from '../receiver.js';
import { atMost, figure, table } from '../report.js';
import { scoped } from '../scope.js';
import { startAlertpost } from '../systems/queued.js';
import { sendWaves } from '../systems/system.js';
import { DESTINATIONS, waves } from '../workload.js';

type Stack = Awaited<ReturnType<typeof startAlertpost>>;
/** Sets the scene for `count` notifications, and returns what is to be timed. */
type Prepare = (system: Stack, count: number) => Promise<() => Promise<unknown>>;

const FIGURES = {
  wallMs: 'elapsed, ms each',
  cpuMs: "handler's CPU, ms each",
  heapMiB: "handler's live heap, MiB",
  peakMiB: "handler's peak RSS, MiB",
  emulatorCpuMs: "emulators' CPU, ms each",
  emulatorHeapMiB: "emulators' live heap, MiB",
};

const load: Prepare = async (system, count) => () => sendWaves(system, waves(count / 10, 10));

const backlog: Prepare = async (system, count) => {
  const [id] = DESTINATIONS;
  await system.admin.disable(id);
  await system.send(waves(count, 1, [id])[0]);
  await system.drained();
  return () => system.admin.enable(id);
};

/** Ten times the load, and the draining of ten times the parked backlog. */
export async function growth({ size }): Promise<void> {
  await compare('load', load, size(1000), size(1000));
  await compare('parked backlog', backlog, size(200), size(1000));
}

async function compare(name: string, prepare: Prepare, count: number, warmUp: number): Promise<void> {
  const [small, large] = await scoped(async (scope) => {
    const receiver = await startReceiver(scope);
    // As on Lambda, where an instance's memory holds one batch however long the queue is.
    const system = await startAlertpost(scope, receiver, {}, { BATCHES_AT_ONCE: '1' });
    // Or the small run would pay for compiling the code, and the large one would look good.
    await measure(system, receiver, load, warmUp);
    return [
      await measure(system, receiver, prepare, count),
      await measure(system, receiver, prepare, count * 10),
    ];
  });
  const ratio = (key: string) => large[key] / small[key];
  table([
    [name, figure(count), figure(count * 10), 'ratio'],
    ...Object.entries(FIGURES).map(([key, label]) => [
      label,
      ...[small[key], large[key], ratio(key)].map((value) => figure(value, 2)),
    ]),
  ]);
  for (const key of ['cpuMs', 'heapMiB', 'peakMiB'])
    atMost(1.25, `ten times the ${name}, ratio of ${FIGURES[key]}`, ratio(key));
  console.log();
}

async function measure(system: Stack, receiver: Receiver, prepare: Prepare, count: number) {
  const { worker, emulators } = system;
  const run = await prepare(system, count);
  const cpu = () => Promise.all([worker.call('cpuMs'), emulators.call('cpuMs')]);
  const before = await cpu();
  const wallMs = (await receiver.time(count, run)) / count;
  await system.drained();
  const [cpuMs, emulatorCpuMs] = (await cpu()).map((after, index) => (after - before[index]) / count);
  const emulatorHeapMiB = (await emulators.call('memory')).heapMiB;
  return { wallMs, cpuMs, emulatorCpuMs, emulatorHeapMiB, ...(await worker.call('memory')) };
}
