import type { DestinationRecord } from '../../functions/contract/api/destination.js';
import type { DeliverConfig } from '../../functions/deliver/worker.js';
import { createTransport } from '../../functions/receivers/http/transport.js';
import { sns } from '../../functions/receivers/services/sns.js';

// What goes to either of these is printed, and never reaches a network.
const URL_PREFIX = 'http://printed.invalid/';
const TOPIC_PREFIX = 'arn:aws:sns:printed:000000000000:';

export type PrintMessage = (destinationId: string, text: string) => void;

/**
 * What stands in for a destination that cannot send, with the same options. A program's keeps its body.
 * Any other becomes a topic, whose messages are plain text for people.
 */
export function printing({ definition }: DestinationRecord): DestinationRecord {
  const name = Buffer.from(definition.id).toString('base64url');
  const { clientCertificate: _, ...webhook } = definition;
  if (definition.service === 'generic')
    return { definition: { ...webhook, url: URL_PREFIX + name }, references: [] };
  const shared = Object.fromEntries(
    Object.entries(definition).filter(([field]) => field in sns.schema.shape),
  );
  return {
    definition: { ...shared, id: definition.id, service: 'sns', topicArn: TOPIC_PREFIX + name },
    references: [],
  };
}

/** The ways out, with those of `printing` turned to `print`. */
export function withPrinting(config: DeliverConfig, print: PrintMessage): DeliverConfig {
  const transport = createTransport(config.settings);
  const idIn = (address: string, prefix: string): string =>
    Buffer.from(address.slice(prefix.length), 'base64url').toString();
  return {
    ...config,
    async transport(request) {
      if (!request.url.href.startsWith(URL_PREFIX)) return transport(request);
      print(idIn(request.url.href, URL_PREFIX), request.body);
      return { status: 200, body: '' };
    },
    async publishPage(input) {
      const { TopicArn = '', Message = '' } = input;
      if (!TopicArn.startsWith(TOPIC_PREFIX)) return config.publishPage(input);
      return print(idIn(TopicArn, TOPIC_PREFIX), JSON.parse(Message).default);
    },
  };
}
