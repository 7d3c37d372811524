import { type EmbeddedStack, type LocalOptions, startStack } from './stack.js';

export type { EmbeddedStack, LocalOptions };

/**
 * Runs the deployed handlers in this process, over emulators of SQS, SNS and DynamoDB on loopback.
 *
 * @example
 * const local = await startLocal({ retryDelaysSeconds: [1] });
 * await local.admin.putDestination({ id: 'ops', service: 'generic', url });
 * await local.dispatcher.dispatch(job);
 * await local.stop();
 */
export async function startLocal(options: LocalOptions = {}): Promise<EmbeddedStack> {
  return (await startStack(options)).stack;
}
