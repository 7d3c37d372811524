import { inStack } from '../../simulation/stack.js';
import { startCounter } from '../counter.js';
import { atMost, figure, table } from '../report.js';
import { toJob, waves } from '../workload.js';

/** A listing keeps ten changes, so it has its full size by then. */
const INCIDENTS = 6;
const STEPS = { opening: 'ALERT', repeat: 'ALERT', closing: 'OK' } as const;
const MESSAGES = {
  'a small job': {},
  'a fuller job': {
    body: 'CPU has been above 95% for 5 minutes, and is at 97%. '.repeat(6).slice(0, 300),
    link: 'https://grafana.example.com/d/node-exporter/hosts?var-instance=web-1&from=now-1h',
    labels: {
      instance: 'web-1.example.com:9100',
      job: 'node-exporter',
      cluster: 'prod-eu-1',
      region: 'eu-west-1',
      env: 'production',
      namespace: 'storefront',
      service: 'checkout',
      team: 'infra',
    },
  },
};
/** What a repeat cost before alerts were listed, which is its budget. The fuller job's event has over 1 KB. */
const REPEAT_BUDGETS = { 'a small job': 1, 'a fuller job': 2 };

/** The write units of an evaluator's incident in the state table, counted in the simulation. The index's one is left out. */
export async function incident(): Promise<void> {
  const cases = {};
  for (const [name, message] of Object.entries(MESSAGES)) {
    const all = await measure(message);
    cases[`${name}, first incident`] = all[0];
    cases[`${name}, incident ${INCIDENTS}`] = all.at(-1);
  }
  // Without the list, an opening and a closing would each be one write of the event, as a repeat is.
  const more = ({ opening, repeat, closing }) => opening + closing - 2 * repeat;
  table([
    ['write units', ...Object.keys(STEPS), 'more than two repeats'],
    ...Object.entries(cases).map(([name, units]) => [
      name,
      ...[...Object.values(units), more(units)].map((sum) => figure(sum)),
    ]),
  ]);
  for (const [name, units] of Object.entries(cases)) {
    atMost(REPEAT_BUDGETS[name.split(',')[0]], `write units of a repeat, ${name}`, units.repeat);
    atMost(6, `more for opening and closing, ${name}`, more(units));
  }
}

function measure(message) {
  return inStack(1, {}, async (stack) => {
    const { dispatcher, posts, pass } = stack;
    const counter = startCounter(stack);
    const [[note]] = waves(1, 1, ['ops']);
    const incidents = [];
    while (incidents.length < INCIDENTS) {
      const units = {};
      for (const [step, state] of Object.entries(STEPS)) {
        const job = toJob({ ...note, state, time: Date.now() });
        const { stateWriteUnits } = await counter.during(async () => {
          await dispatcher.dispatch({ ...job, message: { ...job.message, ...message } });
          await pass(60);
        });
        units[step] = stateWriteUnits;
      }
      incidents.push(units);
    }
    if (posts.length !== 3 * INCIDENTS) throw new Error(`${posts.length} notifications were delivered`);
    return incidents;
  });
}
