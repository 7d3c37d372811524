import type { Command } from 'commander';
import { describeCause } from '../../functions/admin/words.js';
import { parseJob } from '../../functions/contract/api/job.js';
import { sourceIdOf } from '../../functions/contract/messages/ids.js';
import type { JobTraits } from '../../functions/index.js';
import { namesOf } from '../../functions/sources/alertmanager.js';
import { invalidInput, readObject, repeatable, splitPair } from './input.js';
import { examples, paintStatus, print, printable } from './output.js';
import { openSession } from './target.js';

const SMTP_OK = 250;

type Flags = Partial<Record<'job' | 'alert' | 'team' | 'group' | 'severity' | 'source', string>> & {
  label?: string[];
};

export function addTestCommand(group: Command): void {
  group
    .command('test')
    .description('send a test message from the deployed function; for a route, say where a job would go')
    .argument('<id>', "the destination's id")
    .option('--job <file>', 'for a route: the job as JSON, or - for standard input')
    .option('--alert <id>', "for a route: the job's alert")
    .option('--team <id>', "for a route: the job's team")
    .option('--group <group>', "for a route: the job's group")
    .option('--severity <level>', "for a route: the job's severity; by default its label, or critical")
    .option('--source <id>', 'for a route: the source that the job comes from')
    .option('--label <name=value>', 'for a route: a label of the job; may be repeated', repeatable)
    .addHelpText(
      'after',
      examples('destinations test ops', 'destinations test by-team --severity warning --label team=db'),
    )
    .action(test);
}

async function test(id: string, flags: Flags, command: Command): Promise<void> {
  const traits = await traitsOf(id, flags);
  const { admin, json } = await openSession(command);
  if (Object.keys(flags).length > 0 || (await admin.getDestination(id)).rules) {
    const preview = await admin.previewRoute(id, traits);
    const { targets, wrongTeam = [] } = preview;
    print(json, preview, () => [
      ...(targets.length > 0 ? [`${id} would send it to ${targets.join(', ')}.`] : []),
      ...(targets.length + wrongTeam.length === 0 ? [`${id} would park it, since no rule takes it.`] : []),
      ...wrongTeam.map((target) => `${target} would park it, since it belongs to another team.`),
    ]);
    if (targets.length === 0 || wrongTeam.length > 0) process.exitCode = 1;
    return;
  }
  const result = await admin.testDestination(id);
  print(json, result, () => [
    result.delivered
      ? `${id}: ${paintStatus('delivered')} (${result.status === SMTP_OK ? 'SMTP' : 'HTTP'} ${result.status}, ${result.durationMs} ms)`
      : `${id}: not delivered: ${printable(describeCause(result.failure) ?? '')}`,
  ]);
  if (!result.delivered) process.exitCode = 1;
}

async function traitsOf(webhookId: string, { job: file, ...flags }: Flags): Promise<JobTraits> {
  const { alert, team, group, severity, source: sourceId, label = [] } = flags;
  if (file === undefined) {
    const labels = Object.fromEntries(label.map((pair) => splitPair(pair, '--label')));
    // That label marks an alert from Alertmanager or Grafana.
    const names = labels.alertname ? namesOf(labels) : {};
    return {
      alertId: alert ?? names.alertId,
      teamId: team,
      group: group ?? names.group,
      severity,
      sourceId,
      labels,
    };
  }
  if (Object.keys(flags).length > 0) throw invalidInput('Give either --job or the other flags, not both');
  const job = parseJob({ channel: { type: 'webhook', webhookId }, ...(await readObject(file)) });
  return {
    alertId: job.alertId,
    teamId: job.teamId,
    group: job.group,
    severity: job.message.severity,
    sourceId: sourceIdOf(job.eventId),
    labels: job.message.labels,
  };
}
