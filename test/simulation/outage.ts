import { sleep } from '../../functions/util/timers.js';
import { between, pick } from './clock.js';

/** Which calls fail in each kind of outage. */
const OUTAGES = {
  DynamoDB: (_, input) => Boolean(input.TableName ?? input.RequestItems),
  writes: (name) => /^(Put|Delete|BatchWrite)Item/.test(name),
  everything: () => true,
};

/** AWS fails for minutes, from some moment of an act. */
export async function outage({ world, facts }, lengthMs) {
  await sleep(between(1, lengthMs));
  const [name, refuses] = pick(Object.entries(OUTAGES));
  const end = facts.begin('outage', 'AWS');
  facts.note(`outage of ${name}`);
  world.refuses = refuses;
  await sleep(between(180_000, 600_000));
  world.refuses = () => false;
  facts.note('the outage ends');
  end();
}
