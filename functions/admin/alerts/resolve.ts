import * as z from 'zod';
import { AlertpostError } from '../../contract/api/errors.js';
import type { Job } from '../../contract/api/job.js';
import { parse } from '../../contract/api/parse.js';
import type { Listing } from '../../contract/items/listing.js';
import { encodeResolveByHand } from '../../contract/messages/control.js';
import { eventKeyAt, sourceIdOf } from '../../contract/messages/ids.js';
import { BY_HAND, encodeCopy, nextStamp } from '../../contract/messages/message.js';
import type { OutgoingMessage } from '../../contract/messages/outgoing.js';
import type { Sender } from '../../messaging/sender.js';
import { Listings, listedIdOf } from '../../store/alert/listing.js';
import type { Table } from '../../store/dynamo/table.js';
import { readEvents } from '../../store/event/events.js';
import { pollFor } from '../../util/poll.js';

/** Longer than a crashed worker holds a message group. */
const TIMEOUT_MS = 60_000;

export interface ResolveOptions {
  /** For those who were told, and for the alert's timeline. */
  reason?: string;
}

const optionsSchema = z.strictObject({ reason: z.string().max(300).optional() });

export function describeResolve(actor: string, given: ResolveOptions): string {
  const { reason } = parse(optionsSchema, given, 'invalid_input', 'options');
  return `${BY_HAND}, by ${actor}${reason ? `: ${reason}` : ''}`;
}

/** Queues its resolve, and waits until the list has it. */
export async function resolveByHand(
  state: Table,
  queue: Sender,
  listing: Listing,
  because: string,
): Promise<void> {
  await Promise.all((await messagesFor(state, listing, because)).map((message) => queue.send(message)));
  const hasEnded = await pollFor(TIMEOUT_MS, async () => {
    const [now] = await new Listings(state).getMany([listedIdOf(listing.eventId)]);
    return now?.state !== 'firing' || now.openedAt !== listing.openedAt;
  });
  if (hasEnded) return;
  throw new AlertpostError(
    'unavailable',
    `The resolve is queued, but the delivery function did not confirm it within ${TIMEOUT_MS / 1000} s. Check the queue's depth and the function's logs`,
  );
}

async function messagesFor(state: Table, listing: Listing, because: string): Promise<OutgoingMessage[]> {
  const { eventId, alertId, group, title, severity, labels, link, since } = listing;
  const times = { startTime: since, endTime: Math.max(since, Date.now()) };
  const message = { title, body: because, state: 'OK', severity, labels, link, ...times } as const;
  const jobFor = ({ id, teamId }: Listing['to'][number]): Job => {
    const channel = { type: 'webhook', webhookId: id } as const;
    return { v: 1, eventId, alertId, teamId, group, channel, message };
  };
  const open = listing.to.filter((one) => one.severity);
  if (sourceIdOf(eventId) !== undefined) {
    // What we keep of its source's word must hear of it too, or the next firing would pass for a repeat.
    const [to, at] = [open.map(({ id }) => id), Math.max(Date.now(), listing.openedAt)];
    return open.slice(0, 1).map((one) => encodeResolveByHand({ job: jobFor(one), to, at, because }));
  }
  const records = await readEvents(
    state,
    open.map(({ id }) => eventKeyAt(id, eventId)),
  );
  return open.map((one, index) => {
    const endsIncident = records[index]?.incident.number;
    return encodeCopy(jobFor(one), one.id, { stamp: nextStamp(), endedBecause: because, endsIncident });
  });
}
