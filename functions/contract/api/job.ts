import * as z from 'zod';
import { fit, jsonBytes } from '../../util/text.js';
import { AlertpostError } from './errors.js';
import { populatedChannelSchema, templateFields, textsIfValid } from './hyperdx.js';
import { parse } from './parse.js';
import { SEVERITIES, type Severity, severityIn, severityOf } from './severity.js';
import { endTimeSchema, millisecondsSchema, timeSchema } from './time.js';

/** Leaves room for a parked job, and what we know about it, in DynamoDB's 400 KB. */
export const MAX_JOB_BYTES = 300 * 1024;
/** More than a job of that size has room for. */
export const MAX_LABELS = 40_000;
const LARGE_FIELD_BYTES = 4096;

export const STATES = ['ALERT', 'OK', 'INSUFFICIENT_DATA'] as const;

export type State = (typeof STATES)[number];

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
    /** @default - the label `severity`, or else `critical` */
    severity?: Severity;
    labels?: Record<string, string>;
    /** For templates, and for a webhook in Alertmanager's format. No usual message shows them. */
    annotations?: Record<string, string>;
  };
}

/** All that `dispatch` takes: a `NotificationJob`, its looser spellings, or a job from HyperDX's main branch. */
export type JobInput = Omit<NotificationJob, 'channel' | 'message'> & {
  message: Omit<NotificationJob['message'], 'severity' | 'labels'> & {
    /** Other names, such as `warn` and `P1`, are mapped. An unknown one is `critical`. */
    severity?: string;
    /** One without a value is left out. */
    labels?: Record<string, string | number | boolean | null | undefined>;
  } & z.output<z.ZodObject<typeof templateFields>>;
} & (Pick<NotificationJob, 'channel'> | { populatedChannel: { type: string; channel?: { _id: unknown } } });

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
const LABEL_TYPES = ['string', 'number', 'boolean'];

/** It stops at the first wrong one. A schema for each would take seconds over a flood of them. */
function readLabels(given: unknown, context: z.RefinementCtx): Record<string, string> {
  const refuse = (message: string, ...path: string[]): never => {
    context.addIssue({ code: 'custom', message, path });
    return z.NEVER;
  };
  if (!z.util.isPlainObject(given)) return refuse('expected an object');
  const names = Object.keys(given);
  if (names.length > MAX_LABELS) return refuse(`expected at most ${MAX_LABELS} values`);
  const read: Record<string, string> = {};
  for (const name of names) {
    const value = given[name] ?? undefined;
    if (LABEL_TYPES.includes(typeof value)) read[name] = String(value);
    else if (value !== undefined) return refuse('expected a string', name);
  }
  return read;
}

const labels = z
  .unknown()
  .meta({
    type: 'object',
    additionalProperties: { type: [...LABEL_TYPES, 'null'] },
    maxProperties: MAX_LABELS,
  })
  .transform(readLabels);

const severity = z
  .unknown()
  .describe(`${SEVERITIES.join(', ')}, or another name for one`)
  .optional();

const channel = z.object({ type: caseless(z.literal('webhook')), webhookId: id.max(256) });

const fields = {
  v: z.literal(1, 'unknown version; this release reads version 1').default(1),
  eventId: id,
  alertId: optional(id),
  teamId: optional(id),
  group: optional(z.string()),
  channel,
};

const messageFields = {
  title: z.string(),
  body: z
    .string()
    .nullish()
    .transform((body) => body ?? ''),
  state,
  startTime: millisecondsSchema,
  endTime: millisecondsSchema,
  link: optional(z.string()),
  severity: severity.transform(severityOf),
  labels: optional(labels),
  annotations: textsIfValid,
  ...templateFields,
};

/** One alert of an alert group, with its latest message. */
export const memberSchema = z.object({
  eventId: fields.eventId,
  alertId: fields.alertId,
  group: fields.group,
  message: z.object(messageFields),
  /** It has joined since the ping before this message's. */
  isNew: z.literal(true).optional(),
});

export type Member = z.output<typeof memberSchema>;

const alertGroupSchema = z.object({
  /** The labels that it is grouped by. */
  groupLabels: z.record(z.string(), z.string()),
  /** How many of its members fire, how many have resolved lately, and how many have joined since the ping before. */
  firing: z.number(),
  resolved: z.number(),
  joined: z.number(),
  /** At least one. The firing ones, the most severe and then the newest first, and then the latest that have resolved. */
  members: z.array(memberSchema),
});

/** An alert group, as one of its messages tells it. */
export type AlertGroup = z.output<typeof alertGroupSchema>;

/** A job as it is queued and stored. Its times are taken as they are, since its id rests on them. */
export const jobSchema = z.object({
  ...fields,
  message: z.object(messageFields),
  /** On an alert group's own job. Its message has the labels that all members share. */
  alertGroup: alertGroupSchema.optional(),
});

/** A job after validation, with one spelling for everything. */
export type Job = z.output<typeof jobSchema>;

/** A job as it is handed over. */
export const givenJobSchema: z.ZodType<Job> = z
  .object({
    ...fields,
    channel: channel.optional(),
    populatedChannel: populatedChannelSchema,
    message: z
      .object({
        ...messageFields,
        startTime: timeSchema,
        endTime: endTimeSchema,
        severity,
        hdxLink: optional(z.string()),
      })
      .transform(({ hdxLink, ...message }) => ({
        ...message,
        endTime: message.endTime ?? message.startTime,
        severity: severityOf(message.severity || severityIn(message.labels)),
        link: message.link || hdxLink || undefined,
      })),
  })
  .transform(({ populatedChannel, ...job }, context): Job => {
    const webhook = populatedChannel?.channel;
    const named = job.channel ?? (webhook && { type: 'webhook' as const, webhookId: webhook._id });
    if (named)
      return { ...job, channel: named, ...(webhook?.team && { teamId: job.teamId ?? webhook.team }) };
    context.addIssue({ code: 'custom', path: ['channel'], message: 'is required' });
    return z.NEVER;
  });

/** Validates a job. One that is too large loses the end of its body, because a short page beats none. */
export function parseJob(input: unknown): Job {
  const whole = parse(givenJobSchema, input, 'invalid_job', 'job');
  if (jsonBytes(whole) <= MAX_JOB_BYTES) return whole;
  const job = { ...whole, message: { ...withoutLargeTemplateFields(whole.message), annotations: undefined } };
  const marker = '… [shortened]';
  const rest = jsonBytes({ ...job, message: { ...job.message, body: '' } });
  if (rest + jsonBytes(marker) > MAX_JOB_BYTES) {
    throw new AlertpostError(
      'invalid_job',
      `Invalid job: too large. Without message.body it is ${rest} bytes of JSON, and the limit is ${MAX_JOB_BYTES}. Shorten message.title, message.labels or the ids`,
    );
  }
  const body = fit(job.message.body, MAX_JOB_BYTES - rest, { measure: jsonBytes, marker: () => marker });
  return { ...job, message: { ...job.message, body } };
}

function withoutLargeTemplateFields(message: Job['message']): Job['message'] {
  const large = Object.entries(message).filter(
    ([name, value]) => name in templateFields && jsonBytes(value ?? '') > LARGE_FIELD_BYTES,
  );
  return { ...message, ...Object.fromEntries(large.map(([name]) => [name, undefined])) };
}
