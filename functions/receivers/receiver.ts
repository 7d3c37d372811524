import type { PublishCommandInput } from '@aws-sdk/client-sns';
import type * as z from 'zod';
import type { Rate } from '../contract/api/destination.js';
import type { Outcome } from '../contract/api/failure.js';
import type { Job } from '../contract/api/job.js';
import type { Place, Reference } from '../contract/items/incident.js';
import type { Story } from '../policy/event/incident.js';
import type { Transport } from './http/transport.js';
import type { Mailer } from './smtp/mail.js';
import type { FieldTemplate } from './template/template.js';
import type { Notice } from './text/notice.js';

/** The ways out. Each call is one request, and keeps to the destination's pace. */
export interface Network {
  request: Transport;
  mail: Mailer;
  /** It rejects with the SDK's error as its cause. */
  publish(input: PublishCommandInput): Promise<unknown>;
}

export interface Sending<Destination> {
  destination: Destination;
  /** The same each time that the same thing is sent. */
  key: string;
  network: Network;
}

export interface Delivery<Destination> extends Sending<Destination> {
  job: Job;
  story: Story;
  /** What the last send of this incident to this address returned. */
  reference?: Reference;
  /** The receiver has refused the usual form, so the news is to go without decoration. */
  isPlain: boolean;
  /** Nobody is to be told: only the message of `reference` is to be edited, and `canEdit` has said that it can be. */
  isEditOnly: boolean;
  /** Several attempts have failed, so an earlier message is no longer worth waiting for. */
  isOverdue: boolean;
  /** Logs what went wrong without failing the attempt. The fields must hold no secret. */
  warn(message: string, fields: Record<string, unknown>): void;
}

/** The failure's `detail` may hold whatever the receiver said. The caller takes the secrets out. */
export interface Sent {
  outcome: Outcome;
  reference?: Reference;
}

/** `always` is a secret. `perhaps` may hold one, so it is never shown, but it may be given as plain text. */
export type Secrecy = Readonly<Record<string, 'always' | 'perhaps'>>;

/** One service: what its destinations hold, and how to send to one. */
export interface Receiver<Schema extends z.ZodObject = z.ZodObject, Secrets extends Secrecy = Secrecy> {
  schema: Schema;
  secrets: Secrets;
  /** The vendor's documented rate, if it applies to this destination. */
  rate?(destination: z.output<Schema>): Rate | undefined;
  /**
   * The fields that say where a notification goes, if that is not `url` alone. A reference belongs to their values,
   * and after an edit the resolve still goes there.
   */
  address?(destination: z.output<Schema>): unknown[] | undefined;
  /** How it keeps an incident open, if it does. */
  keeps?(destination: z.output<Schema>): Place['keeps'];
  /** Whether a reference names a message that it can edit. */
  canEdit?(reference: Reference): boolean;
  /** It may make several requests. Each but the last must be safe to repeat. */
  send(delivery: Delivery<z.output<Schema>>): Promise<Sent>;
  /** A chat has this, and a plain form. It gives nothing if one message cannot name them all, whole. */
  digest?(
    notices: readonly Notice[],
    destination: z.output<Schema>,
  ): ((sending: Sending<z.output<Schema>>) => Promise<Sent>) | undefined;
  /** What a destination must also fit when it is saved or declared. `schema` opens stored ones too, so it asks less. */
  givenSchema?: z.ZodType;
  /** They are tried when a destination is saved or declared. */
  templates?(destination: z.output<Schema>): FieldTemplate[];
  /** What it takes goes no further. */
  tellsNobody?: true;
  /** It sends with the stack's own role. */
  needsStack?: true;
}

export function defineReceiver<Schema extends z.ZodObject, const Secrets extends Secrecy>(
  receiver: Receiver<Schema, Secrets>,
): Receiver<Schema, Secrets> {
  return receiver;
}
