import { parseSettings } from '../../../functions/contract/api/settings.js';
import { HEALTHY } from '../../../functions/policy/destination/health.js';
import { emptyRecord } from '../../../functions/policy/event/event.js';

export const T = 1_798_200_000_000;
export const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];
export const SETTINGS = parseSettings({});

export function frozen(value) {
  if (typeof value !== 'object' || value === null || Object.isFrozen(value)) return value;
  for (const part of Object.values(value)) frozen(part);
  return Object.freeze(value);
}

/** How an attempt ends that gets this status. */
export function answer(status, retryAfterSeconds = undefined) {
  if (status < 300) return { kind: 'delivered', status };
  const failure = { code: status === 429 ? 'throttled' : 'http_status', message: `HTTP ${status}`, status };
  const kind = status === 429 ? 'throttled' : status >= 500 ? 'retryable' : 'rejected';
  return { kind, failure, retryAfterSeconds };
}

export const firing = (position = 1, rest = {}) => ({
  id: `n${position}`,
  state: 'ALERT',
  severity: 'critical',
  position,
  incident: 1,
  sequence: String(position),
  rank: 0,
  dispatchedAt: T,
  since: T,
  attempts: 0,
  mayFallBack: true,
  status: { kind: 'ready' },
  ...rest,
});
export const resolve = (position = 2, rest = {}) => firing(position, { state: 'OK', rank: 1, ...rest });

const wait = { awaits: 'destination', failure: answer(503).failure, tries: 1, triedAt: T };
export const retrying = (rest = {}) => ({
  status: { kind: 'retrying', ...wait, notBefore: T + 2000, ...rest },
});
export const parked = (rest = {}) => ({
  parkedAt: T,
  status: { kind: 'parked', reason: 'rejected', ...wait, ...rest },
});
const HOLD = { kind: 'mute', id: 'm', cause: 'mute/m', until: T + HOUR };
export const MUTED = { status: { kind: 'onHold', hold: HOLD } };

export const record = (rest = {}) => ({ ...emptyRecord('e1', 'ops', {}), ...rest });
export const held = (pending, owed = [], rest = {}) => ({
  pending,
  record: record({
    last: pending.at(-1)?.position ?? 0,
    incident: { state: 'firing', number: 1, since: T, ways: { '': 0 }, owed },
    ...rest,
  }),
});
export const address = (name, incident = 1, rest = {}) => ({
  kind: 'address',
  address: name,
  incident,
  ...rest,
});
export const positions = (entries) => entries.map(({ position }) => position);

export const FAILING = { ...HEALTHY, outage: { since: T, lastAt: T, isReported: false }, inARow: [['a', T]] };
export const DOWN = { ...FAILING, inARow: [...'abcde'].map((key) => [key, T]) };
export const PAUSED = { ...HEALTHY, pause: { until: T + MINUTE, round: 1 } };
export const DISABLED = { ...HEALTHY, manuallyDisabledAt: T };
export const AUTO_DISABLED = { ...HEALTHY, autoDisabled: { reason: 'gone', at: T } };
