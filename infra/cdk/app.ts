import { existsSync } from 'node:fs';
import { App, RemovalPolicy } from 'aws-cdk-lib';
import { AlertpostError, describeError } from '../../functions/contract/api/errors.js';
import { type DeliverySettings, parseSettings } from '../../functions/contract/api/settings.js';
import { unicodeEscape } from '../../functions/util/text.js';
import { AlertpostStack } from './stack.js';

// Context, from cdk.json or -c: stage, config, email, evaluator, intake, maxConcurrency, destroyData and settings.
const app = new App();
const context = (name: string): string | undefined => app.node.tryGetContext(name);

function readSettings(): unknown {
  const value = context('settings') ?? {};
  try {
    return typeof value === 'string' ? JSON.parse(value) : value;
  } catch (error) {
    throw new AlertpostError('invalid_settings', `Invalid settings: expected JSON. ${describeError(error)}`);
  }
}

try {
  const [stage, maxConcurrency] = [context('stage'), context('maxConcurrency')];
  const name = stage ? `alertpost-${stage}` : 'alertpost';
  const settings = readSettings();
  // Its defaults are left out, since they would contradict a file's settings.
  parseSettings(settings);
  const props = {
    ...(settings as DeliverySettings),
    // A deployment without its file would delete all that the file declared, and -c is easy to forget.
    config: context('config') ?? [`${name}.yaml`].find(existsSync),
    withEvaluator: String(context('evaluator')) === 'true',
    email: context('email'),
    intake: String(context('intake')) === 'true',
    maxConcurrency: maxConcurrency === undefined ? undefined : Number(maxConcurrency),
    removalPolicy: String(context('destroyData')) === 'true' ? RemovalPolicy.DESTROY : undefined,
  };
  new AlertpostStack(app, name, props);
} catch (error) {
  if (!(error instanceof AlertpostError)) throw error;
  console.error(error.message.replace(/\p{Cc}/gu, unicodeEscape));
  process.exit(1);
}
