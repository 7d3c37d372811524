import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import type { Metafile } from 'esbuild';

/** Writes the licence of each package that went into a bundle. */
export function writeNotices(metafile: Metafile, file: string): void {
  const inputs = Object.values(metafile.outputs).flatMap((output) => Object.keys(output.inputs));
  const folders = new Set(
    inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []),
  );
  const packagesByText = new Map<string, string[]>();
  for (const folder of [...folders].sort()) {
    const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
    const files = readdirSync(folder).filter((entry) => /^(licen[cs]e|notice|copying)/i.test(entry));
    const text =
      files.map((entry) => readFileSync(`${folder}/${entry}`, 'utf8').trim()).join('\n\n') ||
      `Licence: ${license}`;
    packagesByText.set(text, [...(packagesByText.get(text) ?? []), `${name} ${version}`]);
  }
  const notices = [...packagesByText].map(([text, names]) => `${names.join('\n')}\n\n${text}\n`);
  writeFileSync(file, notices.join(`\n${'-'.repeat(80)}\n\n`));
}
