import { readStackConfig } from '../../../functions/contract/stack/environment.js';
import { BATCH_SIZE } from '../../../functions/contract/stack/resources.js';
import { AlertpostAdmin } from '../../../functions/index.js';
import { localClients } from '../../../infra/local/clients.js';
import { bundle, type Child, startChild } from '../processes.js';
import { startReceiver } from '../receiver.js';
import { figure, median, table } from '../report.js';
import { scoped } from '../scope.js';
import { startStubs } from '../stubs.js';
import { destinationsAt } from '../systems/system.js';
import { chunks, type Note, repeats, waves } from '../workload.js';

const WORKERS = { floor: 'test/bench/children/floor.ts', alertpost: 'test/bench/children/deliver.ts' };
const CASES = [
  { name: 'the floor', system: 'floor', load: waves },
  { name: 'alertpost, repeats', system: 'alertpost', load: repeats },
  { name: 'alertpost, opening or closing', system: 'alertpost', load: waves },
];
/** These are not counted, since the code is still being compiled. */
const WARM_WAVES = 4;
const COUNTED_WAVES = 10;

/** The CPU time of `dispatch` and of `deliver`, each in a process of its own, against stubs that answer at once. */
export async function cpu({ size, rounds }): Promise<void> {
  const runs = CASES.map(() => []);
  for (let round = 0; round < rounds; round++)
    for (const [at, { system, load }] of CASES.entries())
      runs[at].push(await measure(system, load(size(1000), WARM_WAVES + COUNTED_WAVES)));
  const of = (at: number, field: string) => median(runs[at].map((run) => run[field]));
  table([
    [
      'for each notification',
      'dispatch, µs',
      'to the floor',
      'deliver, µs',
      'to the floor',
      'its AWS requests',
    ],
    ...CASES.map(({ name }, at) => [
      name,
      ...['dispatch', 'deliver'].flatMap((step) => [
        figure(of(at, step)),
        figure(of(at, step) / of(0, step), 2),
      ]),
      figure(of(at, 'requests'), 2),
    ]),
  ]);
}

function measure(system: string, load: Note[][]) {
  return scoped(async (scope) => {
    const [receiver, stubs] = [await startReceiver(scope), await startStubs(scope)];
    const env = { ...stubs.env, RECEIVER_URL: receiver.url };
    const admin = new AlertpostAdmin({ ...readStackConfig(env), ...localClients(env) });
    for (const destination of destinationsAt(receiver)) await admin.putDestination(destination);
    stubs.receive();
    const evaluator = await startChild(scope, await bundle('test/bench/children/dispatch.ts'), env);
    const worker = await startChild(scope, await bundle(WORKERS[system]), env);

    const sums = { dispatch: 0, deliver: 0, requests: 0 };
    for (const [at, wave] of load.entries()) {
      const dispatch = await microseconds(evaluator, system, wave);
      stubs.requests = 0;
      const deliver = await microseconds(worker, 'invoke', chunks(stubs.receive(), BATCH_SIZE));
      if (at < WARM_WAVES) continue;
      for (const [name, sum] of Object.entries({ dispatch, deliver, requests: stubs.requests }))
        sums[name] += sum / wave.length / COUNTED_WAVES;
    }
    await receiver.reached(load.flat().length);
    return sums;
  });
}

async function microseconds(child: Child, method: string, argument: unknown): Promise<number> {
  const before = await child.call('cpuMs');
  await child.call(method, argument);
  return ((await child.call('cpuMs')) - before) * 1000;
}
