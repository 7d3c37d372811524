import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { AlertDelivery } from 'alertpost/cdk';
import { App, Stack } from 'aws-cdk-lib';
import { Code, Function as LambdaFunction, Runtime } from 'aws-cdk-lib/aws-lambda';

const app = new App({ outdir: 'cdk.out' });
const stack = new Stack(app, 'Consumer');
const evaluator = new LambdaFunction(stack, 'Evaluator', {
  runtime: Runtime.NODEJS_24_X,
  handler: 'index.handler',
  code: Code.fromInline('exports.handler = async () => {};'),
});
const delivery = new AlertDelivery(stack, 'Alerts', { failureLimit: 20 });
delivery.connect(evaluator);
delivery.addConfig('node_modules/alertpost/examples/alertpost.yaml');

const template = JSON.stringify(app.synth().getStackByName('Consumer').template);
assert.match(template, /"FifoQueue":true/);
assert.match(template, /ALERTPOST_QUEUE_URL/);
assert.match(template, /by-severity/);
const hashes = [...template.matchAll(/"S3Key":"(\w+)\.zip"/g)].map(([, hash]) => hash);
assert.ok(hashes.length >= 2, 'deliver and recover are assets');
for (const hash of hashes) assert.ok(existsSync(join('cdk.out', `asset.${hash}`, 'index.mjs')));
