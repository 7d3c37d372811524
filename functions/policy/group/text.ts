import type { AlertGroup, Job, Member } from '../../contract/api/job.js';
import { groupedBy } from '../../util/lists.js';
import { fit, numeral } from '../../util/text.js';
import { bySeverity } from '../event/rank.js';

const TITLE_NAMES = 3;
const NAME_CHARACTERS = 80;
const GROUP_CHARACTERS = 200;

/**
 * What an alert group's job says in its own fields. `shared` are the labels that all its members have. The body only
 * counts them, since each service names as many as it has room for, and the event's record keeps a copy of it.
 */
export function textOf(
  { members, firing, resolved, groupLabels }: AlertGroup,
  shared: Record<string, string>,
): Pick<Job, 'group'> & { message: Omit<Job['message'], 'state' | 'severity' | 'startTime' | 'endTime'> } {
  const [first] = members as [Member];
  if (firing + resolved === 1) return { group: first.group, message: first.message };
  const count = firing || resolved;
  const counted = causeFirst(members.filter(({ message }) => message.state === first.message.state));
  const lacksNames = counted.length < count && !shared.alertname && Boolean(first.message.labels?.alertname);
  const pairs = Object.entries(groupLabels).filter(([name]) => name !== 'alertname' && name !== 'severity');
  const counts = [firing && `${numeral(firing)} firing`, resolved && `${numeral(resolved)} resolved`];
  return {
    group: fit(pairs.map((pair) => pair.join('=')).join(', '), GROUP_CHARACTERS) || undefined,
    message: {
      title: `${numeral(count)} ${count === 1 ? 'alert' : 'alerts'}: ${subjectOf(counted, lacksNames)}`,
      body: counts.filter(Boolean).join(', '),
      link: counted.find(({ message }) => message.link)?.message.link,
      labels: shared,
    },
  };
}

function nameOf({ message }: Member): string {
  return message.labels?.alertname || message.title;
}

/** The most severe first, and then those of the rarest name, as a cause is among its symptoms. */
function causeFirst(members: readonly Member[]): Member[] {
  return groupedBy(members, nameOf)
    .sort((a, b) => a.length - b.length)
    .flat()
    .sort((a, b) => bySeverity(a.message, b.message));
}

/** Their one title, or else their names. */
function subjectOf(members: readonly Member[], lacksNames: boolean): string {
  const titles = [...new Set(members.map(({ message }) => message.title))];
  if (titles.length === 1 && !lacksNames) return titles.join();
  const names = [...new Set(members.map(nameOf))];
  const shown = names.slice(0, TITLE_NAMES).map((name) => fit(name, NAME_CHARACTERS));
  return shown.join(', ') + (lacksNames || names.length > TITLE_NAMES ? ' and others' : '');
}
