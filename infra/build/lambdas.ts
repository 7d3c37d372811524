import { build } from 'esbuild';
import { writeNotices } from './notices.js';

/** The SDK is bundled too: one file loads faster than the runtime's copy, and is the version that we tested. */
export async function buildLambda(entry: string, outdir: string): Promise<void> {
  const { metafile } = await build({
    entryPoints: { index: entry },
    outdir,
    outExtension: { '.js': '.mjs' },
    bundle: true,
    // What is imported on first use stays out of the cold start.
    splitting: true,
    minify: true,
    platform: 'node',
    target: 'node20',
    format: 'esm',
    mainFields: ['module', 'main'],
    alias: { handlebars: 'handlebars/lib/handlebars.js' },
    // Handlebars does without it.
    external: ['source-map'],
    banner: {
      js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
    },
    legalComments: 'none',
    metafile: true,
    logLevel: 'error',
  });
  writeNotices(metafile, `${outdir}/NOTICES.txt`);
}
