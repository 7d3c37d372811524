import { randomUUID } from 'node:crypto';
import type { Context } from 'aws-lambda';

/** As much of Lambda's context as the handlers read. */
export function lambdaContext(timeoutSeconds: number): Context {
  const deadline = Date.now() + timeoutSeconds * 1000;
  const context: Partial<Context> = {
    awsRequestId: randomUUID(),
    getRemainingTimeInMillis: () => Math.max(0, deadline - Date.now()),
  };
  return context as Context;
}
