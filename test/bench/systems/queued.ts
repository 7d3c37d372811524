import { setTimeout as wait } from 'node:timers/promises';
import { type DeliverySettings, parseSettings } from '../../../functions/contract/api/settings.js';
import { readStackConfig } from '../../../functions/contract/stack/environment.js';
import { AlertpostAdmin, SqsNotificationDispatcher } from '../../../functions/index.js';
import { localClients } from '../../../infra/local/clients.js';
import { createResources } from '../../../infra/local/resources.js';
import { bareSender } from '../bare-sender.js';
import { bundle, type Child, startChild } from '../processes.js';
import type { Receiver } from '../receiver.js';
import type { Scope } from '../scope.js';
import { type Note, toJob } from '../workload.js';
import { allowedHosts, destinationsAt } from './system.js';

type Variables = Record<string, string>;

/** New emulators, in a process of their own, with the stack's queues and tables. */
export async function startStack(scope: Scope, settings: DeliverySettings = {}) {
  const emulators = await startChild(scope, 'test/bench/children/emulators.ts');
  const { env } = await createResources(
    await emulators.call('variables'),
    parseSettings({ ...settings, allowedHosts }),
  );
  return { emulators, env };
}

/** The dispatcher here, and the delivery function in a process that `startWorker` starts. */
export async function connect(scope: Scope, receiver: Receiver, env: Variables) {
  const options = { ...readStackConfig(env), ...localClients(env) };
  const dispatcher = new SqsNotificationDispatcher(options);
  const admin = new AlertpostAdmin(options);
  for (const destination of destinationsAt(receiver)) await admin.putDestination(destination);
  const system = {
    admin,
    worker: undefined as Child,
    send: (notes: Note[]) => Promise.all(notes.map((note) => dispatcher.dispatch(toJob(note)))),
    async startWorker() {
      system.worker = await startChild(scope, await bundle('test/bench/children/deliver.ts'), env);
      await system.worker.call('poll');
    },
    async restart() {
      await system.worker.kill();
      await system.startWorker();
    },
    async drained() {
      while (Object.values(await admin.queueDepth()).some((count) => count > 0)) await wait(100);
    },
  };
  return system;
}

export async function startAlertpost(
  scope: Scope,
  receiver: Receiver,
  settings?: DeliverySettings,
  variables: Variables = {},
) {
  const { emulators, env } = await startStack(scope, settings);
  const system = await connect(scope, receiver, { ...env, ...variables });
  await system.startWorker();
  return Object.assign(system, { emulators });
}

export async function startFloor(
  scope: Scope,
  receiver: Receiver,
  _?: DeliverySettings,
  variables: Variables = {},
) {
  const { env } = await startStack(scope);
  const worker = await startChild(scope, await bundle('test/bench/children/floor.ts'), {
    ...env,
    ...variables,
    RECEIVER_URL: receiver.url,
  });
  await worker.call('poll');
  return { send: bareSender(env) };
}
