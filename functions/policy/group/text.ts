import type { AlertGroup, Job, Member } from '../../contract/api/job.js';

/** What an alert group's job says in its own fields. `shared` are the labels that all its members have. */
export function textOf(
  { members, firing, resolved }: AlertGroup,
  shared: Record<string, string>,
): Pick<Job, 'group'> & { message: Omit<Job['message'], 'state' | 'severity' | 'startTime' | 'endTime'> } {
  const [first] = members as [Member];
  if (firing + resolved === 1) return { group: first.group, message: first.message };
  const title = `${shared.alertname ?? 'Alerts'}: ${firing} firing, ${resolved} resolved`;
  const body = members.map(({ message, group }) => `${message.title} ${group ?? ''}`).join('\n');
  return { message: { title, body, link: first.message.link, labels: shared } };
}
