import type * as z from 'zod';
import type { Rate } from '../contract/destination.js';
import type { Outcome } from '../contract/failure.js';
import type { Job } from '../contract/job.js';

export interface Rendered {
  body: string;
  headers?: Record<string, string>;
  query?: Record<string, string>;
}

export interface Answer {
  status: number;
  retryAfter?: string;
  /** Its start, at least. */
  body: string;
}

/** One kind of receiver: what its destinations hold, how to write to it, and how to read its answer. */
export interface Service<Schema extends z.ZodType = z.ZodType> {
  schema: Schema;
  render(job: Job, destination: z.output<Schema>, notificationId: string): Rendered | Promise<Rendered>;
  /** The vendor's documented rate, and the hosts on which it applies. */
  rate?: Rate & { hosts: RegExp };
  /** One message that names all of these, or nothing if they do not fit whole. */
  renderDigest?(this: void, jobs: readonly Job[]): Rendered | undefined;
  /** The news without decoration, for when the receiver has refused the usual form. */
  renderPlain?(job: Job): Rendered;
  /** Where an answer means more than its status says. */
  interpret?(answer: Answer, usual: Outcome): Outcome;
}

export function defineService<Schema extends z.ZodType>(service: Service<Schema>): Service<Schema> {
  return service;
}
