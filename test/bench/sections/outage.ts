import { setTimeout as wait } from 'node:timers/promises';
import { startLocal } from '../../../infra/local/index.js';
import { startReceiver } from '../receiver.js';
import { atMost } from '../report.js';
import { scoped } from '../scope.js';
import { DESTINATIONS, toJob, waves } from '../workload.js';

const DOWN_MS = 70_000;

/** The embedded stack with its default settings, on the real clock: how soon pages arrive after an outage. */
export function outage({ size }): Promise<void> {
  return scoped(async (scope) => {
    const [local, receiver] = [await startLocal(), await startReceiver(scope)];
    scope.defer(() => local.stop());
    const [id] = DESTINATIONS;
    await local.admin.putDestination({ id, service: 'generic', url: `${receiver.url}/${id}` });
    const [[first, second, ...others]] = waves(2 * size(200) + 2, 1, [id]);
    const send = (notes) => Promise.all(notes.map((note) => local.dispatcher.dispatch(toJob(note))));
    const goDown = async (backlog) => {
      receiver.answer = () => ({ status: 503 });
      await Promise.all([send(backlog), wait(DOWN_MS)]);
      receiver.answer = () => ({ status: 200 });
      return performance.now();
    };
    await receiver.time(1, () => send([first]));

    let backAt = await goDown(others.slice(0, size(200)));
    atMost(
      20,
      `seconds until ${size(200)} have arrived, with no new page`,
      ((await receiver.reached(1 + size(200))) - backAt) / 1000,
    );

    backAt = await goDown(others.slice(size(200)));
    await send([second]);
    const lastAt = await receiver.reached(2 + 2 * size(200));
    atMost(
      5,
      'seconds until a new page has arrived',
      (receiver.arrivals.find(({ event }) => event === second.event).at - backAt) / 1000,
    );
    atMost(20, `seconds until the ${size(200)} before it have`, (lastAt - backAt) / 1000);
  });
}
