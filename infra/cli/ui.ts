import type { Command } from 'commander';
import type { AlertpostAdmin } from '../../functions/index.js';
import { parsePort } from './input.js';
import { addCommand, printJson } from './output.js';
import { stopRequest } from './stop.js';
import { openSession } from './target.js';

export function addUiCommand(program: Command): void {
  addCommand(
    program,
    'ui',
    'serve a page for operating a stack, to this machine alone',
    'ui',
    'ui --stack alertpost',
  )
    .option('--port <port>', 'the port on 127.0.0.1; by default any that is free', parsePort)
    .action(async ({ port = 0 }: { port?: number }, command: Command) => {
      const { admin, json } = await openSession(command);
      await showUi(admin, json, port);
    });
}

/** Serves the page until the process is asked to end. */
export async function showUi(admin: AlertpostAdmin, json: boolean, port = 0): Promise<void> {
  const { serveUi } = await import('../ui/server.js');
  const { url, stop } = await serveUi(admin, port);
  const stopped = stopRequest();
  if (json) printJson({ message: 'ready', url });
  else console.log(`Open ${url}\nWhoever has this address acts as you. Ctrl-C stops the page.`);
  await stopped;
  stop();
}
