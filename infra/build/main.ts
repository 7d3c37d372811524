import { execFileSync } from 'node:child_process';
import { cpSync, rmSync, writeFileSync } from 'node:fs';
import { configJsonSchema } from '../config/schema.js';
import { buildBundle } from './bundle.js';
import { buildEmulators } from './emulators.js';
import { jobJsonSchema } from './job-schema.js';
import { buildLibrary } from './library.js';
import { buildPage } from './page.js';

rmSync('dist', { recursive: true, force: true });

const declarations = ['--noEmit', 'false', '--declaration', '--emitDeclarationOnly', '--outDir', 'dist/esm'];
execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', ...declarations], { stdio: 'inherit' });
for (const unshipped of ['build', 'cli', 'localstack', 'ui'])
  rmSync(`dist/esm/infra/${unshipped}`, { recursive: true, force: true });
cpSync('dist/esm', 'dist/cjs', { recursive: true });
writeFileSync('dist/cjs/package.json', '{ "type": "commonjs" }\n');
writeFileSync('dist/job.schema.json', `${JSON.stringify(jobJsonSchema(), null, 2)}\n`);
writeFileSync('dist/config.schema.json', `${JSON.stringify(configJsonSchema(), null, 2)}\n`);

await Promise.all([
  buildLibrary('esm'),
  buildLibrary('cjs'),
  buildEmulators(),
  buildPage(),
  buildBundle('infra/cli/main.ts', 'dist/cli'),
  ...['intake', 'deliver', 'schedule', 'recover', 'provision', 'evaluate'].map((name) =>
    buildBundle(`functions/${name}/index.ts`, `dist/lambda/${name}`),
  ),
]);
