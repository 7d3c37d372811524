import * as z from 'zod';
import { type Schedule, schedulesSchema, storedSchedulesSchema } from './schedule.js';

const DAY_SECONDS = 86_400;
/** Of `groupWaitSeconds` and `groupIntervalSeconds`. */
export const MAX_GROUP_SECONDS = DAY_SECONDS;
const MAX_GROUP_LABELS = 20;
/** Stands for all labels, and so for no grouping. */
export const EVERY_LABEL = '...';

/**
 * When people are told. These are set on a destination or on a route's rule, and the rule's win.
 *
 * @example
 * const options: NotifyOptions = { holdResolveSeconds: 120, muteDuring: [{ weekdays: ['saturday', 'sunday'] }] };
 */
export interface NotifyOptions {
  /**
   * Alerts that agree in these labels are one alert group. `[]` is one for all, and `['...']` is no grouping.
   * @default - where people read, the sender's own groups for Alertmanager and Grafana, and `alertname` for Prometheus
   */
  groupBy?: string[];
  /**
   * How long a new alert group gathers before its first message.
   * @default 2
   */
  groupWaitSeconds?: number;
  /**
   * The least time between an alert group's pings.
   * @default 300
   */
  groupIntervalSeconds?: number;
  /**
   * An open incident that is not held is announced again this often, and other repeats only edit. 0 is never.
   * @default - 14,400 for Prometheus's alerts, and otherwise none
   */
  remindSeconds?: number;
  /**
   * A resolve waits this long. If the alert fires again meanwhile, and no worse, nobody hears of either.
   * @default 0
   */
  holdResolveSeconds?: number;
  /**
   * With `false`, a resolve only edits what can be edited.
   * @default true
   */
  sendResolved?: boolean;
  /**
   * A firing is held while any of these fits, whatever `activeDuring` says.
   * @default - none
   */
  muteDuring?: Schedule[];
  /**
   * A firing is held unless one of these fits. An empty list holds nothing.
   * @default - always
   */
  activeDuring?: Schedule[];
}

export type NotifyFields = {
  [Name in keyof NotifyOptions]-?: z.ZodOptional<z.ZodType<NotifyOptions[Name], NotifyOptions[Name]>>;
};

const groupBy = z
  .array(
    z
      .string()
      .trim()
      .regex(/^[^,=!~]{1,128}$/, "expected a label's name, without a comma or an operator"),
  )
  .max(MAX_GROUP_LABELS)
  .refine(
    (names) => names.length === 1 || !names.includes(EVERY_LABEL),
    `expected '${EVERY_LABEL}' alone, since it means no grouping`,
  );

function secondsUpTo(most: number): z.ZodOptional<z.ZodInt> {
  const error = `expected a whole number of seconds from 0 to ${most}`;
  return z.int(error).min(0, error).max(most, error).optional();
}

function fieldsWith(schedules: z.ZodType<Schedule[], Schedule[]>): NotifyFields {
  return {
    groupBy: groupBy.optional(),
    groupWaitSeconds: secondsUpTo(MAX_GROUP_SECONDS),
    groupIntervalSeconds: secondsUpTo(MAX_GROUP_SECONDS),
    remindSeconds: secondsUpTo(366 * DAY_SECONDS),
    holdResolveSeconds: secondsUpTo(DAY_SECONDS),
    sendResolved: z.boolean().optional(),
    muteDuring: schedules.optional(),
    activeDuring: schedules.optional(),
  };
}

/** As a user gives them. */
export const notifyFields = fieldsWith(schedulesSchema);
export const storedNotifyFields = fieldsWith(storedSchedulesSchema);

/** Checks the options of a destination, and passes over its other fields. */
export const notifyOptionsSchema = z.object(notifyFields);

/** The options that a destination or a rule sets. One that it leaves out has no key, so they can be spread. */
export function optionsOf(holder: NotifyOptions): NotifyOptions {
  const names = Object.keys(notifyFields) as (keyof NotifyOptions)[];
  return Object.fromEntries(
    names.filter((name) => holder[name] !== undefined).map((name) => [name, holder[name]]),
  );
}
