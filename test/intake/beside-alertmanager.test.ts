import { expect, it, onTestFinished } from 'vitest';
import { inStack } from '../simulation/stack.js';
import { eventually, queueEmptied, startStack } from '../support/local.js';
import { deadNode, fault, HOOK, instancesOf, SYSTEMS, startSideBySide } from '../support/side-by-side.js';
import { openPrometheus, posted } from './leases.js';
import { isSkipped, startPrometheus } from './programs.js';
import { isAlertmanagerSkipped, startAlertmanager } from './real-alertmanager.js';

const SCENES = {
  grouped: { faults: deadNode(0) },
  inhibited: { faults: deadNode(0), hasInhibition: true },
  // A warning with no cause. Once it has come, the others' wait for a cause is over too.
  later: { faults: [fault('DiskFilling', 'warning', [1.5, Infinity])], hasInhibition: true },
};

async function play() {
  const [{ admin, intakeUrl, stop }, both] = [await startStack(), await startSideBySide(SCENES)];
  onTestFinished(both.close);
  const [token, alertmanager] = await Promise.all([
    both.configureAlertpost(admin),
    startAlertmanager(() => ({ 'config.yml': both.alertmanagerConfig })),
  ]);
  const { host, kill } = await startPrometheus(both.prometheusFiles(intakeUrl, token, alertmanager), '1m');
  await both.saveInhibition(admin);
  await both.begin(host);
  for (const system of SYSTEMS) await eventually(() => expect(both.heard(system, 'later').pings).toBe(1));
  await queueEmptied(admin);
  await kill().then(stop);
  return both;
}

/** The messages of ten minutes on the virtual clock, for requests at the times at which Prometheus made them. */
function replay(batches) {
  return inStack(1, {}, async (stack) => {
    await stack.put('ops', HOOK);
    const { post } = await openPrometheus(stack);
    for (const { seconds, alerts } of batches)
      void stack
        .pass(seconds)
        .then(() => post(alerts.map(({ labels }) => posted({ ...labels, lease: 3600 }))));
    await stack.pass(600);
    return stack.posts.map(({ payload }) => payload);
  });
}

it.skipIf(isSkipped || isAlertmanagerSkipped)(
  'pages sooner than the real Alertmanager for a dead node and its 40 symptoms, and pings no more often',
  { tags: 'slow' },
  async () => {
    const { heard } = await play();
    for (const [id, pings] of Object.entries({ grouped: 7, inhibited: 1 })) {
      const [ours, theirs] = SYSTEMS.map((system) => heard(system, id));
      expect(heard('prometheus', id).named).toHaveLength(41);
      expect([ours.pings, theirs.pings]).toEqual([pings, pings]);
      expect(ours.firstAt).toBeLessThan(theirs.firstAt);
    }
    for (const system of SYSTEMS) expect(heard(system, 'inhibited').named).toEqual(['NodeDown']);

    // A member that misses its group's first message is pinged five minutes later. On a busy machine the emulators
    // take longer than our two seconds' wait, so the simulation shows that none is left for then.
    const { messages: batches, named } = heard('prometheus', 'grouped');
    expect(heard('alertmanager', 'grouped').named).toEqual(named);
    const messages = await replay(batches);
    expect(messages).toHaveLength(7);
    expect(instancesOf(messages)).toEqual(named);
  },
);
