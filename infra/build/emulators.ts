import { readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { build, type Plugin } from 'esbuild';
import { writeNotices } from './notices.js';

/** CommonJS, so that both builds of the library can load the one file. */
const EMULATORS_FILE = 'dist/emulators/index.cjs';

/** Has code that is built into `folder` load that file. */
export const builtEmulators = (folder: string): Plugin => ({
  name: 'built-emulators',
  setup(context) {
    context.onResolve({ filter: /^\.\/emulators\.js$/ }, () => ({
      path: posix.relative(folder, EMULATORS_FILE),
      external: true,
    }));
  },
});

const bundleDynalite: Plugin = {
  name: 'dynalite',
  setup(context) {
    // A native module, which only its on-disk mode uses.
    context.onResolve({ filter: /^level$/ }, () => ({ path: 'level', namespace: 'empty' }));
    context.onLoad({ filter: /./, namespace: 'empty' }, () => ({ contents: '' }));
    context.onLoad({ filter: /dynalite.index\.js$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8')
        // With the extension, esbuild can follow its two dynamic requires.
        .replaceAll("/' + action)", "/' + action + '.js')")
        // Node 24 warns of `url.parse` in a file that is not under node_modules.
        .replace(
          'url.parse(req.url, true).query',
          "Object.fromEntries(new URLSearchParams(req.url.split('?')[1]))",
        ),
    }));
  },
};

/** Bundles the emulators, so that users install one file and not their dependencies. */
export async function buildEmulators(): Promise<void> {
  const { metafile } = await build({
    entryPoints: ['infra/local/emulators.ts'],
    outfile: EMULATORS_FILE,
    bundle: true,
    minify: true,
    platform: 'node',
    target: 'node20',
    format: 'cjs',
    legalComments: 'none',
    metafile: true,
    logLevel: 'error',
    plugins: [bundleDynalite],
  });
  writeNotices(metafile, 'dist/emulators/NOTICES.txt');
}
