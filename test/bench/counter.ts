import type { Usage } from './prices.js';

/** What a line has beside its own fields, and an invocation's line of metrics. */
const OVERHEAD_BYTES = { line: 80, metrics: 400 };

export type Counts = Record<string, number> & Usage;

/** Counts what AWS would bill in the simulation's world. `intake` stands in for the stack where the intake's share is wanted. */
export function startCounter(stack) {
  const { world } = stack;
  const { tables } = world;
  const sums = {
    sqsRequests: 0,
    messages: 0,
    stateWriteUnits: 0,
    intakeReadUnits: 0,
    intakeStateReadUnits: 0,
    intakeWriteUnits: 0,
    intakeMessages: 0,
  };
  const ofIntake = new WeakSet();
  // An item's first write also goes to the byAlert index, which the model of DynamoDB does not count.
  const indexed = new Set();

  for (const queue of Object.values(world.queues)) {
    const answer = queue.answer.bind(queue);
    queue.answer = (name, input, ...rest) => {
      const bodies = name === 'SendMessageBatchCommand' ? input.Entries.map((one) => one.MessageBody) : [];
      sums.sqsRequests++;
      sums.messages += bodies.length;
      if (ofIntake.has(input)) sums.intakeMessages += bodies.length;
      for (const body of bodies) counter.onMessage(body);
      return answer(name, input, ...rest);
    };
  }

  const answer = tables.answer.bind(tables);
  tables.answer = (name, input, ...rest) => {
    const before = { ...tables.used };
    try {
      return answer(name, input, ...rest);
    } finally {
      const written = tables.used.writeUnits - before.writeUnits;
      const read = tables.used.readUnits - before.readUnits;
      const isState = input.TableName === 'state' || input.RequestItems?.state;
      if (isState) sums.stateWriteUnits += written;
      if (ofIntake.has(input)) {
        sums.intakeReadUnits += read;
        if (isState) sums.intakeStateReadUnits += read;
        sums.intakeWriteUnits += written;
      }
    }
  };
  const { onWrite } = tables;
  tables.onWrite = (table, item) => {
    if (item.alert) indexed.add(`${item.pk.S} ${item.sk.S}`);
    counter.onWrite(item);
    onWrite(table, item);
  };

  function intakeProcess(options) {
    const instance = world.process(options);
    for (const client of [instance.config.sqs, instance.config.dynamodb]) {
      const { send } = client;
      client.send = (command) => ofIntake.add(command.input) && send(command);
    }
    return instance;
  }

  function used(): Counts {
    const invocations = world.deliver.invocations + world.schedule.invocations;
    const lines = world.logs.reduce(
      (sum, line) => sum + JSON.stringify(line).length + OVERHEAD_BYTES.line,
      0,
    );
    return {
      ...sums,
      ...tables.used,
      // Lambda receives and deletes each batch.
      sqsRequests: sums.sqsRequests + 2 * invocations,
      writes: [...tables.writes.values()].reduce((sum, count) => sum + count, 0),
      indexUnits: indexed.size,
      invocations,
      timerInvocations: world.schedule.invocations,
      logBytes: lines + world.deliver.invocations * OVERHEAD_BYTES.metrics,
    };
  }

  const counter = {
    intake: { ...stack, world: { process: intakeProcess } },
    onMessage: (_body: string) => {},
    onWrite: (_item) => {},
    /** All that the stack uses until `work` has ended. */
    async during(work: () => Promise<unknown>): Promise<Counts> {
      const before = used();
      await work();
      return mapCounts(used(), (sum, name) => sum - before[name]);
    },
  };
  return counter;
}

export function mapCounts<T extends Usage>(counts: T, change: (sum: number, name: string) => number): T {
  return Object.fromEntries(Object.entries(counts).map(([name, sum]) => [name, change(sum, name)])) as T;
}
