import { Holds } from '../health/holds.js';
import { Inhibitions } from '../health/inhibitions.js';
import { type LambdaConfig, openStack, type Stack } from '../health/stack.js';
import { Sender } from '../messaging/sender.js';
import type { PublishPage } from '../messaging/topic.js';
import { createTransport, type Transport } from '../receivers/http/transport.js';
import type { Network } from '../receivers/receiver.js';
import { createMailer } from '../receivers/smtp/mailer.js';
import { SourceItems } from '../store/alert/sources.js';
import { HealthTable } from '../store/destination/health.js';
import { type ReadSecret, Secrets } from '../store/destination/secrets.js';
import { BatchingTable } from '../store/dynamo/batching-table.js';
import { reportInternalError } from '../telemetry/telemetry.js';
import { Destinations } from './destinations.js';
import { AnswerTimes } from './send/answer-times.js';

export interface DeliverConfig extends LambdaConfig {
  publishPage: PublishPage;
  readSecret: ReadSecret;
  /** @default - HTTP, by the settings */
  transport?: Transport;
}

/** What lasts from one invocation to the next. */
export interface Worker extends Omit<Stack, 'health' | 'destinations'> {
  network: Network;
  answerTimes: AnswerTimes;
  health: HealthTable;
  destinations: Destinations;
  holds: Holds;
  inhibitions: Inhibitions;
  sources: SourceItems;
  deadLetters: Sender;
}

export function createWorker(config: DeliverConfig): Worker {
  const { health, destinations: items, ...stack } = openStack(config);
  const destinations = new Destinations(items, new Secrets(config.readSecret));
  const state = new BatchingTable(config.dynamodb, config.stateTable);
  const inhibitions = new Inhibitions({ state, health }, (error) =>
    reportInternalError(stack.telemetry, error),
  );
  return {
    ...stack,
    network: {
      request: config.transport ?? createTransport(config.settings),
      mail: createMailer(config.settings),
      publish: config.publishPage,
    },
    answerTimes: new AnswerTimes(),
    state,
    health: new HealthTable(health),
    destinations,
    holds: new Holds(health, inhibitions, (id, since) => destinations.load(id, since)),
    inhibitions,
    sources: new SourceItems(destinations.table, health),
    deadLetters: new Sender(config.sqs, config.deadLetterQueueUrl),
  };
}
