import type { Command } from 'commander';
import { describeCause, describeLastError, describeNotes, describeWay } from '../../functions/admin/words.js';
import type { EventHistory, HistoryOptions, PageOptions } from '../../functions/index.js';
import { addCommand, paint, printable, table } from './output.js';
import { DEFAULT_LIMIT, printList, withPages } from './pages.js';
import { status } from './status.js';
import { openSession } from './target.js';

/** The commands that change nothing. */
export function addViewCommands(program: Command): void {
  const list = (usage: string, description: string, ...shown: string[]): Command =>
    withPages(addCommand(program, usage, description, ...shown));
  addCommand(
    program,
    'status',
    'show the queue, and how each destination and source is doing',
    'status',
    'status --stack alertpost --check',
  )
    .option('--check', 'exit with 1 if something is wrong')
    .action(status);
  list(
    'history [alert]',
    "show what happened to an alert's recent notifications, or search them all",
    'history cpu',
    'history --to ops --title disk --outcome parked',
  )
    .option('--to <destination>', "only this destination's")
    .option('--group <group>', "only this group's")
    .option('--outcome <outcome>', 'only the delivered, superseded, parked or waiting')
    .option('--title <text>', 'only those whose title holds this text')
    .action(history);
  list(
    'backlog <destination>',
    'show the events that have something waiting or parked',
    'backlog ops',
  ).action(backlog);
  list(
    'parked <destination>',
    'list the notifications that are parked for a destination',
    'parked ops',
  ).action(parked);
  list(
    'actions [destination]',
    'list who disabled, muted, replayed or discarded what',
    'actions',
    'actions ops',
  ).action(actions);
  list('unreadable', 'list why messages went to the dead-letter queue unread', 'unreadable').action(
    unreadable,
  );
}

async function history(
  alertId: string | undefined,
  { to, ...flags }: HistoryOptions & { to?: string },
  command: Command,
): Promise<void> {
  const { admin, json } = await openSession(command);
  const options = { ...(alertId === undefined && { limit: DEFAULT_LIMIT }), ...flags, destinationId: to };
  const events = await admin.history(alertId, options);
  const ifEmpty = `No notifications on record${alertId === undefined ? '' : ` for alert "${alertId}"`}.`;
  printList(json, events, options, ifEmpty, () => events.flatMap(describeEvent).slice(1));
}

async function backlog(id: string, flags: PageOptions, command: Command): Promise<void> {
  const { admin, json } = await openSession(command);
  const options = { limit: DEFAULT_LIMIT, ...flags };
  const events = await admin.backlog(id, options);
  // A mistyped id must not read as good news.
  if (events.length === 0) await admin.getDestination(id);
  printList(json, events, options, `Nothing is held for ${id}.`, () =>
    events.flatMap(describeEvent).slice(1),
  );
}

function describeEvent(event: EventHistory): string[] {
  const { eventId, destinationId, notifications } = event;
  const heading = [`Event ${eventId} to ${destinationId}`, ...describeWay(event)];
  const rows = notifications.map((one) => [
    one.dispatchedAt,
    one.state,
    one.outcome,
    one.updatedAt,
    `${((one.updatedAt.getTime() - one.dispatchedAt.getTime()) / 1000).toFixed(1)} s`,
    one.attempts,
    one.title,
    describeNotes(one),
    describeLastError(one),
  ]);
  return [
    '',
    paint('bold', printable(heading.join(', '))),
    ...table(
      ['DISPATCHED', 'STATE', 'OUTCOME', 'AT', 'AFTER', 'ATTEMPTS', 'TITLE', 'NOTE', 'LAST FAILURE'],
      rows,
    ),
  ];
}

async function parked(id: string, options: PageOptions, command: Command): Promise<void> {
  const { admin, json } = await openSession(command);
  const all = await admin.parked(id, options);
  if (all.length === 0) await admin.getDestination(id);
  const rows = all.map((one) => [
    one.parkedAt,
    one.alertId,
    one.state,
    one.job.message.title,
    one.reason,
    one.attempts,
    describeCause(one.lastError),
  ]);
  printList(json, all, options, `Nothing is parked for ${id}.`, () =>
    table(['PARKED', 'ALERT', 'STATE', 'TITLE', 'REASON', 'ATTEMPTS', 'CAUSE'], rows),
  );
}

async function actions(
  destinationId: string | undefined,
  flags: PageOptions,
  command: Command,
): Promise<void> {
  const { admin, json } = await openSession(command);
  const options = { limit: DEFAULT_LIMIT, ...flags, destinationId };
  const all = await admin.actions(options);
  const rows = all.map((one) => [one.at, one.by, one.action, one.destinationId, one.detail]);
  printList(json, all, options, 'No actions on record.', () =>
    table(['WHEN', 'WHO', 'ACTION', 'DESTINATION', 'DETAIL'], rows),
  );
}

async function unreadable(flags: PageOptions, command: Command): Promise<void> {
  const { admin, json } = await openSession(command);
  const options = { limit: DEFAULT_LIMIT, ...flags };
  const all = await admin.unreadable(options);
  const rows = all.map((one) => [one.at, one.groupId, one.messageId, one.cause]);
  printList(json, all, options, 'No unreadable messages on record.', () =>
    table(['SENT', 'GROUP', 'MESSAGE', 'CAUSE'], rows),
  );
}
