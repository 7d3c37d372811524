import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../docs/markdown.js';

export const FORMAT_1 = '7b66bf8';

/** Loads a commit's own functions from git. It gives nothing in a copy that lacks the history, such as a shallow clone. */
export async function loadRelease(commit) {
  let archive: Buffer;
  try {
    archive = execFileSync('git', ['archive', commit, 'functions'], {
      cwd: ROOT,
      stdio: 'pipe',
      maxBuffer: 2 ** 26,
    });
  } catch {
    return undefined;
  }
  // Inside the project, so that it finds the dependencies.
  mkdirSync(join(ROOT, '.releases'), { recursive: true });
  const folder = mkdtempSync(join(ROOT, '.releases', commit));
  execFileSync('tar', ['-x', '-C', folder], { input: archive });
  const load = (file) => import(join(folder, 'functions', file));
  const [library, deliver, recover] = await Promise.all(
    ['index.ts', 'deliver/handler.ts', 'recover/handler.ts'].map(load),
  );
  rmSync(folder, { recursive: true });
  return { ...library, deliver: deliver.createHandler, recover: recover.createHandler };
}
