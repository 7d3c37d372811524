import type { Command } from 'commander';
import type { SourceStatus, Status } from '../../functions/index.js';
import { describeCause, plural, print, table } from './output.js';
import { openSession } from './target.js';

export async function status(_: unknown, command: Command): Promise<void> {
  const { admin, json } = await openSession(command);
  const all = await admin.status();
  const { queue, destinations, sources } = all;
  print(json, all, () => [
    `Queue: ${queue.ready} ready, ${queue.inFlight} in flight or waiting, ${plural(queue.deadLetters, 'dead letter')}`,
    '',
    ...(destinations.length === 0 ? ['No destinations.'] : destinationTable(destinations)),
    ...(sources.length === 0 ? [] : ['', ...sourceTable(sources)]),
  ]);
}

function joined(notes: readonly (string | undefined)[]): string | undefined {
  return notes.filter(Boolean).join('; ') || undefined;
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
        `${one.waiting} waiting, the oldest for ${Math.round((Date.now() - one.oldestWaitingSince.getTime()) / 1000)} s`,
      one.coolingDownUntil && 'cooling down',
      describeCause(one.lastError),
    ]),
  ]);
  return table(['DESTINATION', 'SERVICE', 'STATUS', 'STREAK', 'FAILING SINCE', 'BACKLOG AND CAUSE'], rows);
}

function sourceTable(sources: readonly SourceStatus[]): string[] {
  const rows = sources.map(({ id, format, to, lastHeardAt, silentSince, truncated, stale, refused }) => [
    id,
    format,
    to,
    lastHeardAt,
    joined([
      silentSince && 'silent, and firing',
      truncated && `${plural(truncated.count, 'alert')} truncated by the sender`,
      stale && `${stale.count} out of date`,
      refused && `${refused.count} refused, the last for: ${refused.lastReason}`,
    ]),
  ]);
  return table(['SOURCE', 'FORMAT', 'TO', 'LAST HEARD', 'NOTES'], rows);
}
