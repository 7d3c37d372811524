import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { asciiJson } from '../../util/text.js';
import { jobSchema } from '../api/job.js';
import { type AlertUpdate, alertUpdateSchema } from './alert-update.js';
import { hashOf, membersGroupIdOf } from './ids.js';
import {
  type LeaseCheck,
  type LeaseUpdate,
  leaseCheckSchema,
  leaseUpdateSchema,
  type SweepPart,
  type SweepRequest,
  sweepPartSchema,
  sweepRequestSchema,
} from './lease.js';
import { type ListUpdate, listUpdateSchema } from './list-update.js';
import { type MemberChange, memberChangeSchema, type SenderList, senderListSchema } from './member.js';
import type { OutgoingMessage } from './outgoing.js';

/**
 * `send` and `probe` allow an attempt. `review` only brings the event up to date. `discard` is an operator's. With
 * `told`, the resolve for a former address reports its end.
 */
export const PURPOSES = ['send', 'probe', 'review', 'discard', 'told'] as const;

const turnSchema = z.object({
  purpose: z.enum(PURPOSES),
  destinationId: z.string(),
  eventKey: z.string(),
  /** The key of the lane entry that it was issued for. */
  ticket: z.string().optional(),
  /** The last attempt that the lane entry knew of. After a later one, the turn allows none. */
  triedAt: z.number().optional(),
  /** The last position to drop. */
  through: z.number().optional(),
  /** For `told`: the resolve that has ended. */
  closes: z.object({ address: z.string(), position: z.number(), keyVersion: z.number() }).optional(),
});

/** Asks the worker that holds an event's message group to act on its pending list. */
export type Turn = z.output<typeof turnSchema>;

const digestOrderSchema = z.object({
  /** Also its `Idempotency-Key`. */
  id: z.string(),
  destinationId: z.string(),
  /** That of its most urgent candidate. */
  rank: z.number(),
  candidates: z.array(
    z.object({
      eventKey: z.string(),
      groupId: z.string(),
      ticket: z.string(),
      triedAt: z.number().optional(),
    }),
  ),
});

/** Asks a worker to send one message for as many of these events as fit. */
export type DigestOrder = z.output<typeof digestOrderSchema>;

const doubtSchema = z.object({ update: alertUpdateSchema, until: z.number().optional() });

/** A doubtful firing. It has `until` while it waits. */
export type Doubt = z.output<typeof doubtSchema>;

const resolveByHandSchema = z.object({
  /** An `OK` for the alert's event. */
  job: jobSchema,
  /** The destinations that it is known to fire at. */
  to: z.array(z.string()),
  /** When the operator asked. An incident that opened later stays open. */
  at: z.number(),
  /** A sentence for the alert's timeline. */
  because: z.string(),
});

/** An operator's end to a source's alert. */
export type ResolveByHand = z.output<typeof resolveByHandSchema>;

const heartbeatSchema = z.object({
  sourceId: z.string(),
  /** Otherwise it only asks for a check of how long the source has been silent. */
  isBeat: z.boolean(),
  /** On a check that a timer asks for: the time that it was set for. */
  timer: z.number().optional(),
});

/** A message about a heartbeat. */
export type HeartbeatMessage = z.output<typeof heartbeatSchema>;

/** More than the 16 at which Lambda stops a loop of invocations, unless that is allowed. */
export const SELF_TEST_HOPS = 20;

/** `id` names the item that gets the result. */
export const selfTestSchema = z.discriminatedUnion('of', [
  z.object({ id: z.string(), of: z.literal('secrets'), destinationId: z.string() }),
  z.object({ id: z.string(), of: z.literal('topic') }),
  /** It goes from `deliver` to `schedule` and back, `hops` more times. */
  z.object({ id: z.string(), of: z.literal('chain'), hops: z.int().min(0).max(SELF_TEST_HOPS) }),
]);

/** Asks `deliver` to try something with its own role and network, for the doctor. */
export type SelfTest = z.output<typeof selfTestSchema>;

/**
 * The messages on the FIFO queue that are no notification. On the wire, an alert update is a `sighting`, a heartbeat's
 * beat or check a `pulse`, and a self-test an `exam`.
 */
export const controlSchema = z.discriminatedUnion('kind', [
  z.object({ v: z.literal(1), kind: z.literal('turn'), turn: turnSchema }),
  z.object({ v: z.literal(1), kind: z.literal('wake'), destinationId: z.string().optional() }),
  z.object({ v: z.literal(1), kind: z.literal('listUpdate'), update: listUpdateSchema }),
  z.object({ v: z.literal(1), kind: z.literal('member'), change: memberChangeSchema }),
  z.object({ v: z.literal(1), kind: z.literal('senderList'), list: senderListSchema }),
  z.object({ v: z.literal(1), kind: z.literal('digest'), order: digestOrderSchema }),
  z.object({ v: z.literal(1), kind: z.literal('sighting'), sighting: alertUpdateSchema }),
  z.object({ v: z.literal(1), kind: z.literal('doubt'), doubt: doubtSchema }),
  z.object({ v: z.literal(1), kind: z.literal('resolve'), resolve: resolveByHandSchema }),
  z.object({ v: z.literal(1), kind: z.literal('lease'), update: leaseUpdateSchema }),
  z.object({ v: z.literal(1), kind: z.literal('leaseCheck'), check: leaseCheckSchema }),
  z.object({ v: z.literal(1), kind: z.literal('sweep'), request: sweepRequestSchema }),
  z.object({ v: z.literal(1), kind: z.literal('sweepPart'), part: sweepPartSchema }),
  z.object({ v: z.literal(1), kind: z.literal('pulse'), pulse: heartbeatSchema }),
  z.object({ v: z.literal(1), kind: z.literal('missed'), sourceId: z.string() }),
  z.object({ v: z.literal(1), kind: z.literal('exam'), exam: selfTestSchema }),
]);

export type Control = z.output<typeof controlSchema>;

function encode(message: Control, groupId: string): OutgoingMessage {
  return { body: asciiJson(message), groupId, deduplicationId: `${message.kind}-${randomUUID()}` };
}

export function encodeTurn(turn: Turn, groupId: string): OutgoingMessage {
  return encode({ v: 1, kind: 'turn', turn }, groupId);
}

export function encodeDigestOrder(order: Omit<DigestOrder, 'id'>): OutgoingMessage {
  const id = hashOf(randomUUID());
  return encode({ v: 1, kind: 'digest', order: { id, ...order } }, `digest-${id}`);
}

/** For one that the list of alerts could not take at once. */
export function encodeListUpdate(update: ListUpdate): OutgoingMessage {
  return encode({ v: 1, kind: 'listUpdate', update }, `list-${hashOf(update.job.eventId)}`);
}

export function encodeMemberChange(change: MemberChange): OutgoingMessage {
  return encode({ v: 1, kind: 'member', change }, membersGroupIdOf(change.groupKey));
}

export function encodeSenderList(list: SenderList): OutgoingMessage {
  return encode({ v: 1, kind: 'senderList', list }, `senderList-${list.key}`);
}

/** Has `deliver` wake a destination's scheduler, or that of each that holds anything, for callers that do not know the timer queue. */
export function encodeWakeRequest(destinationId?: string): OutgoingMessage {
  return encode({ v: 1, kind: 'wake', destinationId }, `wake-${hashOf(destinationId ?? '')}`);
}

const messageGroupOf = (eventId: string): string => `sighting-${hashOf(eventId)}`;

export function encodeAlertUpdate(update: AlertUpdate): OutgoingMessage {
  return encode({ v: 1, kind: 'sighting', sighting: update }, messageGroupOf(update.job.eventId));
}

export function encodeResolveByHand(resolve: ResolveByHand): OutgoingMessage {
  return encode({ v: 1, kind: 'resolve', resolve }, messageGroupOf(resolve.job.eventId));
}

export function encodeLeaseUpdate(update: LeaseUpdate): OutgoingMessage {
  return encode({ v: 1, kind: 'lease', update }, messageGroupOf(update.job.eventId));
}

export function encodeLeaseCheck(check: LeaseCheck): OutgoingMessage {
  return encode({ v: 1, kind: 'leaseCheck', check }, messageGroupOf(check.eventId));
}

export function encodeSweepRequest(request: SweepRequest): OutgoingMessage {
  return encode({ v: 1, kind: 'sweep', request }, `sweep-${hashOf(request.sourceId)}`);
}

export function encodeSweepPart(part: SweepPart): OutgoingMessage {
  return encode({ v: 1, kind: 'sweepPart', part }, `sweep-${hashOf(part.sourceId, part.partition)}`);
}

/** It waits in a message group of its own, so that a resolve can pass it. */
export function encodeDoubt(doubt: Doubt): OutgoingMessage {
  const groupId =
    doubt.until === undefined ? messageGroupOf(doubt.update.job.eventId) : `doubt-${randomUUID()}`;
  return encode({ v: 1, kind: 'doubt', doubt }, groupId);
}

/** Says that a source's request, which may have been a beat, could not be authenticated through our own fault. */
export function encodeMissed(sourceId: string): OutgoingMessage {
  return encode({ v: 1, kind: 'missed', sourceId }, `pulse-${hashOf(sourceId)}`);
}

export function encodeHeartbeat(heartbeat: HeartbeatMessage): OutgoingMessage {
  return encode({ v: 1, kind: 'pulse', pulse: heartbeat }, `pulse-${hashOf(heartbeat.sourceId)}`);
}

export function encodeSelfTest(test: SelfTest): OutgoingMessage {
  return encode({ v: 1, kind: 'exam', exam: test }, `exam-${test.id}`);
}
