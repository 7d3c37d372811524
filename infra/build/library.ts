import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { build, type Plugin } from 'esbuild';
import { builtEmulators } from './emulators.js';
import { writeNotices } from './notices.js';

/** It has no CommonJS build, which Jest needs. */
const ESM_ONLY = '@middy/core';
const UNSHIPPED =
  /^infra\/((build|cli|localstack|ui)\/|cdk\/(app|stack)\.ts|local\/emulators\.ts)|^functions\/\w+\/index\.ts$|\.d\.ts$/;

/** One output file for each source file, so that all entries share one copy of each class. */
export async function buildLibrary(format: 'esm' | 'cjs'): Promise<void> {
  const sources = ['functions', 'infra'].flatMap((folder) =>
    readdirSync(folder, { recursive: true, encoding: 'utf8' }).map(
      (file) => `${folder}/${file.replaceAll('\\', '/')}`,
    ),
  );
  const isCommonJs = format === 'cjs';
  const keepImports: Plugin = {
    name: 'keep-imports',
    setup(context) {
      context.onResolve({ filter: /./ }, ({ path, kind, importer }) => {
        const isInlined =
          isCommonJs && (path === ESM_ONLY || importer.slice(process.cwd().length).includes('node_modules'));
        return kind === 'entry-point' || isInlined ? undefined : { path, external: true };
      });
    },
  };
  const { metafile } = await build({
    entryPoints: sources.filter((file) => file.endsWith('.ts') && !UNSHIPPED.test(file)),
    outdir: `dist/${format}`,
    outbase: '.',
    bundle: true,
    platform: 'node',
    target: 'node20',
    format,
    metafile: true,
    plugins: [builtEmulators(`dist/${format}/infra/local`), keepImports],
    ...(isCommonJs && {
      define: { 'import.meta.filename': '__filename' },
      supported: { 'dynamic-import': false },
    }),
  });
  if (!isCommonJs) return;
  writeNotices(metafile, 'dist/cjs/NOTICES.txt');
  // esbuild gives `import * as services` a `default`, as Node does for CommonJS, and that would count as a service.
  for (const file of Object.keys(metafile.outputs))
    writeFileSync(file, readFileSync(file, 'utf8').replace(/__toESM\((require\("\.[^"]+"\)), 1\)/g, '$1'));
}
