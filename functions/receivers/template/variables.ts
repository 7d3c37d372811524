import type { Job, Member } from '../../contract/api/job.js';
import { fit, oneLine } from '../../util/text.js';
import { fitMembers } from '../text/member-list.js';
import { membersOf } from '../text/members.js';
import { STATE_WORDS } from '../text/notice.js';

/** A program may pass `body` on to people. It has all the members in `alerts`. */
const LIST_CHARACTERS = 3000;

type Fields = Record<string, unknown>;

/** A generic webhook's default body. Programs read it, so its text is the job's own. */
export function defaultBody(job: Job, notificationId: string): Fields {
  const fields = fieldsOf(job, notificationId, bodyOf(job));
  return job.alertGroup
    ? { ...fields, ...groupFields(job, (member) => fieldsOf(member, notificationId)) }
    : fields;
}

/** The same fields, and those that HyperDX's templates have besides. A lone alert is a group of one. */
export function templateVariables(job: Job, notificationId: string, body = bodyOf(job)): object {
  const variablesOf = (alert: Member, text?: string): Fields => {
    const { groupValues, ...message } = alert.message;
    const fields = { ...fieldsOf(alert, notificationId, text), alertId: alert.alertId ?? message.alertId };
    return withUnlisted(fields, {
      ...message,
      teamId: message.teamId ?? job.teamId,
      startTimeISO: new Date(message.startTime).toISOString(),
      endTimeISO: new Date(message.endTime).toISOString(),
      var: groupValues,
    });
  };
  return withUnlisted(
    variablesOf(job, body),
    groupFields(job, (member) => variablesOf(member)),
  );
}

/** `{{#each this}}` lists only what a lone alert's default body has. */
function withUnlisted(fields: Fields, more: Fields): Fields {
  for (const [name, value] of Object.entries(more))
    if (!(name in fields)) Object.defineProperty(fields, name, { value });
  return fields;
}

function bodyOf(job: Job): string {
  const members = membersOf(job);
  return members ? fitMembers(members, LIST_CHARACTERS) : job.message.body;
}

function groupFields(job: Job, show: (member: Member) => Fields): Fields {
  const { groupLabels = {}, members = [job], firing = 1, resolved = 0 } = job.alertGroup ?? {};
  return { groupLabels, alerts: members.map(show), truncatedAlerts: firing + resolved - members.length };
}

function fieldsOf(
  { eventId, alertId, group, message }: Member,
  notificationId: string,
  body = message.body,
): Fields {
  const { state, title, link, startTime, endTime, severity, labels = {} } = message;
  const text = fit(oneLine(`[${STATE_WORDS[state]}] ${title}`), 1000);
  return {
    notificationId,
    eventId,
    alertId,
    group,
    state,
    title,
    body,
    link,
    startTime,
    endTime,
    severity,
    labels,
    text,
  };
}
