import * as z from 'zod';
import { asciiJson } from '../../util/text.js';
import { AlertpostError } from '../api/errors.js';
import { givenJobSchema, type Job, jobSchema } from '../api/job.js';
import { parse } from '../api/parse.js';
import { referenceSchema, shownSchema } from '../items/incident.js';
import { type Control, controlSchema } from './control.js';
import { deduplicationIdOf, eventOf, notificationIdOf } from './ids.js';
import { senderGroupSchema } from './member.js';
import type { OutgoingMessage } from './outgoing.js';

export const closesSchema = z.object({
  /** The event that owes it, and that event's message group. */
  eventKey: z.string(),
  groupId: z.string(),
  address: z.string(),
  reference: referenceSchema.optional(),
  incident: z.number(),
  /** The resolve's position in that event. */
  position: z.number(),
  /** How often its idempotency key had changed at this address. Each version is an event of its own. */
  keyVersion: z.number(),
  isFormer: z.boolean(),
  /** People there have been told, and only an earlier message is to be edited. */
  isEdit: z.boolean(),
});

/** What alertpost adds to a job on the queue. */
export const envelopeSchema = z.object({
  /** When `dispatch` was called, in epoch microseconds. It places a redriven message that left no record. */
  stamp: z.number(),
  /** The span that dispatched the job. */
  trace: z.object({ traceId: z.string(), spanId: z.string(), traceFlags: z.number() }).optional(),
  /** On a fallback's copy: the destination that it stands in for. */
  copyOf: z.string().optional(),
  /** On a route's copy: that route. */
  routedBy: z.string().optional(),
  /** Names its incident at the source or destination that passed it on. A firing with another than the last begins anew. */
  incident: z.number().optional(),
  /** On a copy: its place in the order of the event that passed it on. */
  position: z.number().optional(),
  /** On a fallback's copy of a route's copy: that route's way, and its place there. */
  origin: z.object({ way: z.string(), position: z.number() }).optional(),
  /** On a resolve for one former address or one earlier message. */
  closes: closesSchema.optional(),
  shown: shownSchema.optional(),
  senderGroup: senderGroupSchema.optional(),
  /** On an alert group's job: the time of its latest ping, whether it is only an edit, and whether its rule sends resolves. */
  pingedAt: z.number().optional(),
  isEdit: z.boolean().optional(),
  sendResolved: z.boolean().optional(),
  /** On a resolve that is not its sender's own: who or what ended the alert, for its timeline. */
  endedBecause: z.string().optional(),
  /** On an operator's resolve of an evaluator's alert: the number of the incident that was open when they asked. */
  endsIncident: z.number().optional(),
  /** On one that was passed to its event's message group: whether it had been redriven. */
  forwarded: z.enum(['yes', 'no', 'perhaps']).optional(),
  /** On a parked notification that is sent again. */
  replay: z
    .object({
      mode: z.enum(['newest', 'all', 'probe']),
      position: z.number(),
      attempts: z.number(),
      eventKey: z.string().optional(),
    })
    .optional(),
  /** On a job that its dispatcher had just sent already. It is only recorded. */
  duplicate: z.literal(true).optional(),
  /** On a message from `testDestination`. */
  test: z.literal(true).optional(),
});

export type Envelope = z.output<typeof envelopeSchema>;

/** Starts the `endedBecause` of an operator's resolve. */
export const BY_HAND = 'Resolved by hand';

/** Starts the deduplication id of what `redrive` sends. */
export const REDRIVE_PREFIX = 'redrive-';

/** And of what is passed to its event's message group. */
export const FORWARD_PREFIX = 'forward-';

const messageSchema = jobSchema.extend({ delivery: envelopeSchema });

export function encodeMessage(job: Job, delivery: Envelope, deduplicationId: string): OutgoingMessage {
  return { body: asciiJson({ ...job, delivery }), groupId: eventOf(job, delivery).groupId, deduplicationId };
}

/** The same job for another destination. Sent twice, it is still one notification. */
export function encodeCopy(job: Job, webhookId: string, envelope: Envelope): OutgoingMessage {
  const copy = { ...job, channel: { ...job.channel, webhookId } };
  return encodeMessage(copy, envelope, deduplicationIdOf(notificationIdOf(copy), envelope));
}

/** What the FIFO queue carries. A bare job has no envelope. */
export type Message = { kind: 'job'; job: Job; envelope: Envelope | undefined } | Control;

export function decodeMessage(body: string): Message {
  let json: unknown;
  try {
    json = JSON.parse(body);
  } catch {
    // The parser's own message quotes the body.
    throw new AlertpostError('unreadable', 'Invalid message: not JSON');
  }
  const has = (field: string): boolean => typeof json === 'object' && json !== null && field in json;
  if (has('kind') && !has('eventId')) return parse(controlSchema, json, 'unreadable', 'message');
  if (!has('delivery'))
    return { kind: 'job', job: parse(givenJobSchema, json, 'unreadable', 'message'), envelope: undefined };
  const { delivery, ...job } = parse(messageSchema, json, 'unreadable', 'message');
  return { kind: 'job', job, envelope: delivery };
}

let lastStamp = 0;

/** The time in microseconds, and never the same twice in a process. */
export function nextStamp(): number {
  const now = Date.now() * 1000;
  // Follows a clock that was set back, rather than staying ahead of it.
  lastStamp = now > lastStamp || lastStamp - now > 1_000_000 ? now : lastStamp + 1;
  return lastStamp;
}

/** One job on its way: a message as a worker received it. */
export interface Notification {
  id: string;
  job: Job;
  envelope: Envelope;
  messageId: string;
  sequence: string;
  receiveCount: number;
  /** When it was dispatched, replayed or redriven, by SQS's clock. */
  sentAt: number;
  /** Whether it has been in the dead-letter queue, so that its place in the queue says nothing. */
  redriven: 'yes' | 'no' | 'perhaps';
}
