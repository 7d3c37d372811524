import { bundle, startChild } from '../processes.js';
import { allowedHosts, destinationsAt, type Start } from './system.js';

/** In a process apart from the receiver, as every other system is. */
export function startDirect(kind: 'inline' | 'in-process' | 'node:http'): Start {
  return async (scope, receiver, settings) => {
    const OPTIONS = JSON.stringify({ ...settings, allowedHosts, destinations: destinationsAt(receiver) });
    const child = await startChild(scope, await bundle('test/bench/children/direct.ts'), { OPTIONS });
    return { send: (notes) => child.call(kind, notes) };
  };
}
