import { isBuiltin } from 'node:module';
import { type BuildOptions, build, type Plugin } from 'esbuild';
import { builtEmulators } from './emulators.js';
import { writeNotices } from './notices.js';

const COMMON: BuildOptions = {
  bundle: true,
  minify: true,
  platform: 'node',
  target: 'node20',
  mainFields: ['module', 'main'],
  legalComments: 'none',
  logLevel: 'error',
};

/** An `import` of Node's own module runs each of its getters, and those load much that nothing here uses, such as `fetch`. */
const requireBuiltins: Plugin = {
  name: 'require-builtins',
  setup(context) {
    context.onResolve({ filter: /^[\w:/]+$/ }, ({ path, kind }) =>
      kind === 'import-statement' && isBuiltin(path) ? { path, namespace: 'builtin' } : undefined,
    );
    context.onLoad({ filter: /./, namespace: 'builtin' }, ({ path }) => ({
      contents: `module.exports = require('${path}');`,
    }));
  },
};

/** Matching cannot wait for an `import()`, so RE2 is a file of its own, which the first expression requires. */
const requireRe2Late: Plugin = {
  name: 'require-re2-late',
  setup(context) {
    context.onResolve({ filter: /^re2js$/ }, ({ path }) => ({ path, namespace: 'late' }));
    context.onLoad({ filter: /./, namespace: 'late' }, () => ({
      contents: "export const RE2JS = { compile: (source) => require('./re2js.cjs').RE2JS.compile(source) };",
    }));
  },
};

/** For a Lambda or the command. The SDK is bundled too: it loads faster so, and is the version that we tested. */
export async function buildBundle(entry: string, outdir: string): Promise<void> {
  const [own, re2] = await Promise.all([
    build({
      ...COMMON,
      entryPoints: { index: entry },
      outdir,
      outExtension: { '.js': '.mjs' },
      format: 'esm',
      // What is imported on first use stays out of the cold start.
      splitting: true,
      plugins: [requireBuiltins, requireRe2Late, builtEmulators(outdir)],
      alias: { handlebars: 'handlebars/lib/handlebars.js' },
      // Handlebars does without the first.
      external: ['source-map', './re2js.cjs'],
      banner: {
        js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
      },
      metafile: true,
    }),
    build({ ...COMMON, entryPoints: ['re2js'], outfile: `${outdir}/re2js.cjs`, metafile: true }),
  ]);
  const outputs = { ...own.metafile.outputs, ...re2.metafile.outputs };
  writeNotices({ ...own.metafile, outputs }, `${outdir}/NOTICES.txt`);
}
