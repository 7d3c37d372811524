import * as z from 'zod';
import { AlertpostError } from './errors.js';
import { parse } from './parse.js';
import { fit, jsonBytes } from './text.js';

/** Leaves room for a parked job, and what we know about it, in DynamoDB's 400 KB. */
const MAX_JOB_BYTES = 300 * 1024;
const MAX_TIME = 8.64e15;

export const STATES = ['ALERT', 'OK', 'INSUFFICIENT_DATA'] as const;
/** The most severe first. */
export const SEVERITIES = ['critical', 'error', 'warning', 'info'] as const;

export type State = (typeof STATES)[number];
export type Severity = (typeof SEVERITIES)[number];

/** A rendered notification, as an evaluator hands it over. Fields that are not listed are dropped. */
export interface NotificationJob {
  v?: 1;
  /** Names the alert, channel and group: the same for the firing, every repeat and the resolve. */
  eventId: string;
  /** Without it the job is a preview, and leaves no failure feedback. */
  alertId?: string;
  teamId?: string;
  group?: string;
  channel: { type: 'webhook'; webhookId: string };
  message: {
    title: string;
    body?: string;
    /** `RESOLVED` means `OK`. `INSUFFICIENT_DATA` is a test message. */
    state: State | 'RESOLVED';
    /** Epoch milliseconds, a `Date`, or ISO 8601 with an offset. */
    startTime: number | Date | string;
    endTime: number | Date | string;
    link?: string;
    /** Another name for `link`. */
    hdxLink?: string;
    /** @default 'critical' */
    severity?: Severity;
    labels?: Record<string, string>;
  };
}

const isoTime = z.iso.datetime({ offset: true });

/** Takes RFC 3339's other spellings too: a space for the T, lower case, no seconds, a short offset. */
function parseTime(text: string): number {
  const iso = text
    .trim()
    .toUpperCase()
    .replace(/^(\S{10})[T ](\d\d:\d\d)(:[\d.]+)? ?/, (_, day, time, rest) => `${day}T${time}${rest ?? ':00'}`)
    .replace(/(T.*[+-]\d\d):?(\d\d)?$/, (_, head, minutes) => `${head}:${minutes ?? '00'}`)
    .replace(/UTC$/, 'Z');
  if (/^\d{12,}$/.test(iso)) return Number(iso);
  return isoTime.safeParse(iso).success ? Date.parse(iso) : Number.NaN;
}

const timeError = 'expected epoch milliseconds, a Date, or ISO 8601 with an offset (2026-12-25T09:30:00Z)';
export const timeSchema = z.preprocess(
  (value) => {
    if (typeof value === 'string') return parseTime(value);
    // Not instanceof: under Jest a Date can come from another realm.
    return Object.prototype.toString.call(value) === '[object Date]' ? Number(value) : value;
  },
  z.number(timeError).min(0, timeError).max(MAX_TIME, timeError),
);

const state = z.preprocess(
  (value) =>
    typeof value === 'string'
      ? value
          .trim()
          .toUpperCase()
          .replace(/^RESOLVED$/, 'OK')
      : value,
  z.enum(STATES, 'expected ALERT, OK, RESOLVED or INSUFFICIENT_DATA'),
);

/** An enum that is read in any letter case. */
export function caseless<T>(schema: z.ZodType<T>): z.ZodType<T> {
  return z.preprocess((value) => (typeof value === 'string' ? value.trim().toLowerCase() : value), schema);
}

function optional<T>(schema: z.ZodType<T>): z.ZodOptional<z.ZodType<T | undefined>> {
  return schema
    .nullable()
    .transform((value) => value ?? undefined)
    .optional();
}

const id = z.string().min(1, 'must not be empty');
const label = z.union([z.string(), z.number(), z.boolean()], 'expected a string').transform(String);

export const jobSchema = z.object({
  v: z.literal(1, 'unknown version; this release reads version 1').default(1),
  eventId: id,
  alertId: optional(id),
  teamId: optional(id),
  group: optional(z.string()),
  channel: z.object({ type: caseless(z.literal('webhook')), webhookId: id.max(256) }),
  message: z
    .object({
      title: z.string(),
      body: optional(z.string()),
      state,
      startTime: timeSchema,
      endTime: timeSchema,
      link: optional(z.string()),
      hdxLink: optional(z.string()),
      severity: optional(caseless(z.enum(SEVERITIES))),
      labels: optional(z.record(z.string(), label)),
    })
    .transform(({ hdxLink, ...message }) => ({
      ...message,
      body: message.body ?? '',
      link: message.link || hdxLink || undefined,
      severity: message.severity ?? 'critical',
    })),
});

/** A job after validation, with one spelling for everything. */
export type Job = z.output<typeof jobSchema>;

/** Validates a job. One that is too large loses the end of its body, because a short page beats none. */
export function parseJob(input: unknown): Job {
  const job = parse(jobSchema, input, 'invalid_job', 'job');
  if (jsonBytes(job) <= MAX_JOB_BYTES) return job;
  const marker = '… [shortened]';
  const rest = jsonBytes({ ...job, message: { ...job.message, body: '' } });
  if (rest + jsonBytes(marker) > MAX_JOB_BYTES) {
    throw new AlertpostError(
      'invalid_job',
      `Invalid job: too large. Without message.body it is ${rest} bytes of JSON, and the limit is ${MAX_JOB_BYTES}. Shorten message.title, message.labels or the ids`,
    );
  }
  const body = fit(job.message.body, MAX_JOB_BYTES - rest, { measure: jsonBytes, marker });
  return { ...job, message: { ...job.message, body } };
}
