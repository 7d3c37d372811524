import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Gives the whole run a temporary folder of its own, and deletes that at the end. */
export function setup() {
  const folder = mkdtempSync(join(tmpdir(), 'alertpost-'));
  process.env.TMPDIR = folder;
  return () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
}
