import { AlertpostError } from '../../functions/contract/api/errors.js';
import { type Job, type JobInput, parseJob } from '../../functions/contract/api/job.js';
import { rulesOf } from '../../functions/contract/api/route.js';
import type { SourceDefinition } from '../../functions/contract/api/source.js';
import { alertmanager } from '../../functions/sources/alertmanager.js';
import { jobAt, type Reading } from '../../functions/sources/format.js';
import { silenceUpdate } from '../../functions/sources/heartbeat.js';
import { prometheus } from '../../functions/sources/prometheus.js';
import type { Config } from './model.js';
import type { RouteTest } from './schema.js';

export type Question = Omit<RouteTest, 'expect'>;

function refuse(problem: string): never {
  throw new AlertpostError('invalid_input', problem);
}

/** The job that such an alert becomes. Where a source makes it, this is that source's own code. */
export function jobOf(config: Config, question: Question): Job {
  const { labels, teamId, group } = question;
  const message = { title: '', state: 'ALERT', startTime: 0, endTime: 0, labels } as const;
  const own: Omit<JobInput, 'channel'> = {
    eventId: 'preview',
    alertId: labels.alertname,
    teamId,
    group,
    message,
  };
  const { to, source: given } = startOf(config, question);
  const destination = config.destinations.find(({ definition }) => definition.id === to)?.definition;
  if (!destination) refuse(`The file has no destination ${JSON.stringify(to)}`);
  if (!given)
    return parseJob({
      ...own,
      teamId: teamId ?? destination.teamId,
      channel: { type: 'webhook', webhookId: to },
    });

  const source = { ...given, teamId: given.teamId ?? destination.teamId };
  if (source.format === 'jobs' || source.format === 'cloudwatch') return jobAt(source, own);
  if ((teamId ?? group) !== undefined)
    refuse(`The source "${source.id}" sets an alert's team and group itself`);
  const now = Date.now();
  if (source.format === 'heartbeat')
    return silenceUpdate(source.id, { ...source, since: now, firedAt: now }).job;
  // Grafana's format differs from Alertmanager's in nothing that a rule can see.
  const { updates, problems }: Reading =
    source.format === 'prometheus'
      ? prometheus([{ labels }], source, now)
      : alertmanager({ alerts: [{ status: 'firing', labels }] }, { ...source, format: 'alertmanager' }, now);
  return (
    updates[0]?.job ??
    refuse(`The source "${source.id}" would refuse it. ${problems[0]?.replace(/^Item 1: /, '')}`)
  );
}

/** If the question names neither, it is the only source, or in a file without sources the only route. */
function startOf(
  { sources, destinations }: Config,
  question: Question,
): { to: string; source?: SourceDefinition } {
  const { source: id, to } = question;
  if (to !== undefined)
    return id === undefined ? { to } : refuse('Give a source or a destination to start at, not both');
  const named = sources
    .map(({ definition }) => definition)
    .filter((one) => id === undefined || one.id === id);
  const [source, second] = named;
  if (second) refuse(`Say which source: ${named.map((one) => one.id).join(', ')}`);
  if (source) return { to: source.to, source };
  if (id !== undefined) refuse(`The file has no source ${JSON.stringify(id)}`);
  const [route, other] = destinations.filter(({ definition }) => rulesOf(definition));
  return route && !other
    ? { to: route.definition.id }
    : refuse('The file has no source, so say with "to" where the job is sent');
}
