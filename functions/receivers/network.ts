import type { Network } from './receiver.js';

/** Ends an attempt between two of its requests. Unless the receiver can do without the rest, it is made again. */
class Postponed extends Error {}

/** For one attempt: each HTTP request after the first waits for `mayFollow`, which keeps the pace and the time. */
export function paced(network: Network, mayFollow: () => Promise<boolean>): Network {
  let isFirst = true;
  return {
    ...network,
    async request(request) {
      if (!isFirst && !(await mayFollow())) throw new Postponed();
      isFirst = false;
      return network.request(request);
    },
  };
}

export function unlessPostponed<T>(attempting: Promise<T>): Promise<T | undefined> {
  return attempting.catch((error: unknown) =>
    error instanceof Postponed ? undefined : Promise.reject(error),
  );
}
