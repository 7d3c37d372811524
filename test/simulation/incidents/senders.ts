import { between, pick } from '../clock.js';
import { alertmanager } from './alertmanager.js';
import { NOWHERE } from './destinations.js';
import { evaluator } from './evaluator.js';
import { heartbeat } from './heartbeat.js';
import { prometheus } from './prometheus.js';

/** Sets up a seed's senders. Returns a function for each, which plays one act of a given length. */
export async function createSenders(stack) {
  const { facts, has, destinations, intake } = stack;
  const anyEntry = (...taken) => pick(destinations.entries.filter((id) => !taken.includes(id)));
  const senders = [];
  const add = async (create, name, entries, more, source) =>
    senders.push(await create(stack, facts.stream({ name, eventId: name, entries, ...more }), source));

  const first = has.lag ? pick(facts.present('route').rules.at(-1).to) : anyEntry();
  const others = has.lag ? ['route'] : has.twins ? [anyEntry(first)] : [];
  await add(evaluator, 'e1', [first, ...others], {
    hasBadResolves: has.badResolves,
    lagMs: has.lag ? between(2000, 40_000) : undefined,
  });
  if (has.rivals)
    await add(evaluator, 'rival', [anyEntry(...facts.streams.get('e1').entries)], { eventId: 'e1' });
  // A digest needs a crowd at one destination.
  const crowded = has.flips ? 'front' : pick([first, 'chat']);
  const count = has.dozens ? 1 : has.digests ? 6 : between(1, 3);
  for (let number = 2; number <= count; number++)
    await add(evaluator, `e${number}`, [has.digests ? crowded : anyEntry()]);
  if (has.alertmanager)
    await add(alertmanager, 'am', [anyEntry()], { source: 'alertmanager', sourceId: 'am' });
  if (has.heartbeat) await add(heartbeat, 'tick', [anyEntry()], { source: 'heartbeat', sourceId: 'tick' });
  if (has.unrouted) await add(evaluator, 'stray', [NOWHERE]);
  if (has.prometheus) {
    const [id, to] = ['prom', anyEntry()];
    const source = await intake.open({ id, format: 'prometheus', to, ignoreLabels: ['replica'] });
    for (let number = pick([1, 1, 2]); number > 0; number--)
      await add(prometheus, `p${number}`, [to], { source: 'prometheus', sourceId: id }, source);
  }
  return senders;
}
