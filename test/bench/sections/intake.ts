import { bareSender } from '../bare-sender.js';
import { post } from '../http.js';
import { bundle, startChild } from '../processes.js';
import { startReceiver } from '../receiver.js';
import { figure, median, table } from '../report.js';
import { scoped } from '../scope.js';
import { toAlert } from '../systems/alertmanager.js';
import { connect, startStack } from '../systems/queued.js';
import { chunks, DESTINATIONS, waves } from '../workload.js';

/** How fast Alertmanager's groups get onto the queue, one request after another, beside the SDK alone. */
export async function intake({ size, rounds }): Promise<void> {
  const rows = [];
  for (const group of [10, size(500), size(5000)]) {
    const runs = [];
    for (let round = 0; round < rounds; round++) runs.push(await measure(size(5000), group));
    const of = (name: string) => median(runs.map((run) => run[name]));
    rows.push([
      ...[group, of('rate'), of('floor')].map((value) => figure(value)),
      figure(of('rate') / of('floor'), 2),
      figure(of('peakMiB')),
    ]);
  }
  table([['alerts in a request', 'a second', 'the SDK alone', 'ratio', 'peak RSS, MiB'], ...rows]);
}

function measure(count: number, group: number) {
  const rateOf = async (send) => {
    const [warmUp, timed] = [chunks(waves(count / 5, 1)[0], 10), chunks(waves(count, 1)[0], group)];
    for (const notes of warmUp) await send(notes);
    const began = performance.now();
    for (const notes of timed) await send(notes);
    return (count * 1000) / (performance.now() - began);
  };
  return scoped(async (scope) => {
    const { env } = await startStack(scope);
    const { admin } = await connect(scope, await startReceiver(scope), env);
    const { token } = await admin.putSource({ id: 's', format: 'alertmanager', to: DESTINATIONS[0] });
    const child = await startChild(scope, await bundle('test/bench/children/intake.ts'), env);
    const url = `${await child.call('url')}/v1/sources/s`;
    const rate = await rateOf(async (notes) => {
      const alerts = notes.map((note) => ({ ...toAlert(note), status: 'firing', fingerprint: note.event }));
      const { status, body } = await post(url, JSON.stringify({ alerts }), {
        authorization: `Bearer ${token}`,
      });
      if (status !== 202) throw new Error(`intake answered ${status}: ${body}`);
    });
    return {
      rate,
      ...(await child.call('memory')),
      floor: await rateOf(bareSender((await startStack(scope)).env)),
    };
  });
}
