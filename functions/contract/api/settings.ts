import { isIP } from 'node:net';
import * as z from 'zod';
import { BROKEN_PASSWORD, isHostInDoubt } from '../../util/url.js';
import { limited } from './limited.js';
import { parse } from './parse.js';

const DAY_SECONDS = 86_400;

/** How notifications are delivered. The construct and `startLocal` take the same settings. */
export interface DeliverySettings {
  /**
   * Waits between a notification's attempts, with up to 20% jitter, and between probes. The last repeats.
   * @default [2, 5, 15, 30, 60]
   */
  readonly retryDelaysSeconds?: readonly number[];
  /**
   * The longest time between the starts of two probes, in the first day of an outage.
   * @default - 15, or no limit if `retryDelaysSeconds` is given
   */
  readonly probeEverySeconds?: number;
  /**
   * Counted from dispatch or replay; then the notification is parked as `exhausted`.
   * @default 3600
   */
  readonly retryForSeconds?: number;
  /**
   * For the whole exchange, from DNS to the last byte.
   * @default 10
   */
  readonly attemptTimeoutSeconds?: number;
  /**
   * The streak that counts as 100%.
   * @default 100
   */
  readonly failureLimit?: number;
  /**
   * Percentages of `failureLimit`, rounded up, that raise an operator event. 100 always counts.
   * @default [50, 70, 90, 100]
   */
  readonly alertThresholds?: readonly number[];
  /**
   * Disable a destination at 100%, on the long-failing rule, and on a 410.
   * @default false
   */
  readonly autoDisable?: boolean;
  /**
   * The streak's sliding TTL.
   * @default 86400
   */
  readonly streakWindowSeconds?: number;
  /**
   * The span of failures that raises `alert.destination.failing`.
   * @default 259200
   */
  readonly failingForSeconds?: number;
  /**
   * How often `recover` runs. Whole minutes on AWS.
   * @default 300
   */
  readonly recoverEverySeconds?: number;
  /**
   * Host names, addresses and CIDRs that are exempt from the address guard.
   * @default - none; `startLocal` allows loopback
   */
  readonly allowedHosts?: readonly string[];
  /**
   * An egress proxy, for webhooks and e-mail.
   * @default - none
   */
  readonly proxyUrl?: string;
}

function isHostOrRange(entry: string): boolean {
  const [host = '', bits, ...rest] = entry.split('/');
  const family = isIP(host);
  if (bits === undefined) return family !== 0 || /^[\w-]+(\.[\w-]+)*\.?$/.test(host);
  return family !== 0 && rest.length === 0 && /^\d+$/.test(bits) && Number(bits) <= (family === 4 ? 32 : 128);
}

const whole = (max: number): z.ZodInt => z.int().min(1).max(max);

export const settingsSchema = z.strictObject({
  retryDelaysSeconds: z.array(whole(43_200)).min(1).max(50).optional(),
  probeEverySeconds: whole(43_200).optional(),
  retryForSeconds: whole(7 * DAY_SECONDS).default(3600),
  attemptTimeoutSeconds: z.number().positive().max(300).default(10),
  failureLimit: whole(1_000_000).default(100),
  alertThresholds: z.array(z.number().positive().max(100)).max(20).default([50, 70, 90, 100]),
  autoDisable: z.boolean().default(false),
  streakWindowSeconds: whole(365 * DAY_SECONDS).default(DAY_SECONDS),
  failingForSeconds: whole(365 * DAY_SECONDS).default(3 * DAY_SECONDS),
  recoverEverySeconds: whole(DAY_SECONDS).default(300),
  allowedHosts: z
    .array(
      z
        .string()
        .trim()
        .toLowerCase()
        .refine(
          isHostOrRange,
          'expected a host name, an address or a CIDR, with no scheme, port or wildcard',
        ),
    )
    .default([]),
  proxyUrl: z
    .url({ protocol: /^https?$/, error: 'expected an http or https URL' })
    .refine((url) => !isHostInDoubt(url), BROKEN_PASSWORD)
    .optional(),
} satisfies Record<keyof DeliverySettings, z.ZodType>);

export type Settings = z.output<typeof settingsSchema> & { retryDelaysSeconds: number[] };

export const SETTING_NAMES = Object.keys(settingsSchema.shape) as (keyof Settings)[];

export function parseSettings(input: unknown): Settings {
  const settings = parse(limited(settingsSchema), input, 'invalid_settings', 'settings');
  const { retryDelaysSeconds, probeEverySeconds = 15 } = settings;
  return retryDelaysSeconds
    ? { ...settings, retryDelaysSeconds }
    : { ...settings, retryDelaysSeconds: [2, 5, 15, 30, 60], probeEverySeconds };
}
