import type { Command } from 'commander';
import { plural } from '../../functions/admin/words.js';
import { addCommand, print, printable } from './output.js';
import { openSession } from './target.js';

export function addOperatorCommands(program: Command): void {
  const add = addCommand.bind(undefined, program);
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
