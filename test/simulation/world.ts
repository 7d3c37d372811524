import {
  deliverTimeoutSeconds,
  RECOVER_TIMEOUT_SECONDS,
  visibilityTimeoutSeconds,
} from '../../functions/contract/resources.js';
import { sleep } from '../../functions/contract/timers.js';
import { createHandler as createDeliver } from '../../functions/deliver/handler.js';
import { createHandler as createRecover } from '../../functions/recover/handler.js';
import { logsOnly } from '../../functions/telemetry/telemetry.js';
import { lambdaContext } from '../../infra/local/context.js';
import { between, chance } from './clock.js';
import { Fifo, toRecord } from './fifo.js';
import { Tables } from './tables.js';

const RESOURCES = {
  queueUrl: 'queue',
  deadLetterQueueUrl: 'dead',
  stateTable: 'state',
  healthTable: 'health',
  destinationsTable: 'destinations',
  topicArn: 'topic',
};
const TIMED_OUT = { kind: 'retryable', failure: { code: 'timeout', message: 'timed out' } };

/** AWS and the receivers around the real handlers. Each call can be throttled, lose its answer, or be a crash. */
export class World {
  queues = {
    queue: new Fifo('queue', (body, original) => this.witness.swallowed(body, original)),
    dead: new Fifo('dead'),
  };
  faultRate = 0;
  /** How each destination's receiver behaves just now. */
  moods = new Map();
  /** Answers by the payload, where a destination has no mood: a status, or a whole answer. */
  answer = () => 200;
  running = 0;
  #containers = [];

  constructor(settings, witness) {
    this.settings = settings;
    this.witness = witness;
    this.tables = new Tables((table, item) => witness.stored(table, item));
  }

  /** A process's view of the world. Once it has crashed, nothing that it does has any effect. */
  process({ mayCrash = false, isReliable = false } = {}) {
    const self = { isDead: false, turn: { isClean: true } };
    const fault = () => {
      if (isReliable || !chance(this.faultRate)) return false;
      self.turn.isClean = false;
      return true;
    };
    const isDead = () => {
      if (!self.isDead && mayCrash && chance(0.3) && fault()) self.isDead = true;
      return self.isDead;
    };
    const call = async (effect) => {
      if (!isReliable) await sleep(between(1, 20));
      if (isDead() || fault()) throw new Error('throttled');
      const output = effect();
      if (isDead() || fault()) throw new Error('the answer was lost');
      return output;
    };
    const log = (...line) => this.witness.exposed('a log', JSON.stringify(line));
    const logger = { info: log, warn: log, error: log };
    const answerSqs = ({ constructor: { name }, input }) => {
      this.witness.exposed('a queue', JSON.stringify(input));
      return this.queues[input.QueueUrl].answer(name, input, fault);
    };
    self.config = {
      ...RESOURCES,
      settings: this.settings,
      logger,
      telemetry: logsOnly(logger),
      sqs: { send: (command) => call(() => answerSqs(command)) },
      dynamodb: {
        config: {},
        send: (command) => call(() => this.tables.answer(command.constructor.name, command.input, fault)),
      },
      publish: (event) => call(() => this.witness.exposed('an operator event', JSON.stringify(event))),
      transport: async (request) => {
        await sleep(between(1, 300));
        if (isDead()) return TIMED_OUT;
        const answer = await this.#receive(request, self.turn);
        isDead();
        return answer;
      },
    };
    return self;
  }

  async #receive({ url, headers, body }, turn) {
    const destination = url.hostname.split('.')[0];
    let mood = this.moods.get(destination) ?? this.answer(JSON.parse(body));
    if (mood === 'flaky') mood = chance(0.4) ? 503 : 200;
    const isAccepted = mood === 200 || mood === 'mute';
    this.witness.posted({
      destination,
      payload: JSON.parse(body),
      key: headers['idempotency-key'],
      isAccepted,
      isAnswered: mood === 200,
      turn,
    });
    if (typeof mood === 'object') return mood;
    if (typeof mood === 'number')
      return {
        status: mood,
        body: `about ${url}`,
        retryAfter: mood === 429 ? String(between(1, 20)) : undefined,
      };
    await sleep(this.settings.attemptTimeoutSeconds * 1000 - 300);
    return TIMED_OUT;
  }

  /** One turn of the event source mapping: it starts up to three batches at once. */
  poll() {
    while (this.running < 3) {
      const messages = this.queues.queue.receive(
        chance(0.7) ? 10 : between(1, 9),
        visibilityTimeoutSeconds(this.settings),
      );
      if (messages.length === 0) return;
      this.running++;
      void this.#invoke(messages.map(toRecord)).finally(() => this.running--);
    }
  }

  async #invoke(Records) {
    const container = this.#containers.pop() ?? this.process({ mayCrash: true });
    container.handler ??= createDeliver(container.config);
    const turn = { isClean: true };
    container.turn = turn;
    const timeoutSeconds = deliverTimeoutSeconds(this.settings);
    const timer = setTimeout(() => Object.assign(container, { isDead: true }), timeoutSeconds * 1000);
    const { batchItemFailures } = await container.handler({ Records }, lambdaContext(timeoutSeconds));
    clearTimeout(timer);
    if (container.isDead) turn.isClean = false;
    if (container.isDead) return;
    this.#containers.push(container);
    this.witness.ended(turn);
    for (const { messageId, receiptHandle } of Records) {
      // Lambda's own delete can fail too.
      if (
        batchItemFailures.some(({ itemIdentifier }) => itemIdentifier === messageId) ||
        chance(this.faultRate)
      )
        continue;
      this.queues.queue.delete(receiptHandle);
    }
  }

  async recover() {
    // Sometimes it has time for a few items only, and must go on from its cursor.
    const context = lambdaContext(chance(0.3) ? 15.05 : RECOVER_TIMEOUT_SECONDS);
    await createRecover(this.process({ mayCrash: true }).config)({}, context).catch((error) => {
      if (error.code !== 'unavailable') throw error;
    });
  }
}
