import { once } from 'node:events';
import { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import dynalite from 'dynalite';
import { buildApp } from 'fauxqs';

const HOST = '127.0.0.1';

export interface Emulators {
  /** SQS and SNS. */
  messagingEndpoint: string;
  dynamodbEndpoint: string;
  stop(): Promise<void>;
}

export async function startEmulators(): Promise<Emulators> {
  const messaging = buildApp({ logger: false });
  const dynamodb = dynalite({ createTableMs: 0 });
  // An idle socket that is closed just as it is used again would cost a retry.
  dynamodb.keepAliveTimeout = 0;
  const [messagingEndpoint] = await Promise.all([
    messaging.listen({ host: HOST, port: 0 }),
    once(dynamodb.listen(0, HOST), 'listening'),
  ]);
  return {
    messagingEndpoint,
    dynamodbEndpoint: `http://${HOST}:${(dynamodb.address() as AddressInfo).port}`,
    async stop() {
      // Not dynalite's own close, which makes a write that is under way throw. Its data is only memory.
      const closed = new Promise((resolve) => Server.prototype.close.call(dynamodb, resolve));
      dynamodb.closeAllConnections();
      await Promise.all([closed, messaging.close()]);
    },
  };
}
