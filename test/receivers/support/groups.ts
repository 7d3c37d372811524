import { jobSchema, parseJob } from '../../../functions/contract/api/job.js';
import { bySeverity } from '../../../functions/policy/event/rank.js';
import { textOf } from '../../../functions/policy/group/text.js';
import { updateOf } from '../../../functions/sources/alertmanager.js';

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

/** A job as Prometheus's alert with these labels becomes one. */
export function alertOf(alertname, labels, annotations, { isNew, isResolved, age = 0 } = {}) {
  const startsAt = Date.UTC(2026, 11, 25, 9, 30) - age * 1000;
  const alert = {
    status: isResolved ? 'resolved' : 'firing',
    labels: { alertname, cluster: 'eu-1', prometheus: 'monitoring/k8s', severity: 'warning', ...labels },
    annotations: { ...annotations, runbook_url: `https://runbooks.example.com/${alertname.toLowerCase()}` },
    startsAt,
    endsAt: startsAt + 600_000,
    generatorURL: `https://prometheus.example.com/graph?g0.expr=${alertname}`,
  };
  return { ...updateOf(alert, { id: 's', to: 'ops' }, startsAt).job, isNew };
}

export const podName = (n) => `checkout-api-7d9f8c6b5-x${n}z`;

export function podAlert(n, state = {}, labels = {}) {
  const [pod, namespace] = [podName(n), n % 4 ? 'shop' : 'search'];
  return alertOf(
    'KubePodNotReady',
    { job: 'kube-state-metrics', namespace, pod, uid: `0b5c1f0e-${n}`, ...labels },
    {
      summary: 'Pod has been in a non-ready state for more than 15 minutes.',
      description: `Pod ${namespace}/${pod} has been in a non-ready state for longer than 15 minutes.`,
    },
    { age: n, ...state },
  );
}

export const range = (count, make) => Array.from({ length: count }, (_, n) => make(n));

/** One cause, which is the oldest, and 40 symptoms. */
export function deadNode(state = {}, severity = 'critical') {
  const node = 'node-7';
  const down = { summary: 'Node is unreachable.', description: 'node-7 has not answered for 2 minutes.' };
  return [
    alertOf('NodeDown', { node, severity, job: 'node-exporter', instance: '10.0.0.7:9100' }, down, {
      age: 90,
      ...state,
    }),
    ...range(28, (n) => podAlert(n, state, { node })),
    ...range(8, (n) =>
      alertOf(
        'TargetDown',
        { node, job: `exporter-${n}`, namespace: 'shop' },
        { summary: 'One or more targets are unreachable.' },
        state,
      ),
    ),
    ...range(4, (n) =>
      alertOf(
        'HighErrorRate',
        { node, service: `svc-${n}`, job: 'gateway' },
        { summary: `svc-${n} fails ${n + 5}% of requests` },
        state,
      ),
    ),
  ];
}
