import { setTimeout as wait } from 'node:timers/promises';
import { describeError } from '../../functions/contract/api/errors.js';
import {
  type Environment,
  readStackConfig,
  SETTINGS_VARIABLE,
} from '../../functions/contract/stack/environment.js';
import {
  deliverTimeoutSeconds,
  RECOVER_TIMEOUT_SECONDS,
  SCHEDULE_CONCURRENCY,
  SCHEDULE_TIMEOUT_SECONDS,
} from '../../functions/contract/stack/resources.js';
import { createHandler as createDeliver } from '../../functions/deliver/handler.js';
import type { DeliverConfig } from '../../functions/deliver/worker.js';
import { pagePublisher, topicPublisher } from '../../functions/messaging/topic.js';
import { createHandler as createRecover } from '../../functions/recover/handler.js';
import { createHandler as createSchedule } from '../../functions/schedule/handler.js';
import type { ReadSecret } from '../../functions/store/destination/secrets.js';
import { type Logger, logsOnly } from '../../functions/telemetry/telemetry.js';
import { within } from '../../functions/util/timers.js';
import { type Clients, LOCAL_ACCOUNT } from './clients.js';
import { lambdaContext } from './context.js';
import { poll } from './poller.js';

const STOP_GRACE_MS = 1000;

/** How the functions reach what is outside the stack. */
export interface Outside {
  readSecret: ReadSecret;
  adapt?(config: DeliverConfig): DeliverConfig;
}

export const NO_SECRETS: Outside = {
  readSecret: () => Promise.reject(new Error('The embedded stack has no Secrets Manager')),
};

/**
 * Runs `deliver`, `schedule` and `recover` on the stack that `env` names, and returns a function that stops them.
 * As on Lambda, a change of the settings in `env` gives new instances.
 */
export function runFunctions(
  env: Environment,
  clients: Clients,
  logger: Logger,
  { readSecret, adapt = (config) => config }: Outside = NO_SECRETS,
): () => Promise<void> {
  const instantiate = () => {
    const stack = readStackConfig(env);
    const { settings, topicArn } = stack;
    const sns = { ...LOCAL_ACCOUNT, endpoint: env.AWS_ENDPOINT_URL_SNS };
    const publish = topicPublisher(topicArn, sns);
    const publishPage = pagePublisher(settings.attemptTimeoutSeconds, sns);
    const config = { ...stack, ...clients, publish, telemetry: logsOnly(logger) };
    return {
      ...stack,
      variable: env[SETTINGS_VARIABLE],
      deliver: createDeliver(adapt({ ...config, readSecret, publishPage })),
      schedule: createSchedule(config),
      recover: createRecover(config),
    };
  };
  let instances = instantiate();
  const current = (): typeof instances => {
    if (instances.variable !== env[SETTINGS_VARIABLE]) instances = instantiate();
    return instances;
  };
  const stopping = new AbortController();
  const { signal } = stopping;
  const onError = (error: unknown): void =>
    logger.error('invocation failed', { error: describeError(error) });

  const common = { sqs: clients.sqs, signal, onError };
  const delivering = poll({
    ...common,
    queueUrl: instances.queueUrl,
    handler: (event, context) => current().deliver(event, context),
    get timeoutSeconds() {
      return deliverTimeoutSeconds(current().settings);
    },
    concurrency: instances.maxConcurrency,
  });
  const scheduling = poll({
    ...common,
    queueUrl: instances.timerQueueUrl,
    handler: (event, context) => current().schedule(event, context),
    timeoutSeconds: SCHEDULE_TIMEOUT_SECONDS,
    concurrency: SCHEDULE_CONCURRENCY,
  });

  const recovering = (async () => {
    while (await wait(current().settings.recoverEverySeconds * 1000, true, { signal }).catch(() => false)) {
      await current().recover({}, lambdaContext(RECOVER_TIMEOUT_SECONDS)).catch(onError);
    }
  })();

  return async () => {
    stopping.abort();
    await within<unknown>(STOP_GRACE_MS, Promise.all([delivering, scheduling, recovering]), () => undefined);
  };
}
