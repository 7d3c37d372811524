import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';

export const stateFile = (name: string): string =>
  join(process.env.XDG_STATE_HOME || join(homedir(), '.local', 'state'), 'alertpost', name);

// `alertpost local` leaves this note, so that commands in other terminals find it.
const file = (): string => stateFile('local.json');

interface Note {
  pid: number;
  env: Record<string, string>;
}

export function announceLocal(env: Record<string, string>): void {
  mkdirSync(dirname(file()), { recursive: true });
  writeFileSync(file(), JSON.stringify({ pid: process.pid, env }));
  process.on('exit', () => {
    if (findLocal()?.pid === process.pid) rmSync(file());
  });
}

export function findLocal(): Note | undefined {
  try {
    const note: Note = JSON.parse(readFileSync(file(), 'utf8'));
    // Signal 0 only asks whether the process exists.
    process.kill(note.pid, 0);
    return note;
  } catch {
    return undefined;
  }
}
