import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { ROOT } from '../docs/markdown.js';
import { BREAKS } from './breaks.js';
import { QUIET_BREAKS } from './quiet/breaks.js';
import { REPEAT_BREAKS } from './repeats/breaks.js';

// npm run mutate [-- WORDS]: makes each break with WORDS in its name or family, in a bundle of its own, and runs seeds until one catches it, 1,000 at most.
const folder = join(ROOT, 'node_modules/.cache/mutate');
mkdirSync(folder, { recursive: true });
const outfile = join(folder, 'simulate.mjs');
const chosen = [
  ...BREAKS.map((one) => ['delivery', ...one]),
  ...QUIET_BREAKS.map((one) => ['quiet', ...one]),
  ...REPEAT_BREAKS.map((one) => ['repeats', ...one]),
].filter(([family, name]) => `${family} ${name}`.includes(process.argv[2] ?? ''));
let missed = 0;
for (const [family, name, file, text, replacement] of chosen) {
  const path = join(ROOT, 'functions', file);
  const source = readFileSync(path, 'utf8');
  if (!source.includes(text)) throw new Error(`${file} no longer has the text for "${name}"`);
  const load = (args) =>
    args.path === path ? { contents: source.replace(text, replacement), loader: 'ts' } : undefined;
  await build({
    entryPoints: [join(ROOT, 'test/simulation/main.ts')],
    outfile,
    bundle: true,
    platform: 'node',
    format: 'esm',
    packages: 'external',
    logLevel: 'error',
    plugins: [{ name: 'break', setup: (plugin) => plugin.onLoad({ filter: /\.ts$/ }, load) }],
  });
  const { stdout, stderr } = spawnSync(
    process.execPath,
    [outfile, '--family', family, '--bail', '--seeds', '1000'],
    {
      encoding: 'utf8',
    },
  );
  const caught = stdout.match(/^\w+ seed \d+: [^;\n]*/m)?.[0];
  if (!stdout) throw new Error(`The simulation failed with "${name}": ${stderr}`);
  if (!caught) missed++;
  console.log(`${caught ? 'caught' : 'MISSED'}  ${name}${caught ? `  (${caught})` : ''}`);
}
rmSync(folder, { recursive: true });
console.log(`${chosen.length - missed} of ${chosen.length} breaks were caught`);
process.exitCode = missed > 0 ? 1 : 0;
