import { mapCounts } from '../counter.js';
import { startMeter } from '../meter.js';
import { dollars, idleMonth, total, type Usage } from '../prices.js';
import { startReceiver } from '../receiver.js';
import { atMost, figure, table } from '../report.js';
import { scoped } from '../scope.js';
import { connect, startStack } from '../systems/queued.js';
import { sendWaves } from '../systems/system.js';
import { DESTINATIONS, type Note, repeats, waves } from '../workload.js';

const COUNTS = {
  writeUnits: 'write units',
  indexUnits: 'index write units (added)',
  readUnits: 'read units',
  sqsRequests: 'SQS requests',
  invocations: 'invocations',
  logBytes: 'bytes logged',
};

const REPEATS = 10;

/** What a healthy notification uses, and what a million cost. But for the repeats, each opens or closes an incident. */
export async function cost({ size }): Promise<void> {
  const one = DESTINATIONS.slice(0, 1);
  const usages = {
    'full batches': await measure(waves(size(100), 10, one), 'full'),
    'full, ten destinations': await measure(waves(size(100), 10), 'full'),
    'full, two an event': await measure(waves(size(200), 2, one), 'full'),
    'batches of one': await measure(waves(size(10), 10, one), 'lone'),
    'repeats, full': await measureRepeats(size(100), 'full'),
    'repeats, of one': await measureRepeats(size(10), 'lone'),
  };
  const row = (name: string, cell: (usage: Usage) => string) => [name, ...Object.values(usages).map(cell)];
  table([
    ['per notification', ...Object.keys(usages)],
    ...Object.entries(COUNTS).map(([key, name]) =>
      row(name, (usage) => figure(usage[key], key === 'logBytes' ? 0 : 2)),
    ),
    ...Object.keys(dollars(usages['full batches'])).map((part) =>
      row(`${part}, $ a million`, (usage) => figure(dollars(usage)[part] * 1e6, 2)),
    ),
    row('total, $ a million', (usage) => figure(total(dollars(usage)) * 1e6, 2)),
  ]);
  const idle = { ...idleMonth(), total: total(idleMonth()) };
  table([['an idle month', '$'], ...Object.entries(idle).map(([name, value]) => [name, figure(value, 2)])]);

  atMost(1.2, 'dollars a million that open or close', total(dollars(usages['full batches'])) * 1e6);
  atMost(1.2, 'dollars a million repeats', total(dollars(usages['repeats, full'])) * 1e6);
}

/** A run in which each event fires and repeats, less one in which it only fires. */
async function measureRepeats(events: number, batches: 'full' | 'lone'): Promise<Usage> {
  const firings = (each: number) => repeats(events, each, DESTINATIONS.slice(0, 1));
  const opening = await measure(firings(1), batches);
  const all = await measure(firings(1 + REPEATS), batches);
  return mapCounts(all, (mean, name) => (mean * (1 + REPEATS) - opening[name]) / REPEATS);
}

function measure(load: Note[][], batches: 'full' | 'lone'): Promise<Usage> {
  return scoped(async (scope) => {
    const receiver = await startReceiver(scope);
    const meter = await startMeter(scope, (await startStack(scope)).env);
    const system = await connect(scope, receiver, meter.env);
    const notes = load.flat();
    meter.reset();
    // A backlog fills every batch.
    if (batches === 'full') await sendWaves(system, load);
    await system.startWorker();
    if (batches === 'lone') for (const note of notes) await receiver.time(1, () => system.send([note]));
    await receiver.reached(notes.length);
    await system.drained();
    // On AWS an event's first write also goes to the byAlert index. Dynalite does not count that.
    const used = { ...meter.counts, indexUnits: load[0].length, logBytes: system.worker.loggedBytes() };
    return mapCounts(used, (sum) => sum / notes.length);
  });
}
