import { parseArgs } from 'node:util';
import { FAMILIES } from './families.js';

// npm run simulate -- [--family quiet] --seeds 10000 [--from 1] [--bail]    or    npm run simulate -- [--family quiet] --seed 42
const option = { type: 'string' } as const;
const {
  seed,
  seeds = '300',
  from = '1',
  family,
  bail,
} = parseArgs({
  options: { seed: option, seeds: option, from: option, family: option, bail: { type: 'boolean' } },
}).values;
const [first, count] = seed === undefined ? [Number(from), Number(seeds)] : [Number(seed), 1];
if (!Number.isInteger(first) || !(count >= 1))
  throw new Error('--seed, --seeds and --from take whole numbers');
const names = Object.keys(FAMILIES);
if (family !== undefined && !names.includes(family)) throw new Error(`--family takes ${names.join(' or ')}`);

for (const name of family ? [family] : names.slice(0, seed === undefined ? undefined : 1)) {
  let [failed, requests] = [0, 0];
  for (let current = first; current < first + count; current++) {
    const { problems, trace, posts } = await FAMILIES[name](current);
    requests += posts.length;
    if (seed !== undefined) console.log(trace.join('\n'));
    if (problems.length === 0) continue;
    failed++;
    console.log(`${name} seed ${current}: ${[...new Set(problems)].slice(0, 3).join('; ')}`);
    if (bail) process.exit(1);
  }
  console.log(`${name}: ${count} seeds, ${requests} requests, ${failed} seeds broke a promise`);
  if (failed > 0) process.exitCode = 1;
}
