import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { onTestFinished } from 'vitest';

/** Writes an Alertmanager config, and returns a function that asks the real amtool which receivers take some labels. */
export function amtoolRoutes(config) {
  const folder = mkdtempSync(join(tmpdir(), 'alertpost-amtool-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = join(folder, 'alertmanager.yml');
  writeFileSync(file, JSON.stringify(config));
  return async (labels) => {
    const pairs = Object.entries(labels).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
    const command = ['config', 'routes', 'test', `--config.file=${file}`, ...pairs];
    const { stdout } = await promisify(execFile)('amtool', command);
    return stdout.trim().split(',');
  };
}
