import { TARGETS, worstOf } from './targets.js';

// npm run targets: the table in docs/guarantees.md.
const SEEDS = 20;
console.log('| Case | Worst, s | Target, s |\n| --- | --- | --- |');
for (const [name, target, run] of TARGETS)
  console.log(`| ${name} | ${(await worstOf(SEEDS, run)).toFixed(1)} | ${target} |`);
