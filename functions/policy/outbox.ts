import { digest } from '../contract/ids.js';
import { type OperatorEvent, operatorEventSchema } from '../contract/operator-events.js';

/** Keeps the item writable through an outage of SNS that lasts for days. */
const MAX_OUTBOX = 200;

type Topic = OperatorEvent['topic'];
type Data<T extends Topic> = Omit<Extract<OperatorEvent, { topic: T }>['data'], 'destination'>;

/** What caused an event. The same cause always gives the same event id. */
export interface Cause {
  destinationId: string;
  id: string;
  at: number;
}

export function iso(at: number): string {
  return new Date(at).toISOString();
}

export function raise<Item extends { outbox: OperatorEvent[] }, T extends Topic>(
  item: Item,
  topic: T,
  cause: Cause,
  data: Data<T>,
): Item {
  const event = operatorEventSchema.parse({
    id: digest(topic, cause.destinationId, cause.id, cause.at),
    topic,
    time: iso(cause.at),
    data: { destination: { id: cause.destinationId }, ...data },
  });
  return { ...item, outbox: [...item.outbox, event].slice(-MAX_OUTBOX) };
}
