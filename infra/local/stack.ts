import { ReceiveMessageCommand, type SQSClient } from '@aws-sdk/client-sqs';
import { AlertpostAdmin } from '../../functions/admin/admin.js';
import { AlertpostError, describeError } from '../../functions/contract/api/errors.js';
import { type OperatorEvent, operatorEventSchema } from '../../functions/contract/api/operator-events.js';
import { type DeliverySettings, parseSettings } from '../../functions/contract/api/settings.js';
import {
  EMBEDDED_VARIABLE,
  INTAKE_URL_VARIABLE,
  readStackConfig,
} from '../../functions/contract/stack/environment.js';
import { BATCH_SIZE } from '../../functions/contract/stack/resources.js';
import { SqsNotificationDispatcher } from '../../functions/dispatch/sqs/sqs-dispatcher.js';
import { createHandler as createIntake } from '../../functions/intake/handler.js';
import { deleteMessages } from '../../functions/messaging/receipts.js';
import { type Logger, logsOnly, SILENT } from '../../functions/telemetry/telemetry.js';
import { awsVariables, localClients } from './clients.js';
import { NO_SECRETS, type Outside, runFunctions } from './functions.js';
import { startGateway } from './gateway.js';
import { untilIdle } from './idle.js';
import { changeSettings, createResources } from './resources.js';

export const LOOPBACK = ['127.0.0.0/8', '::1/128'];

export interface LocalOptions extends DeliverySettings {
  /**
   * Gets the functions' log lines.
   * @default - nothing is logged
   */
  readonly logger?: Logger;
  /**
   * That of `intakeUrl`, on 127.0.0.1.
   * @default - any that is free
   */
  readonly port?: number;
}

export interface EmbeddedStack {
  dispatcher: SqsNotificationDispatcher;
  admin: AlertpostAdmin;
  /** Where sources send: `POST ${intakeUrl}/v1/sources/ID`. */
  intakeUrl: string;
  /** Variables with which another process connects. */
  env: Record<string, string>;
  /**
   * Resolves when nothing is queued, in flight or due. A retry that is set for later is not waited for.
   * It rejects with `unavailable` after `timeoutMs`, by default a minute.
   */
  idle(options?: { timeoutMs?: number }): Promise<void>;
  /** All that have been published so far. */
  operatorEvents(): Promise<OperatorEvent[]>;
  /** Everything that the stack holds is lost. */
  stop(): Promise<void>;
}

interface StartedStack {
  stack: EmbeddedStack;
  /** They count from the next invocation. */
  changeSettings(given: DeliverySettings): Promise<void>;
}

export async function startStack(
  { logger = SILENT, port = 0, ...given }: LocalOptions,
  outside: Outside = NO_SECRETS,
): Promise<StartedStack> {
  const settings = parseSettings({ ...given, allowedHosts: given.allowedHosts ?? LOOPBACK });
  const emulators = await (await import('./emulators.js')).startEmulators();
  const aws = awsVariables(emulators.messagingEndpoint, emulators.dynamodbEndpoint);
  const { env, eventsQueueUrl } = await createResources(aws, settings);

  const options = { ...readStackConfig(env), ...localClients(env), logger };
  const intake = createIntake({ ...options, readSecret: outside.readSecret, telemetry: logsOnly(logger) });
  const gateway = await startGateway(intake, port).catch(async (error: unknown) => {
    await emulators.stop();
    throw new AlertpostError('invalid_input', `Cannot use the port ${port}: ${describeError(error)}`);
  });
  const stopFunctions = runFunctions(env, localClients(env), logger, outside);
  const events: OperatorEvent[] = [];
  let collecting: Promise<unknown> = Promise.resolve();
  let stopped: Promise<void> | undefined;
  const [dispatcher, admin] = [new SqsNotificationDispatcher(options), new AlertpostAdmin(options)];
  const stack: EmbeddedStack = {
    dispatcher,
    admin,
    async idle({ timeoutMs = 60_000 } = {}) {
      await dispatcher.shutdown(timeoutMs);
      await untilIdle({ ...options, admin }, timeoutMs);
    },
    intakeUrl: gateway.url,
    env: { ...env, [INTAKE_URL_VARIABLE]: gateway.url, [EMBEDDED_VARIABLE]: 'true' },
    async operatorEvents() {
      const collect = (): Promise<void> => collectEvents(options.sqs, eventsQueueUrl, events);
      collecting = collecting.then(collect, collect);
      await collecting;
      return [...events];
    },
    stop() {
      if (!stopped) gateway.stop();
      stopped ??= stopFunctions().then(() => emulators.stop());
      return stopped;
    },
  };
  return { stack, changeSettings: (next) => changeSettings(options.sqs, env, parseSettings(next)) };
}

async function collectEvents(sqs: SQSClient, QueueUrl: string, events: OperatorEvent[]): Promise<void> {
  const receive = new ReceiveMessageCommand({ QueueUrl, MaxNumberOfMessages: BATCH_SIZE });
  for (;;) {
    const { Messages = [] } = await sqs.send(receive);
    if (Messages.length === 0) return;
    events.push(...Messages.map(({ Body = '' }) => operatorEventSchema.parse(JSON.parse(Body))));
    await deleteMessages(
      sqs,
      QueueUrl,
      Messages.map(({ ReceiptHandle = '' }) => ReceiptHandle),
    );
  }
}
