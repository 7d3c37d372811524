import * as z from 'zod';
import { type Schedule, schedulesSchema, storedSchedulesSchema } from './schedule.js';

const MAX_HOLD_SECONDS = 86_400;

/**
 * When people are told. These are set on a destination or on a route's rule, and the rule's win.
 *
 * @example
 * const options: NotifyOptions = { holdResolveSeconds: 120, muteDuring: [{ weekdays: ['saturday', 'sunday'] }] };
 */
export interface NotifyOptions {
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

function fieldsWith(schedules: z.ZodType<Schedule[], Schedule[]>): NotifyFields {
  const seconds = `expected a whole number of seconds from 0 to ${MAX_HOLD_SECONDS}`;
  return {
    holdResolveSeconds: z.int(seconds).min(0, seconds).max(MAX_HOLD_SECONDS, seconds).optional(),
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
