import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { SetQueueAttributesCommand } from '@aws-sdk/client-sqs';
import { expect, onTestFinished, test } from 'vitest';
import { parseSettings } from '../../functions/contract/api/settings.js';
import { readStackConfig } from '../../functions/contract/stack/environment.js';
import { AlertpostAdmin, SqsNotificationDispatcher } from '../../functions/index.js';
import { awsVariables, localClients } from '../../infra/local/clients.js';
import { startEmulators } from '../../infra/local/emulators.js';
import { createResources } from '../../infra/local/resources.js';
import { job } from '../support/jobs.js';
import { queueEmptied } from '../support/local.js';
import { startReceiver } from '../support/receiver.js';

test('a worker that is killed during deliveries loses and reorders nothing', { tags: 'slow' }, async () => {
  const emulators = await startEmulators();
  onTestFinished(() => emulators.stop());
  const settings = parseSettings({ allowedHosts: ['127.0.0.1'], retryDelaysSeconds: [1] });
  const { env } = await createResources(
    awsVariables(emulators.messagingEndpoint, emulators.dynamodbEndpoint),
    settings,
  );
  const options = { ...readStackConfig(env), ...localClients(env) };
  const [admin, dispatcher] = [new AlertpostAdmin(options), new SqsNotificationDispatcher(options)];
  // So that the dead worker's messages come back in seconds, not minutes.
  await options.sqs.send(
    new SetQueueAttributesCommand({ QueueUrl: options.queueUrl, Attributes: { VisibilityTimeout: '10' } }),
  );
  const startWorker = () => {
    const child = spawn(process.execPath, ['--import', 'tsx', 'test/deliver/worker.ts'], {
      env: { ...process.env, ...env },
      stdio: 'inherit',
    });
    onTestFinished(() => void child.kill('SIGKILL'));
    return child;
  };

  const receiver = await startReceiver(() => {
    if (receiver.requests.length === 45) victim.kill('SIGKILL');
    return 200;
  });
  await admin.putDestination({ id: 'ops', service: 'generic', url: receiver.url });
  const events = Array.from({ length: 30 }, (_, index) => `e${index}`);
  const titles = ['0', '1', '2', '3'];
  await Promise.all(
    titles.flatMap((title) =>
      events.map((id) => dispatcher.dispatch(job(id, title % 2 ? 'OK' : 'ALERT', { message: { title } }))),
    ),
  );
  const victim = startWorker();
  expect(await once(victim, 'exit')).toEqual([null, 'SIGKILL']);
  startWorker();
  await queueEmptied(admin, 90_000);

  // The request that met the kill was never recorded, so at least that one came twice.
  expect(receiver.requests.length).toBeGreaterThan(120);
  expect(new Set(receiver.requests.map(({ headers }) => headers['idempotency-key'])).size).toBe(120);
  for (const id of events) {
    const seen = receiver.requests.filter(({ json }) => json.eventId === id).map(({ json }) => json.title);
    expect(seen.filter((title, index) => title !== seen[index - 1])).toEqual(titles);
  }
});
