import type { Command } from 'commander';
import type { EventHistory } from '../../functions/index.js';
import { describeCause, examples, paint, plural, print, printable, table } from './output.js';
import { status } from './status.js';
import { openSession } from './target.js';

type Entry = EventHistory['notifications'][number];

const AWAITED: Record<NonNullable<Entry['waitingFor']>, string> = {
  turn: 'its turn',
  earlier: 'an earlier notification',
  pace: "the receiver's pace",
  destination: 'the destination to work',
  retry: 'its own retry',
  edit: 'a change to the destination',
  operator: 'a replay',
  mute: 'the end of a mute',
};

export function addOperatorCommands(program: Command): void {
  const add = (usage: string, description: string, ...shown: string[]): Command =>
    program
      .command(usage)
      .description(description)
      .addHelpText('after', examples(...shown));
  add(
    'status',
    "show the queue's depth, and how each destination and source is doing",
    'status',
    'status --stack alertpost --json',
  ).action(status);
  add('history <alert>', "show what happened to an alert's recent notifications", 'history cpu').action(
    history,
  );
  add(
    'parked <destination>',
    'list the notifications that are parked for a destination',
    'parked ops',
  ).action(parked);
  add(
    'replay <destination>',
    'send the newest parked notification of each event again',
    'replay ops',
    'replay ops --all',
  )
    .option('--all', 'send the older ones too, which can page for incidents that are over')
    .action(replay);
  add(
    'discard <destination>',
    'drop what is waiting or parked for a destination, for good',
    'discard ops',
    'discard ops --event cpu-web-1',
  )
    .option('--event <id>', "drop only this event's notifications")
    .action(discard);
  add('redrive', 'move readable messages from the dead-letter queue back to the queue', 'redrive').action(
    redrive,
  );
}

async function history(alertId: string, _: unknown, command: Command): Promise<void> {
  const { admin, json } = await openSession(command);
  const events = await admin.history(alertId);
  print(json, events, () =>
    events.length === 0
      ? [`No notifications on record for alert "${printable(alertId)}".`]
      : events.flatMap(describeEvent).slice(1),
  );
}

function describeEvent({
  eventId,
  destinationId,
  fallbackFor,
  routedBy,
  notifications,
}: EventHistory): string[] {
  const title = `Event ${eventId} to ${destinationId}${fallbackFor ? `, as the fallback of ${fallbackFor}` : ''}${routedBy ? `, by the route ${routedBy}` : ''}`;
  const rows = notifications.map((one) => [
    one.dispatchedAt,
    one.state,
    one.outcome,
    one.attempts,
    `${((one.updatedAt.getTime() - one.dispatchedAt.getTime()) / 1000).toFixed(1)} s`,
    [one.reason, one.lastErrorMessage].filter(Boolean).join(': ') || undefined,
    describeNotes(one),
  ]);
  return [
    '',
    paint('bold', printable(title)),
    ...table(['DISPATCHED', 'STATE', 'OUTCOME', 'ATTEMPTS', 'AFTER', 'LAST FAILURE', 'NOTE'], rows),
  ];
}

function describeNotes({
  waitingFor,
  nextAttemptAt,
  duplicates,
  discarded,
  plain,
  digestId,
}: Entry): string | undefined {
  const notes = [
    waitingFor && `waits for ${AWAITED[waitingFor]}`,
    nextAttemptAt &&
      `next attempt in ${Math.max(0, Math.ceil((nextAttemptAt.getTime() - Date.now()) / 1000))} s`,
    duplicates && `${plural(duplicates, 'duplicate')} not sent`,
    discarded && 'discarded',
    plain && 'sent in plain form',
    digestId && `in digest ${digestId.slice(0, 8)}`,
  ];
  return notes.filter(Boolean).join('; ') || undefined;
}

async function parked(id: string, _: unknown, command: Command): Promise<void> {
  const { admin, json } = await openSession(command);
  const all = await admin.parked(id);
  // A mistyped id must not read as good news.
  if (all.length === 0) await admin.health(id);
  const rows = all.map((one) => [
    one.parkedAt,
    one.alertId,
    one.state,
    one.job.message.title,
    one.reason,
    one.attempts,
    describeCause(one.lastError),
  ]);
  print(json, all, () =>
    all.length === 0
      ? [`Nothing is parked for ${id}.`]
      : table(['PARKED', 'ALERT', 'STATE', 'TITLE', 'REASON', 'ATTEMPTS', 'CAUSE'], rows),
  );
}

async function replay(id: string, { all }: { all?: boolean }, command: Command): Promise<void> {
  const { admin, json } = await openSession(command);
  const result = await admin.replay(id, { all });
  const isDisabled = result.replayed > 0 && (await admin.health(id)).status === 'disabled';
  print(json, result, () => [
    `Queued ${plural(result.replayed, 'parked notification')} again.`,
    ...(isDisabled ? [`${id} is disabled, so nothing will go out until you enable it.`] : []),
  ]);
}

async function discard(id: string, { event }: { event?: string }, command: Command): Promise<void> {
  const { admin, json } = await openSession(command);
  const result = await admin.discard(id, { eventId: event });
  print(json, result, () => [
    `Discarded ${plural(result.discarded, 'notification')} held for ${printable(id)}.`,
  ]);
}

async function redrive(_: unknown, command: Command): Promise<void> {
  const { admin, json } = await openSession(command);
  const result = await admin.redrive();
  print(json, result, () => [
    `Moved ${plural(result.redriven, 'message')} back to the queue.`,
    ...(result.unreadable > 0
      ? [`Left ${plural(result.unreadable, 'unreadable message')} in the dead-letter queue.`]
      : []),
  ]);
}
