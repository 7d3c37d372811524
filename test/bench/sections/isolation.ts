import { startReceiver } from '../receiver.js';
import { atMost, figure, median, table } from '../report.js';
import { scoped } from '../scope.js';
import { startDirect } from '../systems/direct.js';
import { startAlertpost } from '../systems/queued.js';
import type { Start } from '../systems/system.js';
import { DESTINATIONS, waves } from '../workload.js';

/** Shorter than the default, which keeps the run short and makes the second target harder. */
const TIMEOUT_SECONDS = 2;
const FIFTH = DESTINATIONS.slice(0, DESTINATIONS.length / 5);

/** What hanging receivers cost the evaluator, and the other destinations. */
export async function isolation({ size, rounds }): Promise<void> {
  const count = size(1000);
  const runs = { healthy: [], all: [], fifth: [] };
  for (let round = 0; round < rounds; round++) {
    runs.healthy.push(await measure(startAlertpost, count, []));
    runs.all.push(await measure(startAlertpost, count, DESTINATIONS));
    runs.fifth.push(await measure(startAlertpost, count, FIFTH));
  }
  const of = (name: string, field: string) => median(runs[name].map((run) => run[field]));
  const direct = async (kind: 'inline' | 'in-process') => [
    `evaluator, ${kind}`,
    figure((await measure(startDirect(kind), count, [])).evaluatorMs),
    figure((await measure(startDirect(kind), count, DESTINATIONS)).evaluatorMs),
  ];
  console.log(`${figure(count)} dispatches made together; attempts time out after ${TIMEOUT_SECONDS} s\n`);
  table([
    ['time of', 'all healthy, ms', 'with hanging, ms'],
    ['evaluator, alertpost', figure(of('healthy', 'evaluatorMs')), figure(of('all', 'evaluatorMs'))],
    await direct('in-process'),
    await direct('inline'),
    ['the healthy four fifths', figure(of('healthy', 'shareMs')), figure(of('fifth', 'shareMs'))],
  ]);
  atMost(
    1.1,
    "evaluator's time, hanging to healthy",
    of('all', 'evaluatorMs') / of('healthy', 'evaluatorMs'),
  );
  const allowedMs = Math.round(1.25 * of('healthy', 'shareMs') + TIMEOUT_SECONDS * 1000);
  atMost(allowedMs, 'healthy share while a fifth hang, ms', of('fifth', 'shareMs'));
}

function measure(start: Start, count: number, hanging: string[]) {
  return scoped(async (scope) => {
    const receiver = await startReceiver(scope);
    receiver.answer = (id) => (hanging.includes(id) ? 'hang' : { status: 200 });
    const system = await start(scope, receiver, { attemptTimeoutSeconds: TIMEOUT_SECONDS });
    const [notes] = waves(count, 1);
    const began = performance.now();
    await system.send(notes);
    const evaluatorMs = performance.now() - began;
    const expected = notes.filter(({ to }) => !hanging.includes(to)).length;
    if (expected === 0) return { evaluatorMs };
    await receiver.reached(expected);
    const share = new Set(notes.filter(({ to }) => !FIFTH.includes(to)).map(({ event }) => event));
    return { evaluatorMs, shareMs: receiver.arrivals.findLast(({ event }) => share.has(event)).at - began };
  });
}
