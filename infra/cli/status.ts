import type { Command } from 'commander';
import { diagnose } from '../../functions/admin/problems.js';
import {
  describeCause,
  describeHeld,
  describeSource,
  describeSpan,
  joined,
  plural,
} from '../../functions/admin/words.js';
import type { SourceStatus, Status } from '../../functions/index.js';
import { print, printable, table } from './output.js';
import { openSession } from './target.js';

export async function status({ check }: { check?: boolean }, command: Command): Promise<void> {
  const { admin, json } = await openSession(command);
  const { status: all, problems } = await diagnose(admin);
  const { alerts, queue, destinations, sources, mutes } = all;
  const [unreadable] = queue.deadLetters > 0 ? await admin.unreadable({ limit: 1 }) : [];
  const firing = Object.entries(alerts).flatMap(([severity, count]) => (count ? `${count} ${severity}` : []));
  print(json, all, () => [
    firing.length > 0 ? `Firing: ${firing.join(', ')}. "alertpost alerts" lists them.` : 'Nothing is firing.',
    `Queue: ${queue.ready} ready, ${queue.inFlight} in flight or waiting, ${plural(queue.deadLetters, 'dead letter')}`,
    ...(unreadable
      ? [printable(`The last unreadable one: ${unreadable.cause}. "alertpost unreadable" lists them.`)]
      : []),
    '',
    ...(destinations.length === 0 ? ['No destinations.'] : destinationTable(destinations)),
    ...(sources.length === 0 ? [] : ['', ...sourceTable(sources)]),
    ...(mutes.length === 0
      ? []
      : ['', `${plural(mutes.length, 'mute')} in force or planned. "alertpost mutes" lists them.`]),
    ...(problems.length === 0 ? [] : ['', ...problems.map(printable)]),
  ]);
  if (check && problems.length > 0) process.exitCode = 1;
}

function destinationTable(destinations: Status['destinations']): string[] {
  const rows = destinations.map((one) => [
    one.id,
    one.service,
    one.status,
    one.consecutiveFailures,
    one.failingSince,
    joined([
      one.disabledReason && `disabled: ${one.disabledReason}`,
      one.oldestWaitingSince &&
        `${one.waiting} waiting, the oldest for ${describeSpan(Date.now() - one.oldestWaitingSince.getTime())}`,
      describeHeld(one.heldBy),
      one.oldestParkedSince &&
        `${one.parked} parked, the oldest for ${describeSpan(Date.now() - one.oldestParkedSince.getTime())}`,
      one.coolingDownUntil && 'cooling down',
      describeCause(one.lastError ?? one.parkedCause),
    ]),
  ]);
  return table(['DESTINATION', 'SERVICE', 'STATUS', 'STREAK', 'FAILING SINCE', 'BACKLOG AND CAUSE'], rows);
}

function sourceTable(sources: readonly SourceStatus[]): string[] {
  const rows = sources.map((one) => [one.id, one.format, one.to, one.lastHeardAt, describeSource(one)]);
  return table(['SOURCE', 'FORMAT', 'TO', 'LAST HEARD', 'NOTES'], rows);
}
