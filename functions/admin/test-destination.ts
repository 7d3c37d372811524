import { randomUUID } from 'node:crypto';
import type { DestinationRecord } from '../contract/api/destination.js';
import { AlertpostError } from '../contract/api/errors.js';
import { parseJob } from '../contract/api/job.js';
import { rulesOf } from '../contract/api/route.js';
import { checkSourceId, eventIdAt } from '../contract/api/source.js';
import { notificationIdOf } from '../contract/messages/ids.js';
import { encodeMessage, nextStamp } from '../contract/messages/message.js';
import type { Sender } from '../messaging/sender.js';
import { misaddressed } from '../policy/destination/cause.js';
import { targetsOf } from '../policy/route/targets.js';
import type { DestinationItems } from '../store/destination/destinations.js';
import type { Table } from '../store/dynamo/table.js';
import { getTestResult, type TestResult } from '../store/test-results.js';
import { pollFor } from '../util/poll.js';

/** Sends a test message through the queue, and waits for the function's word on it. */
export async function testDestination(
  sender: Sender,
  state: Table,
  definition: DestinationRecord['definition'],
  timeoutMs: number,
): Promise<TestResult> {
  const { id, teamId } = definition;
  if (rulesOf(definition))
    throw new AlertpostError(
      'invalid_input',
      `"${id}" is a route. Test its targets, or ask previewRoute where a job would go`,
    );
  const now = Date.now();
  const job = parseJob({
    eventId: `test-${randomUUID()}`,
    teamId,
    channel: { type: 'webhook', webhookId: id },
    message: {
      title: 'Test message from alertpost',
      body: `Destination ${id} works. Nothing is wrong.`,
      state: 'INSUFFICIENT_DATA',
      severity: 'info',
      startTime: now,
      endTime: now,
    },
  });
  const notificationId = notificationIdOf(job);
  await sender.send(encodeMessage(job, { stamp: nextStamp(), test: true }, notificationId));
  const result = await pollFor(timeoutMs, () => getTestResult(state, notificationId));
  if (result) return result;
  throw new AlertpostError(
    'unavailable',
    `The delivery function did not report within ${timeoutMs / 1000} s. Check the queue's depth and the function's logs`,
  );
}

/** What the rules of a route can see of a job. */
export interface JobTraits {
  alertId?: string;
  /** @default - the route's own */
  teamId?: string;
  group?: string;
  /** The source that it comes from. */
  sourceId?: string;
  /** @default - the label `severity`, or else `critical` */
  severity?: string;
  labels?: Record<string, string>;
}

export interface RoutePreview {
  targets: string[];
  /** Those of them, or the route itself, that would park it, since they belong to another team. */
  wrongTeam?: string[];
}

export async function previewRoute(
  destinations: DestinationItems,
  route: DestinationRecord['definition'],
  traits: JobTraits,
): Promise<RoutePreview> {
  const rules = rulesOf(route);
  if (!rules) throw new AlertpostError('invalid_input', `Destination "${route.id}" is no route`);
  const { severity, labels, sourceId, teamId = route.teamId, ...ids } = traits;
  const message = { title: '', state: 'ALERT', startTime: 0, endTime: 0, severity, labels };
  const job = parseJob({
    ...ids,
    teamId,
    eventId: sourceId === undefined ? 'preview' : eventIdAt(checkSourceId(sourceId), 'preview'),
    channel: { type: 'webhook', webhookId: route.id },
    message,
  });
  if (misaddressed(job, route)) return { targets: [], wrongTeam: [route.id] };
  const targets = targetsOf(rules, job);
  const stored = await Promise.all(targets.map((id) => destinations.get(id)));
  const wrongTeam = targets.filter(
    (_, index) => misaddressed(job, stored[index]?.value?.definition)?.code === 'wrong_team',
  );
  return { targets, ...(wrongTeam.length > 0 && { wrongTeam }) };
}
