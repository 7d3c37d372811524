import { createRequire } from 'node:module';
import { Command } from 'commander';
import { addDestinationCommands } from './destinations.js';
import { addLocalCommands } from './local.js';
import { addOperatorCommands } from './operate.js';
import { examples, printable } from './output.js';
import { addSendCommand } from './send.js';

export function createProgram(): Command {
  const program = new Command('alertpost')
    .description('Ordered delivery of alert notifications to webhooks.')
    .version(createRequire(import.meta.filename)('alertpost/package.json').version)
    .option('--stack <name>', 'the CloudFormation stack to use')
    .option('--json', 'print JSON')
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: (text, write) => write(text.split('\n').map(printable).join('\n')) })
    .showHelpAfterError('Add --help for usage and examples.')
    .exitOverride();
  addLocalCommands(program);
  addSendCommand(program);
  addDestinationCommands(program);
  addOperatorCommands(program);
  return program.addHelpText(
    'after',
    `
The target is --stack, or else the ALERTPOST_ variables, or else a running "alertpost local".
Exit codes: 0 done, 1 failed, 2 bad usage or input, 3 no such destination or stack.
${examples('demo', 'status --stack alertpost', 'history cpu --json')}`,
  );
}
