/** Collects what a measurement has started. */
export interface Scope {
  defer(stop: () => unknown): void;
}

/** Stops everything that `work` started, last first, however it ends. */
export async function scoped<T>(work: (scope: Scope) => Promise<T>): Promise<T> {
  const stops: (() => unknown)[] = [];
  try {
    return await work({ defer: (stop) => void stops.unshift(stop) });
  } finally {
    for (const stop of stops) await stop();
  }
}
