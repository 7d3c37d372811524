import { createRequire } from 'node:module';
import { Command } from 'commander';
import { addAlertCommands } from './alerts.js';
import { addConfigCommands } from './config.js';
import { addDestinationCommands } from './destinations.js';
import { addDoctorCommand } from './doctor/command.js';
import { addInhibitionCommands } from './inhibitions.js';
import { addLocalCommands } from './local.js';
import { addMuteCommands } from './mutes.js';
import { addOperatorCommands } from './operate.js';
import { examples, printError } from './output.js';
import { addSendCommand } from './send.js';
import { addSourceCommands } from './sources.js';
import { addUiCommand } from './ui.js';
import { addViewCommands } from './views.js';

function printUsageError(json: boolean, text: string): void {
  const message = text
    .replace(/^error: /, '')
    .trim()
    .replaceAll('\n', ' ');
  printError(json, 'invalid_input', message);
  if (!json) console.error('Add --help for usage and examples.');
}

export function createProgram(): Command {
  const program: Command = new Command('alertpost')
    .description('Ordered delivery of alert notifications to webhooks.')
    // Without -V, which would also match a title such as "-Value low".
    .version(createRequire(import.meta.filename)('alertpost/package.json').version, '--version')
    .option('--stack <name>', 'the CloudFormation stack to use')
    .option('--json', 'print JSON')
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: (text) => printUsageError(program.opts().json === true, text) })
    .exitOverride();
  addLocalCommands(program);
  addConfigCommands(program);
  addSendCommand(program);
  addDestinationCommands(program);
  addSourceCommands(program);
  addAlertCommands(program);
  addViewCommands(program);
  addOperatorCommands(program);
  addMuteCommands(program);
  addInhibitionCommands(program);
  addDoctorCommand(program);
  addUiCommand(program);
  return program.addHelpText(
    'after',
    `
The target is --stack, or else the ALERTPOST_ variables, or else a running "alertpost local".
Exit codes: 0 done, 1 failed, 2 bad usage or input, 3 no such destination, source, inhibition, alert or stack.
${examples('demo', 'status --stack alertpost', 'history cpu --json')}`,
  );
}
