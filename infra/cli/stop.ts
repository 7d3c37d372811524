import { once } from 'node:events';

/** Resolves on Ctrl-C, or when the process is asked to end. */
export async function stopRequest(): Promise<void> {
  await Promise.race(['SIGINT', 'SIGTERM', 'SIGHUP'].map((signal) => once(process, signal)));
}
