import { jobSchema, parseJob } from '../../../functions/contract/api/job.js';
import { bySeverity } from '../../../functions/policy/event/rank.js';
import { textOf } from '../../../functions/policy/group/text.js';

const MAX_LISTED = 100;
let time = Date.UTC(2026, 11, 25, 9, 30);

/** The job of a group of these alerts. `changes` replace its counts or its `groupLabels`. */
export function groupJob(inputs, changes = {}) {
  const all = inputs.map((input) => {
    const { eventId, alertId, group, message } = parseJob(input);
    return { eventId, alertId, group, message, isNew: input.isNew };
  });
  const [firing, resolved] = ['ALERT', 'OK'].map((state) =>
    all.filter(({ message }) => message.state === state),
  );
  firing.sort((a, b) => bySeverity(a.message, b.message) || b.message.startTime - a.message.startTime);
  const alertGroup = {
    groupLabels: {},
    firing: firing.length,
    resolved: resolved.length,
    joined: all.filter(({ isNew }) => isNew).length,
    members: [...firing.slice(0, MAX_LISTED), ...resolved.slice(0, MAX_LISTED)],
    ...changes,
  };
  const shared = Object.fromEntries(
    Object.entries(all[0].message.labels ?? {}).filter(([name, value]) =>
      all.every(({ message }) => message.labels?.[name] === value),
    ),
  );
  const { group, message } = textOf(alertGroup, shared);
  const { state, severity } = alertGroup.members[0].message;
  const startTime = Math.min(...all.map((one) => one.message.startTime));
  time += 60_000;
  return jobSchema.parse({
    eventId: 'alert-group/1',
    channel: { type: 'webhook', webhookId: 'ops' },
    group,
    message: {
      ...message,
      state,
      severity,
      startTime,
      endTime: all.length > 1 ? time : all[0].message.endTime,
    },
    alertGroup,
  });
}
