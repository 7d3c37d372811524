import type { NotificationJob } from '../../functions/index.js';

/** One notification, in terms that every system can be given. */
export interface Note {
  event: string;
  state: 'ALERT' | 'OK';
  to: string;
  time: number;
  severity?: 'critical' | 'warning';
}

export const DESTINATIONS = Array.from({ length: 10 }, (_, index) => `d${index}`);
export const TEXT = {
  title: 'CPU high on web-1',
  body: 'CPU has been above 95% for 5 minutes, and is at 97%',
};

let runs = 0;

/** For each of `count` new events, `each` notifications that fire and resolve in turn. One wave a tick. */
export function waves(count: number, each: number, destinations = DESTINATIONS): Note[][] {
  const run = runs++;
  const now = Date.now();
  return Array.from({ length: each }, (_, tick) =>
    Array.from({ length: count }, (_, index) => ({
      // As long as a hash, which is what evaluators use.
      event: `${run}-${index}-`.padEnd(40, 'e'),
      state: tick % 2 === 0 ? 'ALERT' : 'OK',
      to: destinations[index % destinations.length],
      time: now + tick,
    })),
  );
}

/** The same, but each event only fires, so that all waves after the first are repeats. */
export function repeats(count: number, each: number, destinations = DESTINATIONS): Note[][] {
  return waves(count, each, destinations).map((wave) => wave.map((note) => ({ ...note, state: 'ALERT' })));
}

export function toJob({ event, state, to, time, severity }: Note): NotificationJob {
  return {
    eventId: event,
    alertId: event,
    channel: { type: 'webhook', webhookId: to },
    message: { state, severity, startTime: time, endTime: time + 60_000, ...TEXT },
  };
}

export function chunks<T>(items: readonly T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) =>
    items.slice(at * size, (at + 1) * size),
  );
}
