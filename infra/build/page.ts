import { build } from 'esbuild';
import { writeNotices } from './notices.js';

/** The operator's page with its view library, so that users install neither. */
export async function buildPage(): Promise<void> {
  const { metafile } = await build({
    entryPoints: ['app.tsx', 'app.css', 'index.html', 'icon.svg'].map((file) => `infra/ui/page/${file}`),
    outdir: 'dist/page',
    loader: { '.html': 'copy', '.svg': 'copy' },
    bundle: true,
    minify: true,
    format: 'esm',
    legalComments: 'none',
    metafile: true,
    logLevel: 'error',
  });
  writeNotices(metafile, 'dist/page/NOTICES.txt');
}
