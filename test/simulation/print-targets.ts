import { costOfStorm, STORMS } from './storms.js';
import { TARGETS, worstOf } from './targets.js';

// npm run targets [-- SEEDS]: the tables in docs/guarantees.md and docs/storms.md.
const seeds = Number(process.argv[2] ?? 10);
for (const cases of [TARGETS, STORMS]) {
  console.log('\n| Case | Worst | Target |\n| --- | --- | --- |');
  for (const [name, target, run] of cases)
    console.log(`| ${name} | ${(await worstOf(seeds, run)).toFixed(target < 3 ? 2 : 1)} | ${target} |`);
}
console.table([await costOfStorm(2000), await costOfStorm(20_000)]);
