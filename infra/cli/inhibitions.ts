import type { Command } from 'commander';
import { describeMatch } from '../../functions/admin/words.js';
import { parseDuration, repeatable } from './input.js';
import { addCommand, print, table } from './output.js';
import { openSession } from './target.js';

interface PutFlags {
  when: string[];
  hold: string[];
  equal?: string[];
  whenSource?: string[];
  wait?: string;
}

export function addInhibitionCommands(program: Command): void {
  const group = program.command('inhibitions').description('hold back symptoms while their cause is firing');
  const add = (usage: string, description: string, ...shown: string[]): Command =>
    addCommand(group, usage, description, ...shown.map((example) => `inhibitions ${example}`));
  add(
    'put <id>',
    'create or replace an inhibition',
    `put node-down --when alertname=NodeDown --hold 'severity=~"warning|info"' --equal node`,
    'put outage --when alertname=RegionDown --when-source alarms --hold env=prod --wait 1m',
  )
    .requiredOption('--when <matcher>', 'the cause, such as alertname=NodeDown; may be repeated', repeatable)
    .requiredOption('--hold <matcher>', 'its symptoms, such as severity=warning; may be repeated', repeatable)
    .option(
      '--equal <labels>',
      'those in which the two must agree, such as node,env; may be repeated',
      repeatable,
    )
    .option(
      '--when-source <pattern>',
      "the cause's source, which then holds every source's symptoms; may be repeated",
      repeatable,
    )
    .option(
      '--wait <duration>',
      'how long a new symptom waits for its cause; 30s by default, 0 for not at all',
    )
    .action(put);
  add('list', 'list inhibitions', 'list --json').action(list);
  add('delete <id>', 'delete an inhibition; what it holds goes out', 'delete node-down').action(remove);
}

async function put(
  id: string,
  { when, hold, equal, whenSource, wait }: PutFlags,
  command: Command,
): Promise<void> {
  const inhibition = {
    id,
    when: { sourceId: whenSource, matchers: when },
    hold: { matchers: hold },
    equal: equal?.flatMap((names) => names.split(',').map((name) => name.trim())),
    waitSeconds: wait === undefined ? undefined : secondsOf(wait),
  };
  const { admin, json } = await openSession(command);
  await admin.putInhibition(inhibition);
  print(json, { id, result: 'saved' }, () => [`Saved ${id}. "alertpost alerts" shows what it holds.`]);
}

function secondsOf(wait: string): number {
  return /^0s?$/.test(wait) ? 0 : parseDuration(wait, '--wait');
}

async function list(_: unknown, command: Command): Promise<void> {
  const { admin, json } = await openSession(command);
  const all = await admin.listInhibitions();
  const rows = all.map(({ id, when, hold, equal, waitSeconds, declared }) => [
    id,
    declared ? 'in CDK' : 'here',
    `${waitSeconds} s`,
    equal.join(',') || undefined,
    describeMatch(when),
    describeMatch(hold),
  ]);
  print(json, all, () =>
    all.length === 0 ? ['No inhibitions.'] : table(['ID', 'EDITED', 'WAIT', 'EQUAL', 'WHEN', 'HOLD'], rows),
  );
}

async function remove(id: string, _: unknown, command: Command): Promise<void> {
  const { admin, json } = await openSession(command);
  await admin.deleteInhibition(id);
  print(json, { id, result: 'deleted' }, () => [`Deleted ${id}. What it held goes out now.`]);
}
