import * as z from 'zod';
import { destinationIdSchema } from './destination.js';
import { caseless } from './job.js';
import { ownershipSchema } from './ownership.js';
import { parse } from './parse.js';

const DAY_SECONDS = 86_400;

export const MAX_BODY_BYTES = 6_000_000;
export const INTAKE_PATH = '/v1/sources/';
/** Follows the id of a source with the format `prometheus`. */
export const API_PATH = '/api/v2/';
/** Prometheus sends a request for each rule. Those that follow a beat this closely are not queued as beats. */
export const BEAT_GAP_SECONDS = 2;

/**
 * A sender of alerts.
 *
 * @example
 * const prometheus: Source = { id: 'prometheus', format: 'alertmanager', to: 'ops' };
 */
export type Source = {
  id: string;
  /** The destination or route that gets its notifications. */
  to: string;
  /**
   * The team of all its jobs.
   * @default - that of `to`
   */
  teamId?: string;
} & (
  | { format: 'jobs' }
  | {
      format: 'alertmanager' | 'grafana';
      /**
       * An alert that is sent again unchanged is a reminder after this long, and is dropped before.
       * @default 3600
       */
      repeatAfterSeconds?: number;
    }
  | {
      format: 'heartbeat';
      /** The silence that fires, from 10 seconds. */
      everySeconds: number;
    }
  | {
      format: 'prometheus';
      /** Labels that tell replicas apart, such as `replica`. They are no part of an alert. */
      ignoreLabels?: readonly string[];
      /** With it the source is a heartbeat too, which fires when no firing alert has come for this long. */
      everySeconds?: number;
      /**
       * Lets the token read the source's alerts and manage its silences, as amtool does.
       * @default false
       */
      manage?: boolean;
    }
);

const common = {
  id: destinationIdSchema,
  to: destinationIdSchema,
  teamId: z.string().min(1).max(256).optional(),
};

const everySeconds = z
  .int()
  .min(10)
  .max(31 * DAY_SECONDS);

const definitionSchema = z.discriminatedUnion('format', [
  z.strictObject({ ...common, format: z.literal('jobs') }),
  z.strictObject({
    ...common,
    format: z.enum(['alertmanager', 'grafana']),
    repeatAfterSeconds: z
      .int()
      .min(1)
      .max(365 * DAY_SECONDS)
      .default(3600),
  }),
  z.strictObject({
    ...common,
    format: z.literal('heartbeat'),
    everySeconds,
  }),
  z.strictObject({
    ...common,
    format: z.literal('prometheus'),
    ignoreLabels: z.array(z.string().min(1).max(256)).max(20).default([]),
    everySeconds: everySeconds.optional(),
    manage: z.boolean().default(false),
  }),
  z.strictObject({
    ...common,
    format: z.literal('cloudwatch'),
    alarmNamePrefix: z.string().min(1).optional(),
    /** Without it, the alarms come from EventBridge. */
    topicArn: z.string().optional(),
  }),
]);

export const givenSourceSchema = z
  .looseObject({
    format: caseless(z.enum(['jobs', 'prometheus', 'alertmanager', 'grafana', 'heartbeat', 'cloudwatch'])),
  })
  .pipe(definitionSchema as z.ZodType<SourceDefinition, { format: SourceDefinition['format'] }>);

export type SourceDefinition = z.output<typeof definitionSchema>;
export type PrometheusSource = SourceDefinition & { format: 'prometheus' };

/** A source as CDK declares it. */
export const declaredSourceSchema = z.object({
  definition: givenSourceSchema,
  /** Where its token is in Secrets Manager. */
  token: z.object({ secretId: z.string(), jsonField: z.string().optional() }).optional(),
});

export const sourceRecordSchema = declaredSourceSchema.extend({
  isDeclared: z.boolean(),
  ...ownershipSchema.shape,
  createdAt: z.number(),
  /** The SHA-256 of each token that it takes, and when an old one ends. */
  hashes: z.array(z.object({ hash: z.string(), until: z.number().optional() })),
});

export type DeclaredSource = z.output<typeof declaredSourceSchema>;
export type SourceRecord = z.output<typeof sourceRecordSchema>;

/** No id holds a slash, so two sources never share an event. */
export function eventIdAt(sourceId: string, own: string): string {
  return `source/${sourceId}/${own}`;
}

/** The seconds after its last beat at which a source fires, if it is a heartbeat. */
export function silenceSecondsOf(source: SourceDefinition | undefined): number | undefined {
  if (source?.format === 'heartbeat') return source.everySeconds;
  return source?.format === 'prometheus' && source.everySeconds
    ? source.everySeconds + BEAT_GAP_SECONDS
    : undefined;
}

export function checkSourceId(id: string): string {
  return parse(destinationIdSchema, id, 'invalid_input', "source's id");
}
