import { type Command, Option } from 'commander';
import { describeCause } from '../../functions/admin/words.js';
import type { Failure } from '../../functions/contract/api/failure.js';
import { SETTINGS_VARIABLE } from '../../functions/contract/stack/environment.js';
import { invalidInput, parsePort, readObject } from './input.js';
import { examples, logLine, printJson } from './output.js';
import { announceLocal } from './running-local.js';
import { stopRequest } from './stop.js';

export function addLocalCommands(program: Command): void {
  program
    .command('demo')
    .description('watch alertpost work, on an embedded stack with receivers of its own')
    .option('--ui', 'serve the page on a stack with some trouble in it, until you stop it')
    .addHelpText('after', examples('demo', 'demo --ui'))
    .action(async ({ ui }: { ui?: boolean }, command: Command) => {
      const run = ui
        ? (await import('./demo/showcase.js')).runShowcase
        : (await import('./demo/scenes.js')).runDemo;
      await run(command.optsWithGlobals().json === true);
    });
  program
    .command('local')
    .description('run the embedded stack until you stop it, and show deliveries as they happen')
    .option('--config <file>', 'a configuration file, which is loaded again when it changes')
    .option('--port <port>', 'the port for sources on 127.0.0.1; by default any that is free', parsePort)
    .option('--send <id...>', "the file's destinations that are to send although they have no secret")
    .addOption(
      new Option('--settings <file>', 'delivery settings as JSON, or - for standard input').conflicts(
        'config',
      ),
    )
    .addHelpText('after', examples('local', 'local --config alertpost.yaml --port 9400'))
    .action(runLocal);
}

async function runLocal(
  {
    config,
    port,
    send = [],
    ...flags
  }: { config?: string; port?: number; send?: string[]; settings?: string },
  command: Command,
): Promise<void> {
  const { json } = command.optsWithGlobals();
  if (config === '-') throw invalidInput('--config takes a file, since it is read again when it changes');
  if (config === undefined && send.length > 0) throw invalidInput('--send needs --config');
  const settings = flags.settings === undefined ? {} : await readObject(flags.settings);
  const show = (message: string, fields: Record<string, unknown>): void =>
    json ? printJson({ time: new Date(), message, ...fields }) : console.log(describeLog(message, fields));
  const options = { port, logger: { info: show, warn: show, error: show } };
  const local =
    config === undefined
      ? await (await import('../local/index.js')).startLocal({ ...settings, ...options })
      : await (await import('./local-config.js')).startOnConfig(config, { ...options, json, send });
  const stopRequested = stopRequest();
  try {
    const { [SETTINGS_VARIABLE]: _settings, ...env } = local.env;
    announceLocal(env);
    if (json) printJson({ message: 'ready', env });
    else {
      console.log('alertpost is running, in memory. Other alertpost commands find it by themselves.');
      console.log('To connect a program:\n');
      for (const [name, value] of Object.entries(env)) console.log(`  export ${name}=${value}`);
      console.log('\nDeliveries appear below. Ctrl-C stops it.');
    }
    await stopRequested;
  } finally {
    await local.stop();
  }
}

function describeLog(message: string, fields: Record<string, unknown>): string {
  const {
    outcome,
    destinationId,
    state,
    alertId,
    eventId,
    attempt,
    reason,
    topic,
    error,
    failure,
    sourceId,
    targets,
  } = fields;
  const parts = [
    destinationId ?? sourceId,
    state,
    alertId ?? eventId,
    attempt && `attempt ${attempt}`,
    targets && `to ${targets}`,
    reason,
    topic,
    error,
    describeCause(failure as Failure),
  ];
  return logLine(String(outcome ?? message), parts.filter(Boolean).join('  '));
}
