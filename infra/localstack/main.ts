import { spawnSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { SQSClient } from '@aws-sdk/client-sqs';
import { describeError } from '../../functions/contract/api/errors.js';
import { CLIENT_CONFIG, SQS_CLIENT_CONFIG } from '../../functions/contract/stack/aws-call.js';
import {
  OUTPUT_DECLARATIONS,
  PROVISION_RESOURCES,
  readResources,
} from '../../functions/contract/stack/environment.js';
import { AlertpostAdmin, SqsNotificationDispatcher } from '../../functions/index.js';
import { findTarget, NO_INTAKE, readOutputs } from '../cli/target.js';
import { saveDeclared } from './declared.js';
import { smokeTest } from './smoke-test.js';

const STAGE = 'localstack';
const { env } = process;
const endpoint = env.AWS_ENDPOINT_URL ?? 'http://127.0.0.1:4566';
const s3Endpoint = env.AWS_ENDPOINT_URL_S3 ?? endpoint;
const receiverHost = env.RECEIVER_HOST ?? 'host.docker.internal';

/** Drops every profile and key, so that no call can reach a real account. */
function aimAtEndpoint(): void {
  for (const name of Object.keys(env)) if (name.startsWith('AWS_')) delete env[name];
  process.loadEnvFile('offline.env');
  Object.assign(env, {
    AWS_ENDPOINT_URL: endpoint,
    AWS_ENDPOINT_URL_S3: s3Endpoint,
    AWS_ENDPOINT_URL_S3_FOR_CLOUDFORMATION: s3Endpoint.replace('127.0.0.1', 'localhost'),
    CDK_S3_FORCE_PATH_STYLE: '1',
  });
}

function cdk(...args: string[]): void {
  const bin = createRequire(import.meta.url).resolve('aws-cdk/bin/cdk');
  const settings = JSON.stringify({ allowedHosts: [receiverHost], retryDelaysSeconds: [2] });
  const context = ['-c', `stage=${STAGE}`, '-c', `settings=${settings}`, '-c', `${OUTPUT_DECLARATIONS}=true`];
  const { status } = spawnSync(process.execPath, [bin, ...args, ...context, '--no-notices'], {
    stdio: 'inherit',
  });
  if (status !== 0) throw new Error(`cdk ${args[0]} failed`);
}

try {
  aimAtEndpoint();
  await fetch(endpoint, { signal: AbortSignal.timeout(10_000) }).catch(() => {
    throw new Error(
      `Nothing answers at ${endpoint}. Run "docker compose up --wait", or set AWS_ENDPOINT_URL`,
    );
  });
  cdk('bootstrap');
  cdk('deploy', '--method=direct', '--require-approval=never');
  const stack = `alertpost-${STAGE}`;
  const target = await findTarget(stack);
  const clients = { sqs: new SQSClient(SQS_CLIENT_CONFIG), dynamodb: new DynamoDBClient(CLIENT_CONFIG) };
  const declared = await saveDeclared(
    { ...readResources(PROVISION_RESOURCES, env, target), ...clients },
    await readOutputs(stack),
  );
  console.log(`ok  saved the ${declared} destinations, sources and inhibitions that the stack declares`);
  if (!target.intakeUrl) console.log(NO_INTAKE);
  await smokeTest({
    dispatcher: new SqsNotificationDispatcher(target),
    admin: new AlertpostAdmin(target),
    receiverHost,
    // On Linux, a container cannot reach the host's loopback.
    listenOn: env.RECEIVER_LISTEN ?? '0.0.0.0',
    // The first invocation pulls the runtime's image.
    timeoutMs: 300_000,
    report: (passed) => console.log(`ok  ${passed}`),
  });
} catch (error) {
  console.error(describeError(error));
  process.exitCode = 1;
}
