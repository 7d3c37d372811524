import { LRUCache } from 'lru-cache';
import type { INTAKE_RESOURCES, Resources } from '../contract/stack/environment.js';
import type { AwsClients } from '../messaging/clients.js';
import { Sender } from '../messaging/sender.js';
import { MAX_ALERTS } from '../sources/format.js';
import { SourceItems } from '../store/alert/sources.js';
import { type ReadSecret, Secrets } from '../store/destination/secrets.js';
import { Table } from '../store/dynamo/table.js';
import { flushing, type Handler } from '../telemetry/flushing.js';
import { reportInternalError, type Telemetry } from '../telemetry/telemetry.js';
import { within } from '../util/timers.js';
import { takeAlarms } from './alarms.js';
import type { Intake } from './context.js';
import { answer, type HttpAnswer, type HttpEvent } from './http.js';
import { takeRequest } from './request.js';

/** For the answer, so that the sender gets ours and not the gateway's. */
const RESERVE_MS = 1000;
/** An update is stored sooner than this, unless the queue is far behind. */
const UNSTORED_MS = 120_000;

interface IntakeConfig extends Pick<Resources, (typeof INTAKE_RESOURCES)[number]>, AwsClients {
  readSecret: ReadSecret;
  telemetry: Telemetry;
}

export type IntakeHandler = Handler<HttpEvent | object, HttpAnswer | undefined>;

/** Takes alerts from the HTTP API, EventBridge and SNS, and queues them. `deliver` decides which are news. */
export function createHandler(config: IntakeConfig): IntakeHandler {
  const { telemetry } = config;
  const health = new Table(config.dynamodb, config.healthTable);
  const intake: Intake = {
    sources: new SourceItems(new Table(config.dynamodb, config.destinationsTable), health),
    secrets: new Secrets(config.readSecret),
    state: new Table(config.dynamodb, config.stateTable),
    shortened: new LRUCache({ max: MAX_ALERTS, ttl: UNSTORED_MS, ttlResolution: 0, perf: Date }),
    health,
    beats: new Map(),
    queue: new Sender(config.sqs, config.queueUrl),
    telemetry,
  };
  const tryAgain = (error: unknown): HttpAnswer => {
    reportInternalError(telemetry, error);
    return answer(503, { error: 'Not all of it could be queued. Send it again' }, { 'retry-after': '1' });
  };
  return flushing(telemetry, async (event, context) => {
    if (!('rawPath' in event)) return void (await takeAlarms(intake, event));
    return within(
      context.getRemainingTimeInMillis() - RESERVE_MS,
      takeRequest(intake, event).catch(tryAgain),
      () => tryAgain(new Error('a request took longer than the gateway waits')),
    );
  });
}
