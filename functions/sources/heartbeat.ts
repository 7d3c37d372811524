import type { Silence } from '../contract/items/heartbeat.js';
import type { AlertUpdate } from '../contract/messages/alert-update.js';
import { HEARTBEAT_EVENT } from '../contract/messages/ids.js';
import { alertSchema } from './alertmanager.js';
import { jobAt, MAX_ALERTS } from './format.js';
import { isGrafanasOwn, payloadSchema } from './grafana.js';

/** Any payload is a beat, but for alerts of which none says that its rule still fires. */
export function isBeat(payload: unknown): boolean {
  const { alerts = [], isTestGroup } = payloadSchema.safeParse(payload).data ?? {};
  const saysAlive = (input: unknown): boolean => {
    const { data: alert } = alertSchema.safeParse(input);
    return !alert || (alert.status === 'firing' && !isGrafanasOwn(alert));
  };
  return alerts.length === 0 || (!isTestGroup && alerts.slice(0, MAX_ALERTS).some(saysAlive));
}

/** The firing of a heartbeat that is silent or, with `endedAt`, its resolve. Made again, either is the same. */
export function silenceUpdate(id: string, silence: Silence, endedAt?: number): AlertUpdate {
  const { since, firedAt, to, teamId } = silence;
  const time = Math.max(firedAt, endedAt ?? 0);
  const job = jobAt(
    { id, to, teamId },
    {
      eventId: HEARTBEAT_EVENT,
      alertId: id,
      message: {
        title: `No heartbeat from ${id}`,
        body:
          endedAt === undefined
            ? `Nothing has come for ${Math.round((firedAt - since) / 1000)} seconds, so its own alerts may be missing.`
            : 'The silence is over.',
        state: endedAt === undefined ? 'ALERT' : 'OK',
        startTime: since,
        endTime: time,
      },
    },
  );
  return { sourceId: id, job, time, receivedAt: time };
}
