import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

export const stateFile = (name: string): string =>
  join(process.env.XDG_STATE_HOME || join(homedir(), '.local', 'state'), 'alertpost', name);

// Each `alertpost local` leaves a note here, so that commands in other terminals find it.
const folder = (): string => stateFile('running');

interface Note {
  pid: number;
  env: Record<string, string>;
}

export function announceLocal(env: Record<string, string>): void {
  const file = join(folder(), `${Date.now()}-${process.pid}.json`);
  mkdirSync(folder(), { recursive: true });
  // One that was killed has left its note, and another process may come to have its id.
  for (const name of readdirSync(folder()))
    if (!readIfRunning(name)) rmSync(join(folder(), name), { force: true });
  writeFileSync(file, JSON.stringify({ pid: process.pid, env }));
  process.on('exit', () => rmSync(file, { force: true }));
}

/** Of those that are running, the one that was started last. */
export function findLocal(): Note | undefined {
  const names = existsSync(folder()) ? readdirSync(folder()).sort() : [];
  return names.map(readIfRunning).findLast(Boolean);
}

function readIfRunning(name: string): Note | undefined {
  try {
    const note: Note = JSON.parse(readFileSync(join(folder(), name), 'utf8'));
    // Signal 0 only asks whether the process exists.
    process.kill(note.pid, 0);
    return note;
  } catch {
    return undefined;
  }
}
