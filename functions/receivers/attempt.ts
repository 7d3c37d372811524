import type { DestinationRecord } from '../contract/api/destination.js';
import type { Outcome } from '../contract/api/failure.js';
import { findReceiver, isChat, type ParsedDestination } from './destination.js';
import type { Delivery, Network, Receiver, Sending, Sent } from './receiver.js';
import { maskReason } from './redact.js';
import type { Notice } from './text/notice.js';

/** So that one bad header cannot silence a destination for a year. */
const MAX_RETRY_AFTER_SECONDS = 12 * 3600;
const PAYLOAD_STATUSES = new Set([400, 413, 422]);

export interface Target {
  destination: ParsedDestination;
  retiring?: DestinationRecord['retiring'];
}

export interface Attempt
  extends Pick<Delivery<unknown>, 'job' | 'story' | 'key' | 'network' | 'reference' | 'warn'> {
  isPlain?: boolean;
  isEditOnly?: boolean;
  isOverdue?: boolean;
}

/** Whether the receiver refused this very message, and its service has a plainer form to offer. */
export function mayTryPlain({ destination }: Target, outcome: Outcome): boolean {
  return (
    outcome.kind === 'rejected' && PAYLOAD_STATUSES.has(outcome.failure.status ?? 0) && isChat(destination)
  );
}

/** One attempt at a notification. Its outcome holds no secret. */
export async function attempt(target: Target, given: Attempt): Promise<Sent> {
  const { job, story, key, network, reference, warn } = given;
  const { isPlain = false, isEditOnly = false, isOverdue = false } = given;
  const destination = withRetiringSecret(target);
  const receiver = findReceiver(destination) as Receiver;
  if (isEditOnly && !(reference && receiver.canEdit?.(reference)))
    return { outcome: { kind: 'delivered', status: 204 }, reference };
  // On Node 20, a spread that adds fields is slow, and so is each later read of them.
  const delivery = { destination, job, story, key, network, reference, warn, isPlain, isEditOnly, isOverdue };
  return masked(delivery, () => receiver.send(delivery));
}

/** How to send one message that names all of these, or nothing if they do not fit whole. */
export function digestOf(
  { destination }: Target,
  notices: readonly Notice[],
): ((key: string, network: Network) => Promise<Outcome>) | undefined {
  const send = findReceiver(destination)?.digest?.(notices, destination);
  return send && (async (key, network) => (await masked({ destination, key, network }, send)).outcome);
}

async function masked(
  sending: Sending<ParsedDestination>,
  send: (sending: Sending<ParsedDestination>) => Promise<Sent>,
): Promise<Sent> {
  const { outcome, reference } = await send(sending);
  if (outcome.kind === 'delivered') return { outcome, reference };
  const { kind, failure, retryAfterSeconds } = outcome;
  return {
    outcome: {
      kind,
      failure: { ...failure, detail: maskReason(failure.detail, sending.destination) },
      retryAfterSeconds: retryAfterSeconds && Math.min(retryAfterSeconds, MAX_RETRY_AFTER_SECONDS),
    },
  };
}

/** For a day after a rotation, the old signing secret signs too. */
function withRetiringSecret({ destination, retiring }: Target): ParsedDestination {
  return retiring &&
    Date.now() < retiring.until &&
    'signingSecret' in destination &&
    destination.signingSecret
    ? { ...destination, signingSecret: `${destination.signingSecret} ${retiring.secret}` }
    : destination;
}
