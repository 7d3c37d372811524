import { createServer } from 'node:http';
import { setTimeout as wait } from 'node:timers/promises';
import { listen, readBody } from './http.js';
import type { Scope } from './scope.js';

const PATIENCE_MS = 120_000;

export interface Arrival {
  event: string;
  state: string;
  at: number;
}

type Answer = 'hang' | { status: number; headers?: Record<string, string>; afterMs?: number };

export type Receiver = Awaited<ReturnType<typeof startReceiver>>;

/** Serves every destination, at `url/ID`. A notification has arrived if its answer is to be a 200. */
export async function startReceiver(scope: Scope) {
  const arrivals: Arrival[] = [];
  let onArrival = () => {};
  const server = createServer(async (request, response) => {
    const body = await readBody(request).catch(() => undefined);
    if (body === undefined) return;
    const answer = receiver.answer(request.url.slice(1));
    if (answer === 'hang') return;
    if (answer.status === 200) {
      arrivals.push(...readArrivals(body));
      onArrival();
    } else receiver.refused++;
    if (answer.afterMs) await wait(answer.afterMs);
    response.writeHead(answer.status, answer.headers).end();
  });
  const receiver = {
    url: await listen(server),
    arrivals,
    refused: 0,
    answer: (_destination: string): Answer => ({ status: 200 }),
    /** Answers with this status for a while, and returns when that ends. */
    refuse(status: number, seconds: number): number {
      const until = performance.now() + seconds * 1000;
      receiver.answer = () => {
        const left = Math.ceil((until - performance.now()) / 1000);
        if (left <= 0) return { status: 200 };
        return { status, headers: status === 429 ? { 'retry-after': String(left) } : {} };
      };
      return until;
    },
    /** The time of the arrival with this number, once it has come. One caller waits at a time. */
    reached(count: number): Promise<number> {
      return new Promise((resolve, reject) => {
        const giveUp = () => reject(new Error(`Only ${arrivals.length} of ${count} notifications arrived`));
        const timer = setTimeout(giveUp, PATIENCE_MS);
        onArrival = () => {
          timer.refresh();
          if (arrivals.length < count) return;
          clearTimeout(timer);
          resolve(arrivals[count - 1].at);
        };
        onArrival();
      });
    },
    /** Milliseconds from the start of `send` until `count` more have arrived. */
    async time(count: number, send: () => Promise<unknown>): Promise<number> {
      const total = arrivals.length + count;
      const began = performance.now();
      await send();
      return (await receiver.reached(total)) - began;
    },
  };
  scope.defer(() => server.close().closeAllConnections());
  return receiver;
}

/** Reads our default body, the floor's bare job, or Alertmanager's. */
function readArrivals(body: string): Arrival[] {
  const { alerts, eventId, state, message } = JSON.parse(body);
  const at = performance.now();
  if (!alerts) return [{ event: eventId, state: state ?? message.state, at }];
  return alerts.map(({ labels, status }) => ({
    event: labels.event,
    state: status === 'firing' ? 'ALERT' : 'OK',
    at,
  }));
}
